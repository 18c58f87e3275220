"""Tag paths, which name a DICOM attribute: `00100030`, or `00400275/00401001` inside a sequence."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import StringConstraints

TagPath = Annotated[str, StringConstraints(pattern=r"^[0-9A-F]{8}(/[0-9A-F]{8})*$")]


def tag_path(tags: Iterable[int]) -> str:
    return "/".join(f"{tag:08X}" for tag in tags)


def path_tags(path: str) -> tuple[int, ...]:
    return tuple(int(step, 16) for step in path.split("/"))


def show_tag(tag: int) -> str:
    return f"({tag >> 16:04X},{tag & 0xFFFF:04X})"
