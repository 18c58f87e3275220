"""A case's exports as a folder: the files under any names, and an optional decision.json."""

import dataclasses
import json
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, get_args

from phigate.candidates.listing import MAXIMUM_DEPTH, Listing, reading_order
from phigate.model.exchange import CandidateFailure, SideFile, VisionOutput
from phigate.model.litter import is_litter
from phigate.model.payloads import Payload, write_payload

DECISION_FILE = "decision.json"
# Where a case's side files are stored.
_SIDE_FOLDERS = {"litter": ".litter", "left_behind": "left-behind"}
_LONGEST_DECISION_BYTES = 4096
_LONGEST_NAME_BYTES = 255
_LONGEST_PATH_CHARACTERS = 700
_SUFFIXES = {"png": ".png", "jpeg": ".jpg", "tiff": ".tif", "slide": ".tif", "dicom": ".dcm", "pdf": ".pdf"}


def read_exports(case_folder: Path) -> VisionOutput:
    """All that lies in a case's folder. A missing folder is an output with no pages."""
    return output_of(Listing.of(case_folder))


def output_of(listing: Listing) -> VisionOutput:
    side_files = [file for name, payload in listing.files.items() if (file := _as_side_file(name, payload))]
    aside = {file.name for file in side_files}
    files = {name: payload for name, payload in listing.files.items() if name not in aside}
    decision = read_decision(files.get(DECISION_FILE, b"{}"))
    failure: CandidateFailure | None
    if decision is None:  # it stays among the pages, to be searched
        decision, failure = {}, listing.failure or "invalid_output"
    else:
        files.pop(DECISION_FILE, None)
        failure = listing.failure or decision.get("failure")
    abstained = decision.get("abstain", False)
    names = sorted(files, key=reading_order)
    return VisionOutput(
        pages=tuple(files[name] for name in names),
        names=tuple(names),
        other_names=tuple(sorted(listing.other_names)),
        abstained=abstained and not files,
        structural_hold=decision.get("hold", False),
        decides_holds="hold" in decision,
        failure=failure or ("abstained_with_exports" if abstained and files else None),
        side_files=tuple(side_files),
    )


def _as_side_file(name: str, payload: Payload) -> SideFile | None:
    if name.startswith(f"{_SIDE_FOLDERS['left_behind']}/"):
        return SideFile(origin="left_behind", name=name, payload=payload)
    return SideFile(origin="litter", name=name, payload=payload) if is_litter(name, payload) else None


def read_decision(payload: Payload) -> dict[str, Any] | None:
    """The decision, or None if the file has room for anything else: what is consumed here is never searched."""
    if len(payload) > _LONGEST_DECISION_BYTES:
        return None
    try:
        # As pairs, since a dict would drop the first value of a repeated key.
        pairs = json.loads(payload[:], object_pairs_hook=tuple)
    except (ValueError, RecursionError):
        return None
    if not isinstance(pairs, tuple) or len(dict(pairs)) < len(pairs):
        return None
    return dict(pairs) if all(_is_decision(key, value) for key, value in pairs) else None


def _is_decision(key: str, value: object) -> bool:
    # phigate writes "failure" into a run's exports, so that a crashed case can't pass when it is scored again.
    if key == "failure":
        return value in get_args(CandidateFailure)
    return key in {"hold", "abstain"} and isinstance(value, bool)


def write_exports(case_folder: Path, output: VisionOutput) -> None:
    """Write a case's folder, from which `read_exports` gives `stored_form(output)`, less its `reasons`."""
    output = stored_form(output)
    case_folder.mkdir(parents=True, exist_ok=True)
    for name, page in zip(output.names, output.pages, strict=True):
        write_payload(case_folder / name, page)
    for name in output.other_names:
        (case_folder / name).mkdir(parents=True, exist_ok=True)
    for number, file in enumerate(output.side_files, start=1):
        if file.origin in _SIDE_FOLDERS:
            write_payload(
                case_folder / storable_name(f"{_SIDE_FOLDERS[file.origin]}/{number}/{file.name}"), file.payload
            )
    decision: dict[str, object] = {"hold": output.structural_hold} if output.decides_holds else {}
    if output.abstained:
        decision["abstain"] = True
    if output.failure:
        decision["failure"] = output.failure
    if decision:
        write_payload(case_folder / DECISION_FILE, json.dumps(decision).encode() + b"\n")


def stored_form(output: VisionOutput) -> VisionOutput:
    """The output with the names that it has on disk. Judge this form, and the folder will give the same verdict.

    Names that clash, or that would be read back in another order, move into numbered folders. Names with no
    contents become empty folders.
    """
    names = [storable_name(name) for name in output.names] or _neutral_names(output.pages)
    other_names = sorted({storable_name(name) for name in output.other_names})
    ours = [DECISION_FILE, *_SIDE_FOLDERS.values()]
    if names != sorted(names, key=reading_order) or not can_share_folder([*names, *other_names, *ours]):
        numbered = [f"{number}/{name}" for number, name in enumerate([*names, *other_names], start=1)]
        names, other_names = numbered[: len(names)], sorted(numbered[len(names) :])
    decides_holds = output.decides_holds or output.structural_hold
    return dataclasses.replace(output, names=tuple(names), other_names=tuple(other_names), decides_holds=decides_holds)


def can_share_folder(names: Iterable[str]) -> bool:
    """Whether no name repeats or is another's folder, also on a file system that ignores letter case."""
    paths = [PurePosixPath(name.casefold()) for name in names]
    taken = set(paths)
    return len(taken) == len(paths) and not any(parent in taken for path in paths for parent in path.parents)


def _neutral_names(pages: Sequence[Payload]) -> list[str]:
    if not pages:
        return []
    from phigate.formats.read import sniff  # it loads NumPy, which a command's worker does without

    return [f"export-{number}{_SUFFIXES.get(sniff(page), '.bin')}" for number, page in enumerate(pages, start=1)]


def storable_name(name: str) -> str:
    """The name itself if a file system takes it, and otherwise its words, as folders."""
    parts = [part for part in name.replace("\0", " ").split("/") if part not in {"", ".", ".."}] or ["unnamed"]
    short = [piece for part in parts for piece in _split_long(part)]
    return "/".join(short[: MAXIMUM_DEPTH - 1])[:_LONGEST_PATH_CHARACTERS].rstrip("/")


def _split_long(part: str) -> list[str]:
    if len(part.encode(errors="replace")) <= _LONGEST_NAME_BYTES:
        return [part]
    step = _LONGEST_NAME_BYTES // 4  # a character takes up to four bytes
    return [f"{part[start : start + step]}_" for start in range(0, len(part), step)]
