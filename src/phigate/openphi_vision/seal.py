"""A run folder's seal: fields of run.json that digest all the rest, so that one signature covers the folder."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from phigate.candidates.leftovers import RUN_LOCK
from phigate.model.digests import digest_bytes, digest_file
from phigate.model.litter import is_litter_file

MANIFEST = "run.json"
SEAL_KEYS = ("file_digests", "export_names_digest", "seal_digest")
# A signature of run.json is made after it.
_NOT_SEALED = {MANIFEST, f"{MANIFEST}.sig", RUN_LOCK}
# Their files are sealed under one digest each, since the names may be private. The exports' digests are in the report.
_SEALED_FOLDERS = ("private", "unpaired")
_NOT_IN_FIRST_RELEASE = {"name", "started", "phigate_version", "seal_digest"}


def sealed(folder: Path, manifest: Mapping[str, Any]) -> dict[str, Any]:
    fields = {**manifest, "file_digests": _file_digests(folder), "export_names_digest": _export_names(folder)}
    return fields | {"seal_digest": _digest_manifest(fields)}


def seal_problems(folder: Path, manifest: Mapping[str, Any]) -> Iterator[str]:
    if not isinstance(was := manifest.get("file_digests"), dict):
        yield "the run did not end; finish it with --resume"
        return
    first_release = _NOT_IN_FIRST_RELEASE.isdisjoint(manifest)
    if not first_release and manifest.get("seal_digest") != _digest_manifest(manifest):
        yield f"{MANIFEST} was changed"
    now = _file_digests(folder)
    yield from (f"{name} was changed or removed" for name in was if now.get(name) != was[name])
    yield from (f"{name} was added" for name in now if name.endswith("/") and name not in was)
    names = {_export_names(folder, with_litter=with_litter) for with_litter in {False, first_release}}
    if manifest.get("export_names_digest") not in names:
        yield "files under exports/ were added, removed or renamed"


def _file_digests(folder: Path) -> dict[str, str]:
    digests = {path.name: digest_file(path) for path in _files(folder.iterdir()) if path.name not in _NOT_SEALED}
    for name in _SEALED_FOLDERS:
        if inside := _files((folder / name).rglob("*")):
            entries = (f"{path.relative_to(folder).as_posix()} {digest_file(path)}" for path in inside)
            digests[f"{name}/"] = _digest_names(entries)
    return digests


def _export_names(folder: Path, *, with_litter: bool = False) -> str:
    exports = folder / "exports"
    paths = (path for path in exports.rglob("*") if with_litter or not is_litter_file(path))
    return _digest_names(sorted(path.relative_to(exports).as_posix() for path in paths))


def _files(paths: Iterable[Path]) -> list[Path]:
    """A file manager leaves litter in a folder that is merely looked at, which is no edit."""
    return sorted(path for path in paths if path.is_file() and not is_litter_file(path))


def _digest_names(names: Iterable[str]) -> str:
    return digest_bytes(b"\0".join(map(os.fsencode, names)))


def _digest_manifest(fields: Mapping[str, Any]) -> str:
    # Not RFC 8785, which refuses a path that isn't UTF-8.
    return digest_bytes(json.dumps({**fields, "seal_digest": None}, sort_keys=True).encode())
