"""`inks/<case>.json`: a case's ink masks, which would make the answer key too large to read."""

import base64
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import Base64Bytes

from phigate.model.answers import AssetKey, Identifier
from phigate.model.cases import VisionCase
from phigate.model.exchange import VisionAsset
from phigate.model.record import Record
from phigate.model.user_files import read_json


class _InkFile(Record):
    masks: dict[str, Base64Bytes]


def encode_inks(case: VisionCase) -> bytes | None:
    masks = {
        _address(asset, item): base64.b64encode(item.ink).decode()
        for asset, key in zip(case.request.assets, case.answers, strict=True)
        for item in key.identifiers
        if item.ink
    }
    return json.dumps({"masks": masks}).encode() if masks else None


def with_inks(
    keys: Sequence[AssetKey], assets: Sequence[VisionAsset], path: Path, *, role: str
) -> tuple[AssetKey, ...]:
    """The keys, with each mask that the file at `path` has for them. There need be no file."""
    if not path.exists():
        return tuple(keys)
    masks = _InkFile.from_json(read_json(path, role=role), source=role).masks
    return tuple(
        replace(key, identifiers=tuple(replace(item, ink=masks.get(_address(asset, item))) for item in key.identifiers))
        for key, asset in zip(keys, assets, strict=True)
    )


def _address(asset: VisionAsset, item: Identifier) -> str:
    # A mask for other pixels would hide a leak, so one is used only while its file and its box are unchanged.
    return "/".join(map(str, (asset.digest[:16], item.place, item.frame, *(item.box or ()))))
