"""Every string, name and stream of a PDF, under the hiding place by which it was reached."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import pikepdf

from phigate.formats import limits
from phigate.formats.collector import Collector
from phigate.formats.pdf.images import read_image
from phigate.formats.pdf.loose_strings import loose_strings
from phigate.formats.pdf.streams import as_list, unfiltered
from phigate.formats.xmp import read_xml

# Fonts, colour spaces and drawing operators. They are searched as bytes, since their words aren't a person's.
_DRAWING = "raw_bytes"
_KEY_PLACES = {
    "/Info": "document_info", "/Metadata": "xmp", "/Outlines": "outline", "/AcroForm": "form_field",
    "/Annots": "annotation", "/EmbeddedFiles": "attachment", "/EF": "attachment", "/AF": "attachment",
    "/FS": "attachment", "/Thumb": "thumbnail",
}  # fmt: skip
_DRAWING_KEYS = {"/Font", "/ColorSpace", "/ExtGState", "/Shading", "/DA", "/DS", "/ID", "/CheckSum", "/OutputIntents"}
_STANDARD_INFO = {
    "/Title", "/Author", "/Subject", "/Keywords", "/Creator", "/Producer", "/CreationDate", "/ModDate", "/Trapped",
    "/PTEX.Fullbanner", "/GTS_PDFXVersion", "/GTS_PDFXConformance",
}  # fmt: skip
_TEXT_STREAMS = {"/JS", "/V", "/DV"}
_XML_STREAMS = {"/Metadata", "/XFA", "/RC", "/RV"}
_RESOURCE_STREAMS = {
    "/FontFile", "/FontFile2", "/FontFile3", "/ToUnicode", "/Encoding", "/UseCMap", "/CIDToGIDMap", "/CIDSet",
    "/CharProcs", "/JBIG2Globals", "/ColorSpace", "/CS", "/DestOutputProfile",
}  # fmt: skip
_RESOURCE_MARKS = {"/FunctionType", "/ShadingType", "/HalftoneType"}
# Dictionaries whose keys are a writer's own names, so that the key above them says what they hold.
_NAMED_GROUPS = {"/CharProcs", "/ColorSpace", "/EF"}
_WORTH_PARSING = re.compile(rb"\bBI\b|/ActualText|/Alt\b|/E\b")
_FILE_STRUCTURE = {"/XRef", "/ObjStm"}

STREAM_FAILURE = "a stream can't be decoded"
ObjectId = tuple[int, int]


class Drawing(NamedTuple):
    """Content whose text a page's own may not include: a form XObject, a pattern, or what was once a page."""

    place: str
    content: bytes
    resources: pikepdf.Object | None


