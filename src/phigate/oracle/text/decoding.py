"""The strings that bytes may hold, and that base64, hex and escapes may hide in a string."""

import base64
import html
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import product
from urllib.parse import unquote

from phigate.model.folding import BARRIER

_DEEPEST = 2
_LONGEST_REMEMBERED = 4096
# ASCII, a Latin-1 letter or a UTF-8 sequence, or Latin-1's no-break space and the signs in "N°" and "Nº".
_PRINTABLE_RUN = re.compile(rb"(?:[\t\n\r\x20-\x7e]|[\xc0-\xff][\x80-\xbf]{0,3}|[\xa0\xb0\xba]){4,}+")
_STRAY_BYTES_AS_LATIN_1 = {0xDC00 + byte: byte for byte in range(0x80, 0x100)}
_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{6,}(?:\r?\n[A-Za-z0-9+/_-]+)*")
_HEX = re.compile(r"[0-9A-Fa-f]{2}(?:[\s:]?[0-9A-Fa-f]){6,}")
_URL_ESCAPES = re.compile(r"%[0-9a-fA-F]{2}(?:%[0-9a-fA-F]{2})*")
_BACKSLASH_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2}))")
# Those in which DICOM's names in other scripts are stored.
_OTHER_SCRIPTS = ("iso8859_5", "iso8859_7", "iso8859_8", "iso8859_6", "iso2022_jp", "euc_kr", "gbk")
_ESCAPE_SEQUENCE = re.compile(rb"\x1b[$(]+[@-J]")


def legacy_bytes(text: str) -> set[bytes]:
    """A text in another script as older character sets store it. A tool may copy these bytes without their set."""
    stored = set()
    for codec in _OTHER_SCRIPTS if max(text, default="") > "\u036f" else ():
        with suppress(UnicodeEncodeError):
            stored.add(text.encode(codec))
    return stored | {_ESCAPE_SEQUENCE.sub(b"", data) for data in stored}


def wide_letters(text: str) -> str:
    """The characters past Latin-1 that `text` has in any letter case."""
    return "".join(sorted(sign for sign in set(text + text.lower() + text.upper()) if sign > "\xff"))


def strings_in(data: bytes, *, wide: str) -> str:
    """The text in binary data: UTF-8, Latin-1, and UTF-16 of Latin-1 and of the letters in `wide`."""
    runs = _PRINTABLE_RUN.findall(data.replace(b"\0", b""))
    views = [b"\0".join(runs).decode("utf-8", "surrogateescape")]
    if not views[0].isascii():
        views[0] = views[0].translate(_STRAY_BYTES_AS_LATIN_1)
    if wide:
        for skip, order in product((0, 1), ("utf-16-le", "utf-16-be")):
            views += re.findall(f"[ -\xff{wide}]{{2,}}", data[skip:].decode(order, "ignore"))
    return BARRIER.join(views)


def unescaped(text: str) -> str:
    """The text with URL, XML and JSON escapes undone."""
    if not ("%" in text or "&" in text or "\\" in text):
        return text
    plain = html.unescape(_URL_ESCAPES.sub(lambda match: unquote(match[0]), text))
    return _BACKSLASH_ESCAPE.sub(lambda match: chr(int(match[1] or match[2], 16)), plain)


def encoded_strings(text: str, *, wide: str, depth: int = _DEEPEST) -> Iterator[str]:
    """What `text` gives when read as base64 or hex from every offset, or as UTF-8 that was taken for Latin-1."""
    decoded = list(_decodings(text))
    if decoded:
        inner = strings_in(b"\1".join(decoded), wide=wide)
        yield inner
        if depth > 1:
            yield from encoded_strings(inner, wide=wide, depth=depth - 1)


def hidden_in(text: str, *, wide: str) -> Iterable[str]:
    """`encoded_strings`, remembered: most short strings recur in every file of a study."""
    return _remembered(text, wide) if len(text) < _LONGEST_REMEMBERED else encoded_strings(text, wide=wide)


@lru_cache(maxsize=4096)
def _remembered(text: str, wide: str) -> list[str]:
    return [hidden for hidden in encoded_strings(text, wide=wide) if hidden]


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
