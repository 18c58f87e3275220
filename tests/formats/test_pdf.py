import gc
import io
import re
import zlib

import numpy as np
import pikepdf
import pytest
from pikepdf import Array, Dictionary, Name
from PIL import Image
from support.format_files import (
    NAME,
    SECRET,
    blob_places,
    codes,
    document,
    pdf_bytes,
    pdf_image,
    picture,
    picture_places,
    pillow,
    show,
    text_places,
    unknown_names,
    with_segment,
)

from phigate.formats.png import encode_png
from phigate.formats.read import read_contents

HIDDEN = picture(1)
BOX = b"0 g 5 55 100 20 re f\n"


def read(pdf, **options):
    return read_contents(pdf_bytes(pdf, **options))


def updated(data, number, body, *, listed=True):
    """Append a revision that replaces one object."""
    previous = re.findall(rb"startxref\s+(\d+)", data)[-1]
    keys = re.search(rb"/Root \d+ 0 R.*?/Size \d+", data)[0]
    replacement = b"%d 0 obj\n%s\nendobj\n" % (number, body)
    table = b"xref\n0 1\n0000000000 65535 f \n" + (b"%d 1\n%010d 00000 n \n" % (number, len(data)) if listed else b"")
    trailer = b"trailer\n<< %s /Prev %s >>\nstartxref\n%d\n%%%%EOF\n" % (keys, previous, len(data + replacement))
    return data + replacement + table + trailer


def test_samples_read_with_no_problem(samples):
    for path in sorted((samples / "pdf").iterdir()):
        contents = read_contents(path.read_bytes())
        assert not contents.problems
        assert [(plane.place, plane.size) for plane in contents.planes] == [("pixels", (1224, 1584))]
        assert any(text.place == "page_text" for text in contents.texts)


@pytest.mark.parametrize(
    "options", [{}, {"linearize": True}, {"qdf": True}, {"object_stream_mode": pikepdf.ObjectStreamMode.generate}]
)
def test_every_way_that_qpdf_saves_is_explained(options):
    contents = read(document(show("One"), show("Two")), **options)
    assert not contents.problems
    assert [(text.value, text.frame) for text in contents.texts if text.place == "page_text"] == [
        ("One", 0),
        ("Two", 1),
    ]
    assert [plane.pixels().shape for plane in contents.planes] == [(192, 288, 3)] * 2


def test_what_is_under_a_box_is_read_and_rendered():
    contents = read(document(show(NAME) + BOX))
    assert text_places(contents) == {"page_text"}
    assert picture_places(contents, read(document(show(NAME))).planes[0].pixels()) == {"under_box"}
    assert [plane.place for plane in read(document(show("Normal", y=20) + BOX)).planes] == ["pixels"]


@pytest.mark.parametrize(
    ("content", "place"),
    [
        (show("Normal") + show(NAME, y=20, mode=3), "hidden_text"),
        (show(NAME, y=900), "page_text"),
        (b"/Span <</Alt (%s)>> BDC EMC" % SECRET, "hidden_text"),
    ],
)
def test_text_that_no_one_sees(content, place):
    assert text_places(read(document(content))) == {place}


def form(pdf):
    resources = Dictionary(Font=pdf.pages[0].Resources.Font)
    return pdf.make_stream(show(NAME), Subtype=Name.Form, BBox=[0, 0, 144, 96], Resources=resources)


def annotate(pdf, **keys):
    pdf.pages[0].Annots = Array([pdf.make_indirect(Dictionary(Rect=[0, 0, 9, 9], P=pdf.pages[0].obj, **keys))])


def add_outline(pdf):
    with pdf.open_outline() as outline:
        outline.root.append(pikepdf.OutlineItem(NAME, 0))


PLANTS = [
    ("document_info", lambda pdf: pdf.docinfo.__setitem__("/Author", "山" + NAME)),
    ("xmp", lambda pdf: pdf.Root.__setitem__("/Metadata", pdf.make_stream(b"<a>%s</a>" % SECRET))),
    ("outline", add_outline),
    ("annotation", lambda pdf: annotate(pdf, Subtype=Name.Redact, Contents=NAME)),
    ("annotation", lambda pdf: annotate(pdf, Subtype=Name.FreeText, AP=Dictionary(N=form(pdf)))),
    ("form_field", lambda pdf: annotate(pdf, Subtype=Name.Widget, FT=Name.Tx, T="name", V=NAME)),
    ("attachment", lambda pdf: pdf.attachments.__setitem__("a", pdf_bytes(document(show(NAME))))),
    ("hidden_text", lambda pdf: pdf.pages[0].Resources.XObject.__setitem__("/Unused", form(pdf))),
    ("metadata", lambda pdf: pdf.Root.__setitem__("/OpenAction", Dictionary(JS=NAME))),
]