class Objects:
    def __init__(self, found: Collector, document: pikepdf.Pdf, *, is_linearized: bool) -> None:
        self.found = found
        self.document = document
        self.reached: set[ObjectId] = set()
        self.drawings: list[Drawing] = []
        self._is_linearized = is_linearized
        self.loose_strings: dict[int | None, list[bytes]] = defaultdict(list)
        self._page: int | None = None
        self._page_content: list[bytes] = []
        self._names: dict[str, dict[bytes, None]] = {}
        self._count = 0

    def read_linked(self) -> None:
        document = self.document
        pages = [page.obj for page in document.pages]
        # Each page is its own root, so that a link or a bookmark doesn't lend it a place.
        self.reached |= {page.objgen for page in pages}
        for number, page in enumerate(pages):
            self._page = number
            self._page_content.clear()
            self._visit(self._children(page, "metadata", ""))
            content, resources = b"\n".join(self._page_content), page.get("/Resources")
            # PDFium gives a marked span's replacement text, and not the glyphs in it.
            if b"/ActualText" in content or _has_replacement_text(resources):
                self.drawings.append(Drawing("hidden_text", content, resources))
        self._page = None
        self._visit(self._children(document.trailer, "metadata", ""))
        if _has_hidden_layers(document.Root.get("/OCProperties")):
            self.found.unknown("hidden_text", "PDF:layers")  # which PDFium doesn't draw
        info = document.trailer.get("/Info")
        if isinstance(info, pikepdf.Dictionary):
            for key in info.keys() - _STANDARD_INFO:
                self.found.text("document_info", key[1:])
                self.found.unknown("document_info", "PDF:Info")

    def read_unlinked(self, candidates: Iterable[ObjectId]) -> None:
        """Those of the objects that nothing referred to."""
        objects = [self.document.get_object(each) for each in candidates if each not in self.reached]
        # Streams last, since a dictionary says what its streams are.
        for item in sorted(objects, key=lambda each: isinstance(each, pikepdf.Stream)):
            if not self._is_structure(item):
                self._visit([(item, "unlinked_bytes", "")])
        for place, names in self._names.items():
            self.found.blob(place, b"\n".join(names))

    def _is_structure(self, item: pikepdf.Object) -> bool:
        if not isinstance(item, pikepdf.Stream) or item.objgen in self.reached:
            return False
        is_hint_table = self._is_linearized and isinstance(item.get("/S"), int)
        if not (is_hint_table or str(item.get("/Type")) in _FILE_STRUCTURE):
            return False
        self.loose_strings[None] += loose_strings(item.stream_dict.unparse())
        # An object stream may still hold objects that the cross-reference table has dropped.
        with self.found.attempt(_DRAWING, STREAM_FAILURE):
            self.loose_strings[self._page] += loose_strings(unfiltered(self.found, _DRAWING, item))
        return True

    def _visit(self, roots: list[tuple[object, str, str]]) -> None:
        pending = roots[::-1]
        while pending:
            item, place, key = pending.pop()
            self._count += 1
            limits.require_within(self._count, 10 * limits.MAX_PARTS, "values in a PDF")
            if not isinstance(item, pikepdf.Object) or (item.is_indirect and item.objgen in self.reached):
                continue
            if item.is_indirect:
                self.reached.add(item.objgen)
            if isinstance(item, pikepdf.String):
                self._read_string(item, place)
            elif isinstance(item, pikepdf.Name):
                self._note_name(item.unparse(), place)
            elif isinstance(item, pikepdf.Array):
                pending += [(value, place, key) for value in item if isinstance(value, pikepdf.Object)][::-1]
            elif isinstance(item, pikepdf.Dictionary | pikepdf.Stream):
                if item.get("/Type") == pikepdf.Name.Page:
                    self._read_removed_page(item)
                pending += self._children(item, place, key)[::-1]

    def _children(self, item: pikepdf.Object, place: str, key: str) -> list[tuple[object, str, str]]:
        if place != "unlinked_bytes" and ("/FT" in item or item.get("/Subtype") == pikepdf.Name.Widget):
            place = "form_field"
        if isinstance(item, pikepdf.Stream):
            with self.found.attempt(place, STREAM_FAILURE):
                self._read_stream(item, place, key)
        children: list[tuple[object, str, str]] = []
        is_group = key in _NAMED_GROUPS and isinstance(item, pikepdf.Dictionary)
        for name, value in sorted(item.items(), key=lambda pair: pair[0]):
            self._note_name(name.encode(errors="surrogateescape"), place)
            inner = place if place == "unlinked_bytes" else _KEY_PLACES.get(name, place)
            children.append((value, _DRAWING if name in _DRAWING_KEYS else inner, key if is_group else name))
        return children

    def _note_name(self, name: bytes, place: str) -> None:
        if len(name) > 6:
            plain = re.sub(rb"#([0-9A-Fa-f]{2})", lambda match: bytes.fromhex(match[1].decode()), name)
            self._names.setdefault(place, {})[plain] = None

    def _read_string(self, string: pikepdf.Object, place: str) -> None:
        raw = bytes(string)
        if place == _DRAWING:
            self.found.blob(place, raw)
        elif raw.startswith((b"\xfe\xff", b"\xff\xfe")):
            self.found.text(place, raw.decode("utf-16", "replace"))
        elif raw.startswith((b"<?xml", b"<body")):
            read_xml(self.found, place, raw)
        else:
            self.found.string(place, raw)
            if any(0x80 <= byte <= 0xA0 for byte in raw[:1000]):  # where PDF's own encoding is not Latin-1
                self.found.text(place, str(string))

    def _read_stream(self, stream: pikepdf.Object, place: str, key: str) -> None:
        found = self.found
        if stream.get("/Subtype") == pikepdf.Name.Image or key == "/Thumb":
            read_image(
                found, place if place in {"thumbnail", "unlinked_bytes"} else "embedded_image", self.document, stream
            )
            return
        data = unfiltered(found, place, stream)
        if key == "/EF" or stream.get("/Type") == pikepdf.Name.EmbeddedFile:
            found.inner_file(place, data)
        elif key in _XML_STREAMS or stream.get("/Type") == pikepdf.Name.Metadata:
            read_xml(found, place, data)
        elif key in _TEXT_STREAMS:
            self._read_string(pikepdf.String(data), place)
        elif key == "/Contents" or "/BBox" in stream:
            self._read_drawing(stream, data, place, is_page=key == "/Contents")
        elif key in _RESOURCE_STREAMS or not _RESOURCE_MARKS.isdisjoint(stream.keys()):
            found.blob(_DRAWING, data)
        elif place == "unlinked_bytes":
            self._read_orphan(data)
        elif data.strip():
            found.string(place, data)
            found.unknown(place, "PDF:stream")

    def _read_removed_page(self, page: pikepdf.Object) -> None:
        """A page outside the page tree, which a bookmark or nothing at all has kept in the file."""
        for stream in as_list(page.get("/Contents")):
            if isinstance(stream, pikepdf.Stream) and stream.objgen not in self.reached:
                self.reached.add(stream.objgen)
                with self.found.attempt("unlinked_bytes", STREAM_FAILURE):
                    self._read_orphan(unfiltered(self.found, "unlinked_bytes", stream), page.get("/Resources"))

    def _read_orphan(self, data: bytes, resources: pikepdf.Object | None = None) -> None:
        """Most often a page's old content, whose text only the page's fonts can decode."""
        if data.strip(b"\0\t\n\f\r qQ"):
            self.found.unexplained("unlinked_bytes", data, "a PDF stream that no page uses")
            if b"BT" in data:
                self.drawings.append(Drawing("unlinked_bytes", data, resources))

    def _read_drawing(self, stream: pikepdf.Object, data: bytes, place: str, *, is_page: bool) -> None:
        self.loose_strings[self._page] += loose_strings(data)
        if is_page:
            self._page_content.append(data)
        elif b"BT" in data:
            where = "hidden_text" if place in {"metadata", _DRAWING} else place
            self.drawings.append(Drawing(where, data, stream.get("/Resources")))
        if _WORTH_PARSING.search(data):
            for instruction in pikepdf.parse_content_stream(stream, "BI ID EI BDC DP"):
                if isinstance(instruction, pikepdf.ContentStreamInlineImage):
                    self._read_inline_image(instruction.iimage)
                else:
                    self._visit([(value, "hidden_text", "") for value in as_list(instruction.operands[-1])])

    def _read_inline_image(self, inline: pikepdf.PdfInlineImage) -> None:
        data = re.split(rb"\sID\s", inline.unparse(), maxsplit=1)[1].removesuffix(b"EI")
        image = self.document.make_stream(data, inline.obj)
        self.reached.add(image.objgen)
        with self.found.attempt("embedded_image", "an embedded picture can't be decoded"):
            read_image(self.found, "embedded_image", self.document, image)


def _has_hidden_layers(properties: pikepdf.Object | None) -> bool:
    layers = properties.get("/D") if isinstance(properties, pikepdf.Dictionary) else None
    if not isinstance(layers, pikepdf.Dictionary):
        return False
    return bool(as_list(layers.get("/OFF"))) or layers.get("/BaseState") == pikepdf.Name.OFF


def _has_replacement_text(resources: pikepdf.Object | None) -> bool:
    properties = resources.get("/Properties") if isinstance(resources, pikepdf.Dictionary) else None
    spans = properties.values() if isinstance(properties, pikepdf.Dictionary) else ()
    return any(isinstance(span, pikepdf.Dictionary) and "/ActualText" in span for span in spans)
