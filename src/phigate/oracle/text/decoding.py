"""The strings that bytes may hold, and that base64, hex and escapes may hide in a string."""

import base64
import html
import re
from collections.abc import Iterator
from urllib.parse import unquote

from phigate.oracle.text.folding import BARRIER

_DEEPEST = 2
_PRINTABLE_RUN = re.compile(rb"[\t\n\r\x20-\x7e\x80-\xff]{4,}")
_STRAY_BYTES_AS_LATIN_1 = {0xDC00 + byte: byte for byte in range(0x80, 0x100)}
_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{6,}(?:\r?\n[A-Za-z0-9+/_-]+)*")
_HEX = re.compile(r"[0-9A-Fa-f]{2}(?:[\s:]?[0-9A-Fa-f]){6,}")
_BACKSLASH_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2}))")


def strings_in(data: bytes, *, wide: bool) -> str:
    """The text in binary data: UTF-8, Latin-1, and UTF-16 of Latin-1. `wide` adds the rest of UTF-16."""
    runs = _PRINTABLE_RUN.findall(data.replace(b"\0", b""))
    views = [b"\0".join(runs).decode("utf-8", "surrogateescape")]
    if not views[0].isascii():
        views[0] = views[0].translate(_STRAY_BYTES_AS_LATIN_1)
    if wide:
        views += [data[skip:].decode(order, "ignore") for skip in (0, 1) for order in ("utf-16-le", "utf-16-be")]
    return BARRIER.join(views)


def unescaped(text: str) -> str:
    """The text with URL, XML and JSON escapes undone."""
    return _BACKSLASH_ESCAPE.sub(lambda match: chr(int(match[1] or match[2], 16)), html.unescape(unquote(text)))


def encoded_strings(text: str, *, wide: bool, depth: int = _DEEPEST) -> Iterator[str]:
    """What `text` gives when read as base64 or hex from every offset, or as UTF-8 that was taken for Latin-1."""
    decoded = list(_decodings(text))
    if decoded:
        inner = strings_in(b"\1".join(decoded), wide=wide)
        yield inner
        if depth > 1:
            yield from encoded_strings(inner, wide=wide, depth=depth - 1)


def _decodings(text: str) -> Iterator[bytes]:
    for token in set(_BASE64.findall(text)):
        if not token.isdigit():
            letters = "".join(token.split())
            for skip in range(4):
                usable = letters[skip : len(letters) - ((len(letters) - skip) % 4 == 1)]
                yield base64.urlsafe_b64decode(usable + "==")
    for token in set(_HEX.findall(text)):
        digits = "".join(token.replace(":", "").split())
        for skip in range(2):
            yield bytes.fromhex(digits[skip : len(digits) - (len(digits) - skip) % 2])
    if not text.isascii():
        yield text.replace(BARRIER, "\1").encode("latin-1", "replace")
