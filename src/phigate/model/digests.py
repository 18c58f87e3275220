"""SHA-256 digests, in lower-case hex, of bytes, JSON values, files and our own source."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any

import rfc8785

from phigate.model.payloads import Payload, chunks

_PACKAGE = Path(__file__).parent.parent


def digest_bytes(payload: Payload) -> str:
    state = hashlib.sha256()
    for chunk in chunks(payload):
        state.update(chunk)
    return state.hexdigest()


def digest_json(value: Any) -> str:
    """Digest a JSON value in its RFC 8785 form, so that key order and spacing don't count."""
    return digest_bytes(rfc8785.dumps(value))


def digest_file(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@cache
def digest_source(*parts: str) -> str:
    """Digest phigate's own code and tables under the given folders or files, such as "oracle" or "stats.py"."""
    roots = [_PACKAGE / part for part in parts]
    paths = [path for root in roots for path in (root.rglob("*") if root.is_dir() else [root])]
    paths = [path for path in paths if path.suffix in {".py", ".csv"}]
    return digest_json({path.relative_to(_PACKAGE).as_posix(): digest_file(path) for path in paths})
