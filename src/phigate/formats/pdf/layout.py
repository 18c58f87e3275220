"""The walk over a PDF's bytes: where its objects and revisions lie, and what lies between them."""

import re
from dataclasses import dataclass, field

from phigate.formats import limits
from phigate.formats.collector import Collector
from phigate.formats.pdf.loose_strings import loose_strings

_SPACE = rb"[\0\t\n\f\r ]"
_TOP_LEVEL = re.compile(
    rb"%s*+(?:(?P<object>\d++%s++\d++%s++obj)|(?P<end>%%%%EOF)|%%(?P<comment>[^\r\n]*+)|(?P<trailer>trailer)"
    rb"|xref(?:%s++(?:\d{1,10}+|[fn]))*+|startxref%s++(?P<start>\d++)|\Z)" % ((_SPACE,) * 5)
)
_IN_OBJECT = re.compile(rb"\(|%[^\r\n]*+|/[^\0\t\n\f\r ()<>\[\]{}/%]*+|stream(?:\r\n|\n|\r)|endobj|(?=startxref)")
_IN_TRAILER = re.compile(rb"<<|<[^<>]*+>|>>|\(|%[^\r\n]*+")
_IN_STRING = re.compile(rb"\\.|[()]", re.DOTALL)
_NEXT_PART = re.compile(rb"(?<=[\r\n])(?:\d{1,10} \d{1,5} obj|xref|trailer|startxref)")
_LENGTH = re.compile(rb"/Length%s++(\d++)(?!%s++\d++%s++R)" % ((_SPACE,) * 3))
_STREAM_END = re.compile(_SPACE + rb"*+endstream")
_LONGEST_COMMENT = 200


@dataclass
class FileLayout:
    # The start and end of each object that is written out in the file.
    objects: dict[int, int] = field(default_factory=dict)
    # Where each revision ends. The last is the document.
    revisions: list[int] = field(default_factory=list)


def read_layout(found: Collector, data: bytes) -> FileLayout:
    layout, position, has_table = FileLayout(), data.find(b"%PDF-"), False
    for _ in range(limits.MAX_PARTS):
        match = _TOP_LEVEL.match(data, position)
        if layout.revisions and layout.revisions[-1] == position and not _is_update(data, position):
            found.unexplained("trailing_bytes", data[position:].lstrip(b"\0\t\n\f\r "), "data after the end of the PDF")
            return layout
        if position == len(data):
            found.broken("trailing_bytes", "the PDF is cut short")
            return layout
        if not match:
            position = _skip_unexplained(found, data, position)
            continue
        position = match.end()
        if match["object"]:
            layout.objects[match.start("object")] = position = _end_of_object(found, data, position)
        elif match["trailer"]:
            position = _end_of_trailer(found, data, position)
        elif match["start"]:
            # A linearized file's first section points nowhere, and is not a revision.
            has_table = bool(int(match["start"]))
        elif match["end"] and has_table:
            layout.revisions.append(position)
        elif match["comment"]:
            _read_comment(found, match["comment"])
    raise limits.over_limit("objects", limits.MAX_PARTS)


def _is_update(data: bytes, position: int) -> bool:
    """Whether what follows a revision points back to it, as against other data or a second file."""
    following = data[position : max(data.find(b"%%EOF", position), 0)]
    return bool(_TOP_LEVEL.match(following)) and b"/Prev" in following and b"/Linearized" not in following


def _skip_unexplained(found: Collector, data: bytes, position: int) -> int:
    following = _NEXT_PART.search(data, position + 1)
    end = following.start() if following else len(data)
    found.unexplained("unlinked_bytes", data[position:end], "data between the PDF's objects")
    return end


def _read_comment(found: Collector, comment: bytes) -> None:
    # A blob, since producers write ordinary words here, and a few bytes that mark the file as binary.
    if len(comment) >= 8:
        found.blob("raw_bytes", comment)
    if len(comment) > _LONGEST_COMMENT and not comment.startswith(b"Invocation:"):
        found.unknown("raw_bytes", "PDF:comment")


def _end_of_object(found: Collector, data: bytes, start: int) -> int:
    position = start
    while match := _IN_OBJECT.search(data, position):
        token, position = match[0], match.end()
        if token in {b"endobj", b""}:
            return position
        if token == b"(":
            position = _end_of_string(data, position)
        elif token.startswith(b"%"):
            _read_comment(found, token[1:])
        elif token.startswith(b"stream"):
            position = start = _end_of_stream(data, start, position)
    return len(data)


def _end_of_trailer(found: Collector, data: bytes, start: int) -> int:
    """Where its dictionary closes. The object's parser would not look at what follows that."""
    depth, position = 0, start
    while match := _IN_TRAILER.search(data, position):
        position = _end_of_string(data, match.end()) if match[0] == b"(" else match.end()
        if match[0].startswith(b"%"):
            _read_comment(found, match[0][1:])
        depth += {b"<<": 1, b">>": -1}.get(match[0], 0)
        if match[0] == b"<<" and depth == 1:
            found.unexplained("unlinked_bytes", data[start : match.start()].strip(), "data between the PDF's objects")
        if match[0] == b">>" and depth <= 0:
            found.blob("raw_bytes", b"\n".join(loose_strings(data[start:position])))
            return position
    return len(data)


def _end_of_string(data: bytes, position: int) -> int:
    depth = 1
    for match in _IN_STRING.finditer(data, position):
        depth += {b"(": 1, b")": -1}.get(match[0], 0)
        if not depth:
            return match.end()
    return len(data)


def _end_of_stream(data: bytes, dictionary_start: int, start: int) -> int:
    for length in _LENGTH.finditer(data, dictionary_start, start):
        if end := _STREAM_END.match(data, min(start + int(length[1]), len(data))):
            return end.end()
    # The length is in another object. If this guess is wrong, the rest is reported as unexplained.
    found_at = data.find(b"endstream", start)
    return found_at + len(b"endstream") if found_at >= 0 else len(data)
