"""Zip, tar and compressed files."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pytest
from support.format_files import NAME, SECRET, blob_places, codes, picture_places, text_places
from support.release_files import HIDDEN, PAGE

from phigate.formats.png import encode_png
from phigate.formats.read import read_contents, unpack_exports

PNG = encode_png(PAGE)


def zipped(files, compression=zipfile.ZIP_DEFLATED, comment=b"", stream=None):
    stream = stream or io.BytesIO()
    with zipfile.ZipFile(stream, "w", compression) as archive:
        archive.comment = comment
        for name, data in files.items():
            archive.writestr(name, data)
    return stream.getvalue()


def tarred(files, form=tarfile.PAX_FORMAT, **fields):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w", format=form) as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            for field, value in fields.items():
                setattr(entry, field, value)
            archive.addfile(entry, io.BytesIO(data))
    return stream.getvalue()


class Pipe(io.BytesIO):
    def seek(self, *_):
        raise OSError


FILES = {"a/page.png": PNG, "list.csv": b"file,label\npage.png,1\n"}
ARCHIVES = {
    "zip": zipped({"a/": b"", **FILES}),
    "stored": zipped(FILES, zipfile.ZIP_STORED),
    "streamed": zipped(FILES, stream=Pipe()),
    "tar": tarred(FILES),
    "gnu tar": tarred(FILES, tarfile.GNU_FORMAT),
    "tar.gz": gzip.compress(tarred(FILES)),
    "tar.bz2": bz2.compress(tarred(FILES)),
    "tar.xz": lzma.compress(tarred(FILES)),
    "two gzip streams": gzip.compress(tarred(FILES)[:700]) + gzip.compress(tarred(FILES)[700:]),
}


@pytest.mark.parametrize("kind", ARCHIVES)
def test_members_are_exports_of_their_own(kind):
    archive, other, page, manifest, *_ = exports = unpack_exports([ARCHIVES[kind], PNG], ["all.x", "b.png"])
    assert (archive.contents.format, archive.contents.planes, other.file) == ("archive", (), 1)
    assert (page.file, page.payload, manifest.contents.format) == (0, PNG, "text")
    assert page.name.startswith("all.x/")
    assert page.name.endswith("/a/page.png")
    assert not any(export.contents.problems for export in exports)
    assert picture_places(read_contents(ARCHIVES[kind]), PAGE) == {"pixels"}


@pytest.mark.parametrize(
    "data",
    [
        zipped({f"{NAME}/": b""}),
        zipped(FILES, comment=SECRET),
        tarred(FILES, uname=NAME),
        tarred({"x" * 120 + f"/{NAME}": b""}),
        tarred({"link": b""}, type=tarfile.SYMTYPE, linkname=NAME),
        b"\x1f\x8b\x08\x08" + gzip.compress(PNG)[4:10] + SECRET + b"\0" + gzip.compress(PNG)[10:],
    ],
)
def test_names_comments_and_owners_are_searched(data):
    contents = unpack_exports([data])[0].contents
    assert text_places(contents) == {"archive"}
    assert not contents.problems


def test_a_member_dropped_from_the_zips_directory_is_unexplained():
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("page.png", PNG)
        archive.writestr("original.png", encode_png(HIDDEN))
        archive.filelist.pop()
    contents = unpack_exports([stream.getvalue()])[0].contents
    assert codes(contents) == {"unexplained_bytes"}
    assert picture_places(contents, HIDDEN) == {"unlinked_bytes"}


@pytest.mark.parametrize("kind", ARCHIVES)
def test_damaged_archives_never_pass(kind):
    data = ARCHIVES[kind]
    for damaged in (data[:900], data + SECRET):
        assert any(export.contents.problems for export in unpack_exports([damaged]))
        assert read_contents(damaged).problems


def test_a_large_member_is_mapped_and_a_bomb_is_refused(monkeypatch):
    monkeypatch.setattr("phigate.formats.archives.members.MAP_ABOVE_BYTES", 100)
    member = unpack_exports([ARCHIVES["zip"]])[1]
    assert not isinstance(member.payload, bytes)
    assert picture_places(member.contents, PAGE) == {"pixels"}
    monkeypatch.setattr("phigate.formats.limits.MAX_UNPACKED_BYTES", 0)
    assert codes(unpack_exports([gzip.compress(b"a" * 10**6)])[0].contents) == {"over_limit"}


def test_finders_own_members_are_searched_and_no_problem():
    note = b"\0\5\x16\7" + bytes(40) + SECRET
    data = zipped({"__MACOSX/._page.png": note})
    for contents in (unpack_exports([data])[1].contents, read_contents(data)):
        assert (blob_places(contents), contents.problems) == ({"stray_file"}, ())
    assert codes(read_contents(zipped({"page.bin": note}))) == {"stray_file"}


def test_an_office_document_is_searched_and_never_passes():
    contents = read_contents(zipped({"[Content_Types].xml": b"<a><t>Quill</t><t>feather</t></a>"}))
    assert (codes(contents), text_places(contents)) == ({"stray_file"}, {"text_file"})
