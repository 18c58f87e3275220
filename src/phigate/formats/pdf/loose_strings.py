"""The strings, comments and long words in raw PDF syntax, as a net under what the parsers extract.

The syntax as a whole is not searched, since its coordinates would spell dates and numbers by chance.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from phigate.formats.collector import Collector

_TOKEN = re.compile(
    rb"\((?P<literal>(?:\\.|[^\\)])*+)\)?|<(?P<hex>[0-9A-Fa-f\s]++)>|(?P<bracket>[\[\]])"
    rb"|(?P<word>%[^\r\n]*+|(?<![\w.-])(?:[\w-]{7,}+)(?!\.))",
    re.DOTALL,
)
_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|\r?\n|(.))", re.DOTALL)
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1f\x7f-\xff]")
_SHORTEST = 5


def loose_strings(syntax: bytes) -> Iterator[bytes]:
    """The strings of one array come joined, since that is how a kerned word is drawn."""
    joined: list[bytes] | None = None
    position, has_binary = 0, False
    for match in _TOKEN.finditer(syntax):
        has_binary = has_binary or bool(_BINARY.search(syntax, position, match.start()))
        position = match.end()
        if match["bracket"]:
            yield b"".join(joined or ())
            joined = [] if match["bracket"] == b"[" else None
        elif match["word"]:
            yield match["word"]
        elif joined is None:
            yield _decoded(match)
        else:
            joined.append(_decoded(match))
    yield b"".join(joined or ())
    if has_binary or _BINARY.search(syntax, position):
        yield syntax


def add_unread(found: Collector, strings_by_page: Mapping[int | None, Iterable[bytes]]) -> None:
    """Add the strings that no text of the document holds, so that each value is blamed on one place."""
    lines = {squeezed(line) for text in found.texts for line in (text.value, *text.value.split("\n"))}
    pages: dict[int | None, str] = defaultdict(str)
    for text in found.texts:
        if text.place in {"page_text", "hidden_text"}:
            pages[text.frame] += squeezed(text.value)
    unread: dict[bytes, None] = {}
    for page, strings in strings_by_page.items():
        for raw in strings:
            value = squeezed(raw.decode("utf-16" if raw.startswith(b"\xfe\xff") else "cp1252", "replace"))
            if len(raw) >= _SHORTEST and value not in lines and value not in pages[page]:
                unread[raw] = None
            # PDFium reads some of Ghostscript's fonts as Mac Roman, and so gets their accents wrong.
            if page is not None and not raw.isascii() and squeezed(raw.decode("mac_roman")) in pages[page]:
                found.text("page_text", raw.decode("cp1252", "replace"), page)
                unread.pop(raw, None)
    found.blob("raw_bytes", b"\n".join(unread))


def squeezed(text: str) -> str:
    """A PDF has no spaces of its own: readers guess them from the gaps between glyphs."""
    return "".join(text.split())


def _decoded(match: re.Match[bytes]) -> bytes:
    if match["hex"]:
        digits = b"".join(match["hex"].split()).decode()
        return bytes.fromhex(digits + "0" * (len(digits) % 2))
    return _ESCAPE.sub(lambda each: bytes([int(each[1], 8) & 255]) if each[1] else each[2] or b"", match["literal"])
