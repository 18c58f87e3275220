import io
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from support.tools import files_of

from phigate.candidates import listing
from phigate.candidates.exports import read_exports, stored_form, write_exports
from phigate.model.exchange import VisionOutput


def folder_with(root, files):
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    return root


def image_bytes(kind):
    stream = io.BytesIO()
    Image.new("L", (4, 4)).save(stream, kind)
    return stream.getvalue()


def test_a_missing_folder_has_no_pages(tmp_path):
    assert read_exports(tmp_path / "absent") == VisionOutput()


def test_every_file_is_read_in_page_order(tmp_path):
    names = [".hidden", "a/deep/x.png", "page-2.png", "page-2.png.bak", "Page-10.png"]
    output = read_exports(folder_with(tmp_path, {name: name.encode() for name in reversed(names)}))
    assert list(output.names) == names
    assert [page.decode() for page in output.pages] == names
    assert output.failure is None


@pytest.mark.parametrize(
    ("text", "abstained", "hold", "decides"),
    [
        (b'{"hold": true}', False, True, True),
        (b'{"hold": false}', False, False, True),
        (b'\xef\xbb\xbf{"abstain": true}\r\n', True, False, False),
        ('{"abstain": false, "hold": true}'.encode("utf-16"), False, True, True),
        (b"{}", False, False, False),
    ],
)
def test_a_valid_decision_is_consumed(tmp_path, text, abstained, hold, decides):
    output = read_exports(folder_with(tmp_path, {"decision.json": text}))
    assert output == VisionOutput(abstained=abstained, structural_hold=hold, decides_holds=decides)


@pytest.mark.parametrize(
    "text",
    [
        b'{"hold": true, "patient": "Rose Hill"}',
        b'{"hold": "Rose Hill", "hold": true}',
        b'{"hold": true} Rose Hill',
        b'{"failure": "Rose Hill"}',
        b'{"failure": []}',
        b'{"hold": 1}',
        b'[["hold", true]]',
        b"[" * 4000,
        b"\xff",
        b"",
    ],
)
def test_any_other_decision_stays_to_be_searched(tmp_path, text):
    output = read_exports(folder_with(tmp_path, {"decision.json": text}))
    assert (output.pages, output.failure, output.structural_hold) == ((text,), "invalid_output", False)


def test_abstaining_does_not_hide_files(tmp_path):
    output = read_exports(folder_with(tmp_path, {"decision.json": b'{"abstain": true}', "a.png": b"a"}))
    assert (output.pages, output.abstained, output.failure) == ((b"a",), False, "abstained_with_exports")


@pytest.mark.parametrize("target", ["Rose Hill.png", "Rose Hill", "Rose Hill is gone"])
def test_a_link_is_named_and_never_followed(tmp_path, target):
    folder_with(tmp_path, {"Rose Hill.png": b"outside", "Rose Hill/x": b"outside", "case/a.png": b"a"})
    (tmp_path / "case/link").symlink_to(f"../{target}")
    output = read_exports(tmp_path / "case")
    assert (output.pages, output.failure) == ((b"a",), "linked_export")
    assert output.other_names == (f"link/../{target}",)


def test_a_linked_case_folder_is_not_followed(tmp_path):
    (tmp_path / "case").symlink_to(folder_with(tmp_path / "real", {"a.png": b"a"}))
    assert read_exports(tmp_path / "case") == VisionOutput(failure="linked_export")


def test_a_pipe_is_not_opened(tmp_path):
    os.mkfifo(tmp_path / "a.png")
    assert read_exports(tmp_path) == VisionOutput(other_names=("a.png",), failure="linked_export")


def test_an_empty_folder_keeps_its_name(tmp_path):
    (tmp_path / "Rose/Hill").mkdir(parents=True)
    assert read_exports(tmp_path) == VisionOutput(other_names=("Rose/Hill",))


def test_an_unreadable_file_fails_the_case(tmp_path, monkeypatch):
    def refuse(path):
        raise PermissionError

    monkeypatch.setattr(listing, "read_payload", refuse)
    output = read_exports(folder_with(tmp_path, {"a.png": b"a"}))
    assert output == VisionOutput(other_names=("a.png",), failure="unreadable_export")


@pytest.mark.parametrize("limit", ["MAXIMUM_ENTRIES", "MAXIMUM_DEPTH", "MAXIMUM_LOADED_BYTES", "MAXIMUM_BYTES"])
def test_limits(tmp_path, monkeypatch, limit):
    folder_with(tmp_path, {"a/b/c/1": b"1", "2": b"2", "3": b"3"})
    assert read_exports(tmp_path).failure is None
    monkeypatch.setattr(listing, limit, 2)
    assert read_exports(tmp_path).failure == "over_limit"


def test_unnamed_pages_get_neutral_names_with_their_suffix(tmp_path):
    pages = (image_bytes("PNG"), image_bytes("JPEG"), image_bytes("TIFF"), b"%PDF-1.7\n", *[b"?"] * 8)
    write_exports(tmp_path, VisionOutput(pages=pages))
    output = read_exports(tmp_path)
    assert output.pages == pages
    assert output.names[:5] == ("export-1.png", "export-2.jpg", "export-3.tif", "export-4.pdf", "export-5.bin")


def test_ordinary_names_are_kept(tmp_path):
    files = {"a b/é.png": b"1", "page-2.png": b"2", "page-10.png": b"3"}
    write_exports(tmp_path, VisionOutput(names=tuple(files), pages=tuple(files.values())))
    assert files_of(read_exports(tmp_path)) == files


PARTS = st.sampled_from(["a", "A", "b.png", "decision.json", "1", "é" * 200, "x\0y", "\udcff", " "])
NAMES = st.lists(PARTS, min_size=1, max_size=3).map("/".join)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    names=st.lists(NAMES, max_size=4, unique=True),
    other_names=st.lists(NAMES | st.sampled_from(["/abs/../x", "..", ""]), max_size=2),
    flags=st.fixed_dictionaries(dict.fromkeys(["abstained", "structural_hold", "decides_holds"], st.booleans())),
    failure=st.sampled_from([None, "candidate_crashed", "linked_export"]),
)
def test_round_trip(tmp_path_factory, names, other_names, flags, failure):
    pages = tuple(str(index).encode() for index in range(len(names)))
    flags["abstained"] &= not pages
    output = VisionOutput(pages=pages, names=names, other_names=other_names, failure=failure, **flags)
    folder = tmp_path_factory.mktemp("case")
    write_exports(folder, output)
    again = read_exports(folder)
    assert again == stored_form(output) == stored_form(again)
    assert (again.pages, again.failure, again.abstained) == (pages, failure, output.abstained)
    assert again.structural_hold == output.structural_hold