@pytest.mark.parametrize(("place", "plant"), PLANTS)
def test_each_hiding_place_is_named(place, plant):
    pdf = document()
    plant(pdf)
    contents = read(pdf, object_stream_mode=pikepdf.ObjectStreamMode.generate)
    assert text_places(contents) == {place}
    assert not contents.problems


def test_unknown_keys_streams_and_attachments():
    pdf = document()
    pdf.docinfo["/Patient"] = "x"
    pdf.Root.PieceInfo = Dictionary(Private=pdf.make_stream(encode_png(HIDDEN)))
    pdf.attachments["note.bin"] = b"\1" + SECRET
    contents = read(pdf)
    assert unknown_names(contents) == {"PDF:Info", "PDF:stream", "attachment"}
    assert text_places(contents) == {"attachment"}
    assert picture_places(contents, HIDDEN) == {"metadata"}


def test_images_are_read_whole_with_their_masks_after_the_document_is_gone():
    inline, mask, deep = picture(2, (4, 8)), picture(3, (24, 32)), picture(4, (5, 5), np.uint16)
    pdf = document(
        b"0 0 1 1 re W n /A Do BI /W 8 /H 4 /BPC 8 /CS /G /F /AHx ID %s> EI" % inline.tobytes().hex().encode()
    )
    images = pdf.pages[0].Resources.XObject
    images.A, images.B = pdf_image(pdf, HIDDEN, SMask=pdf_image(pdf, mask)), pdf_image(pdf, deep, Decode=[0, 0])
    contents = read(pdf)
    gc.collect()
    assert all(picture_places(contents, pixels) == {"embedded_image"} for pixels in (HIDDEN, mask, deep, inline))
    assert not contents.problems


@pytest.mark.parametrize("mode", ["1", "P", "RGBA"])
def test_pdfs_from_pillow(mode):
    image = Image.fromarray(HIDDEN).convert(mode)
    contents = read_contents(pillow(image, "PDF"))
    assert picture_places(contents, np.asarray(image.convert("L" if mode == "1" else "RGB"))) == {"embedded_image"}
    assert not contents.problems


def test_a_comment_in_an_embedded_jpeg():
    pdf, jpeg = document(), pillow(HIDDEN, "JPEG")
    pdf.pages[0].Resources.XObject.A = image = pdf_image(pdf, HIDDEN)
    image.write(with_segment(jpeg, 0xFE, SECRET), filter=Name.DCTDecode)
    contents = read(pdf)
    assert text_places(contents) == {"jpeg_comment"}
    assert picture_places(contents, np.asarray(Image.open(io.BytesIO(jpeg)))) == {"embedded_image"}


def test_an_earlier_revision_is_a_document():
    original = pdf_bytes(document(show(NAME)))
    number = int(re.search(rb"/Contents (\d+)", original)[1])
    contents = read_contents(updated(original, number, b"<< /Length %d >>\nstream\n%sendstream" % (len(BOX), BOX)))
    assert text_places(contents) == {"earlier_revision"}
    assert picture_places(contents, read_contents(original).planes[0].pixels()) == {"earlier_revision"}
    assert not contents.problems


def test_old_content_that_nothing_refers_to():
    data = pdf_bytes(document(show(NAME)))
    contents = read_contents(re.sub(rb"/Contents \d+ 0 R", lambda match: b" " * len(match[0]), data))
    assert text_places(contents) == {"unlinked_bytes"}
    assert codes(contents) == {"unexplained_bytes"}


def test_an_object_that_no_table_lists():
    body = zlib.compress(SECRET * 9)
    stream = b"<< /Length %d /Filter /FlateDecode >>\nstream\n%s\nendstream" % (len(body), body)
    contents = read_contents(updated(pdf_bytes(document()), 99, stream, listed=False))
    assert blob_places(contents, SECRET * 9) == {"unlinked_bytes"}
    assert codes(contents) == {"unexplained_bytes"}


@pytest.mark.parametrize("tail", [SECRET, b"% " + SECRET, pdf_bytes(document(show(NAME)))])
def test_data_after_the_end(tail):
    contents = read_contents(pdf_bytes(document()) + tail)
    assert text_places(contents) | blob_places(contents) == {"trailing_bytes"}
    assert codes(contents) == {"unexplained_bytes"}


