"""Reading text files: manifests, sidecars and logs. One is wholly read unless it spells out a picture or other data."""

import json
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby

import numpy as np

from phigate.formats import limits
from phigate.formats.collector import Collector, is_utf8
from phigate.formats.contents import Pixels, Problem
from phigate.formats.number_tables import has_room_for_a_word, may_be_picture
from phigate.formats.signatures import UTF16_MARKS, is_plain_text
from phigate.formats.volumes import add_frames
from phigate.model.payloads import Payload

_PLACE = "text_file"
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_ESCAPED_STRING = re.compile(r'"(?:[^"\\\n]++|\\.)*+"')
_TAG = re.compile(r"<[^<>]*+>")
# Languages that draw: SVG, PostScript, RTF, XPM and the plain Netpbm formats.
_DRAWING = re.compile(r"<(?:\w+:)?svg\b|\A\s*+(?:%!|\{\\rtf|/\* XPM|P[1-7]\s+[#\d])")
# Longer than any digest, key or path.
_UNBROKEN = re.compile(r"(?<![!#-+\--:<-{}~])[!#-+\--:<-{}~]{700}")
_WRAPPED = re.compile(r"^(?:[ \t]*+[A-Za-z0-9+/]{60,}+\r?\n){10,}", re.MULTILINE)
_DIGESTS = re.compile(r"(?:\s*+(?:[0-9A-Fa-f]{64}|[0-9A-Fa-f]{128})\r?\n)++")
# Hexadecimal digests deflate to 0.58 of their length, and base64 of compressed data to 0.76.
_DIGEST_SHARE, _RANDOM_SHARE, _RANDOM_WINDOW = 0.5, 0.72, 2048
_SEPARATORS = r"""\s,;|:"'()\[\]{}"""
_NUMBER_RUN = re.compile(rf"(?<![-+.\deE{_SEPARATORS}])[-+.\deE{_SEPARATORS}]{{200,}}+")
_NUMBER = re.compile(r"(?<![-+.\deE])[-+]?+\d++(?:\.\d*+)?+(?:[eE][-+]?+\d++)?+(?![-+.\deE])")
_ROW_ENDS = re.compile(r"\]\s*+\]"), re.compile(r"\]"), re.compile(r"\n")
_COLOUR_CHANNELS = 3
_MOST_SHADES = 12


def read_text(found: Collector, payload: Payload) -> None:
    limits.require_within(len(payload), limits.MAX_TEXT_BYTES, "bytes of text", _PLACE)
    data = payload[:]
    if data.startswith(UTF16_MARKS):
        data = data.decode("utf-16", "replace").encode()
    text = _COLOUR_CODE.sub("", data.decode("utf-8-sig", "replace"))
    if not (is_plain_text(data) and is_utf8(data)):
        # In another character set, a name in another script would go unread.
        found.problem(Problem("stray_file", "stray_file", "not UTF-8 or UTF-16 text throughout; save it as UTF-8"))
        found.string(_PLACE, data)
    elif _DRAWING.search(text):
        found.problem(Problem("stray_file", "stray_file", "a drawing, which can't be assessed"))
    read_string(found, _PLACE, text)
    if "\\" in text:
        read_string(found, _PLACE, "\n".join(_unescaped_strings(text)))
    if text.lstrip().startswith("<"):
        found.text(_PLACE, _TAG.sub("", text))  # markup may part the letters of a word


def read_string(found: Collector, place: str, text: str) -> None:
    """Add a text of any length, with any picture that its numbers draw."""
    found.text(place, text)
    if _holds_encoded_data(text):
        found.problem(Problem("unexplained_bytes", place, "binary data spelled as text"))
    for run in _NUMBER_RUN.finditer(text):
        _read_numbers(found, place, run[0])
    for table in filter(may_be_picture, _character_grids(text)):
        found.unknown(place, "numbers")
        add_frames(found, place, table[..., None])


def _character_grids(text: str) -> Iterator[Pixels]:
    """Lines of one length that are drawn in a few characters and are no list of numbers, as their codes."""
    for width, group in groupby(text.splitlines(), len):
        lines = list(group)
        shades = set("".join(lines)) if has_room_for_a_word((len(lines), width)) else set()
        if 0 < len(shades) <= _MOST_SHADES and shades.isdisjoint(",23456789"):
            yield np.frombuffer("".join(lines).encode("utf-32-le", "replace"), np.uint32).reshape(-1, width)


def _unescaped_strings(text: str) -> list[str]:
    strings = []
    for match in _ESCAPED_STRING.finditer(text):
        with suppress(ValueError):
            if "\\" in match[0]:
                strings.append(json.loads(match[0]).encode(errors="replace").decode())
    return strings


def _holds_encoded_data(text: str) -> bool:
    if _UNBROKEN.search(text):
        return True
    if any(not (_DIGESTS.fullmatch(run[0]) and _is_dense(run[0], _DIGEST_SHARE)) for run in _WRAPPED.finditer(text)):
        return True
    windows = (text[start : start + _RANDOM_WINDOW] for start in range(0, len(text), _RANDOM_WINDOW))
    return any(2 * len(window) > _RANDOM_WINDOW and _is_dense(window, _RANDOM_SHARE) for window in windows)


def _is_dense(text: str, share: float) -> bool:
    return text.isascii() and len(zlib.compress(text.encode(), 1)) > share * len(text)


def _read_numbers(found: Collector, place: str, run: str) -> None:
    table = next(filter(may_be_picture, _tables(run)), None)
    if table is None:
        return
    found.unknown(place, "numbers")
    is_colour = run.count("]") * _COLOUR_CHANNELS > table.size and not table.shape[1] % _COLOUR_CHANNELS
    if has_room_for_a_word(table.shape):
        add_frames(found, place, table.reshape(len(table), -1, _COLOUR_CHANNELS if is_colour else 1))


def _pivoted(table: Pixels) -> Iterator[Pixels]:
    """A row for each pixel: two coordinates that cover a grid, and then its value."""
    if 2 < table.shape[1] <= 2 + _COLOUR_CHANNELS:
        (rows, down), (columns, across) = (np.unique(table[:, axis], return_inverse=True) for axis in (0, 1))
        if len(rows) * len(columns) == len(table):
            grid = np.zeros((len(rows), len(columns)))
            grid[down, across] = table[:, 2]
            yield grid


def _tables(run: str) -> Iterator[Pixels]:
    """The numbers as rows × columns, by each mark that parts them into equal rows. If none does, as one row."""
    is_table = False
    for row_end in _ROW_ENDS:
        parts = row_end.split(run)
        rows = [row for part in parts if (row := _NUMBER.findall(part))] if len(parts) > 2 else []
        # But for a heading and a last row, which the run may take in only in part.
        width, count = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
        if count >= max(len(rows) - 2, 2):
            is_table = True
            table = np.array([row for row in rows if len(row) == width], np.float64)
            yield from (*_pivoted(table), table)
    if not is_table and (numbers := _NUMBER.findall(run)):
        yield np.array([numbers], np.float64)