@pytest.mark.parametrize("password", ["", "secret"])
def test_encrypted_is_unreadable(password):
    stream = io.BytesIO()
    document().save(stream, encryption=pikepdf.Encryption(user=password, owner="owner"))
    assert "the PDF is encrypted" in {problem.detail for problem in read_contents(stream.getvalue()).problems}


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9, 0.99])
def test_a_cut_pdf_is_reported(share):
    data = pdf_bytes(document())
    assert "unreadable_export" in codes(read_contents(data[: int(len(data) * share)]))


def test_limits(monkeypatch):
    pdf = document()
    pdf.pages[0].MediaBox = [0, 0, 14_000, 14_000]
    assert codes(read(pdf)) == {"over_limit"}
    monkeypatch.setattr("phigate.formats.limits.MAX_INFLATED_METADATA_BYTES", 10_000)
    assert "over_limit" in codes(read(document(b" " * 20_000)))


def test_a_page_that_left_the_page_tree_but_not_the_file():
    data = pdf_bytes(document(show("Normal"), show(NAME)))
    one_page = re.sub(
        rb"/Count 2 (/Kids \[ \d+ 0 R) (\d+ 0 R)", lambda m: b"/Count 1 " + m[1] + b" " * (len(m[2]) + 1), data
    )
    contents = read_contents(one_page)
    assert text_places(contents) == {"unlinked_bytes"}
    assert codes(contents) == {"unexplained_bytes"}


def test_text_in_a_layer_that_is_switched_off():
    pdf = document(b"/OC /Layer BDC " + show(NAME) + b"EMC")
    layer = pdf.make_indirect(Dictionary(Type=Name.OCG, Name="Layer"))
    pdf.Root.OCProperties = Dictionary(OCGs=[layer], D=Dictionary(OFF=[layer]))
    pdf.pages[0].Resources.Properties = Dictionary(Layer=layer)
    contents = read(pdf)
    assert contents.planes[0].pixels().min() == 255
    assert text_places(contents) == {"page_text"}


def test_text_that_a_replacement_string_stands_in_for():
    contents = read(document(b"/Span <</ActualText (removed)>> BDC BT /F1 9 Tf 3 Tr [(Quill) 1 (feather)] TJ ET EMC"))
    assert text_places(contents) == {"hidden_text"}


def test_what_a_revision_did_not_change_is_reported_where_it_is_now():
    original = pdf_bytes(document(show("Old") + show(NAME, y=20), show("Second page")))
    number, content = int(re.search(rb"/Contents (\d+)", original)[1]), show(NAME, y=20)
    contents = read_contents(
        updated(original, number, b"<< /Length %d >>\nstream\n%sendstream" % (len(content), content))
    )
    assert text_places(contents) == {"page_text"}
    assert not blob_places(contents)
    assert text_places(contents, "Old") == {"earlier_revision"}
    assert [plane.place for plane in contents.planes] == ["pixels", "pixels", "earlier_revision"]


@pytest.mark.parametrize(
    "content", [b"% " + SECRET, SECRET, b"[(Quill) 2 <66656174686572>] TJ", b"(Qu\\151llfeather) x"]
)
def test_strings_that_draw_nothing_are_searched_and_coordinates_are_not(content):
    contents = read(document(b"19 12 1984 0 re n\n" + content))
    assert text_places(contents) | blob_places(contents)
    assert not blob_places(contents, b"1984")


def test_a_page_appended_by_pillow():
    stream = io.BytesIO(pillow(HIDDEN, "PDF"))
    Image.fromarray(picture(2)).save(stream, "PDF", append=True)
    contents = read_contents(stream.getvalue())
    assert sum(plane.place == "pixels" for plane in contents.planes) == 2
    assert not contents.problems


@pytest.mark.parametrize("cover", ["form", "annotation"])
def test_outlines_under_other_covers_are_rendered(cover):
    outline = b"20 60 m 25 70 l 30 60 l 35 70 l 40 60 l 45 70 l 50 58 l f\n"
    pdf = document(outline + (b"/Box Do" if cover == "form" else b""))
    box = pdf.make_stream(BOX, Subtype=Name.Form, BBox=[0, 0, 144, 96])
    if cover == "form":
        pdf.pages[0].Resources.XObject.Box = box
    else:
        pdf.pages[0].Annots = Array([Dictionary(Subtype=Name.Square, Rect=[0, 0, 144, 96], AP=Dictionary(N=box))])
    assert picture_places(read(pdf), read(document(outline)).planes[0].pixels()) == {"under_box"}


def test_image_data_past_the_last_row():
    pdf = document()
    pdf.pages[0].Resources.XObject.A = pdf_image(pdf, np.vstack([picture(2), HIDDEN]), Height=24)
    contents = read(pdf)
    assert picture_places(contents, HIDDEN) == {"surplus_rows"}
    assert codes(contents) == {"unexplained_bytes"}
