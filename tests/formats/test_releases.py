"""Archives, manifests, volumes and the other formats that releases hold."""

import base64
import bz2
import gzip
import hashlib
import io
import json
import lzma
import tarfile
import uuid
import zipfile

import imagecodecs
import nibabel
import numpy as np
import pytest
from PIL import Image, ImageDraw
from support.format_files import NAME, SECRET, blob_places, codes, picture, picture_places, pillow, text_places

from phigate.formats.png import encode_png
from phigate.formats.read import read_contents, read_exports

PAGE, HIDDEN = picture(0), picture(1)
PNG = encode_png(PAGE)
RNG = np.random.default_rng(0)


def lettering():
    image = Image.fromarray(picture(2, (24, 96), top=30))
    ImageDraw.Draw(image).text((4, 4), NAME, fill=255, font_size=14)
    return np.asarray(image)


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


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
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
    archive, other, page, manifest, *_ = exports = read_exports([ARCHIVES[kind], PNG], ["all.x", "b.png"])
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
    contents = read_exports([data])[0].contents
    assert text_places(contents) == {"archive"}
    assert not contents.problems


def test_a_member_dropped_from_the_zips_directory_is_unexplained():
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("page.png", PNG)
        archive.writestr("original.png", encode_png(HIDDEN))
        archive.filelist.pop()
    contents = read_exports([stream.getvalue()])[0].contents
    assert codes(contents) == {"unexplained_bytes"}
    assert picture_places(contents, HIDDEN) == {"unlinked_bytes"}


@pytest.mark.parametrize("kind", ARCHIVES)
def test_damaged_archives_never_pass(kind):
    data = ARCHIVES[kind]
    for damaged in (data[:900], data + SECRET):
        assert any(export.contents.problems for export in read_exports([damaged]))
        assert read_contents(damaged).problems


def test_a_large_member_is_mapped_and_a_bomb_is_refused(monkeypatch):
    monkeypatch.setattr("phigate.formats.archives.members.MAP_ABOVE_BYTES", 100)
    member = read_exports([ARCHIVES["zip"]])[1]
    assert not isinstance(member.payload, bytes)
    assert picture_places(member.contents, PAGE) == {"pixels"}
    monkeypatch.setattr("phigate.formats.limits.MAX_UNPACKED_BYTES", 0)
    assert codes(read_exports([gzip.compress(b"a" * 10**6)])[0].contents) == {"over_limit"}


def test_finders_own_members_are_searched_and_no_problem():
    note = b"\0\5\x16\7" + bytes(40) + SECRET
    data = zipped({"__MACOSX/._page.png": note})
    for contents in (read_exports([data])[1].contents, read_contents(data)):
        assert (blob_places(contents), contents.problems) == ({"stray_file"}, ())
    assert codes(read_contents(zipped({"page.bin": note}))) == {"stray_file"}


def test_an_office_document_is_searched_and_never_passes():
    contents = read_contents(zipped({"[Content_Types].xml": b"<a><t>Quill</t><t>feather</t></a>"}))
    assert (codes(contents), text_places(contents)) == ({"stray_file"}, {"text_file"})


def table(rows, separator=","):
    return "\n".join(separator.join(map(str, row)) for row in rows)


DIGESTS = [hashlib.sha256(bytes([number])).hexdigest() for number in range(200)]
MANIFESTS = {
    "empty": "",
    "checksums": table(((digest, f"{number}.png") for number, digest in enumerate(DIGESTS)), "  "),
    "pseudonyms": "\n".join(DIGESTS) + "\n",
    "uuids": "\n".join(str(uuid.UUID(digest[:32])) for digest in DIGESTS),
    "uids": "\n".join(f"2.25.{int(digest[:30], 16)}" for digest in DIGESTS),
    "labels": "id,age,label\n"
    + table(zip(range(3000), RNG.integers(20, 90, 3000), RNG.integers(0, 2, 3000), strict=True)),
    "features": table(RNG.normal(size=(60, 40)) * RNG.uniform(1, 900, 40) + RNG.uniform(0, 5000, 40)),
    "bval": " ".join(["0"] * 10 + ["1000"] * 90 + ["0", "2000"] * 45),
    "bvec": table(RNG.normal(size=(3, 190)).round(6), " "),
    "sidecar": json.dumps({"SliceTiming": [n % 9 / 9 for n in range(72)], "Sequence": "SK\\SP"}, indent=1),
    "log": "\x1b[32mdone\x1b[0m 完了\r\n" * 200,
}


@pytest.mark.parametrize("kind", MANIFESTS)
def test_ordinary_text_is_clean(kind):
    contents = read_contents(MANIFESTS[kind].encode())
    assert (contents.format, contents.problems, contents.planes) == ("text", (), ())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_is_read_as_people_save_it(encoding):
    contents = read_contents("file;patient\r\na.png;Muñoz\r\n".encode(encoding))
    assert (text_places(contents, "Muñoz"), contents.problems) == ({"text_file"}, ())
    assert text_places(read_contents(json.dumps({"by": "Muñoz"}).encode(encoding)), "Muñoz")


def test_text_in_another_character_set_is_searched_and_never_clean():
    contents = read_contents("file;patient\r\na.png;Muñoz\r\n".encode("cp1252"))
    assert (text_places(contents, "Muñoz"), codes(contents)) == ({"text_file"}, {"stray_file"})


INK = lettering()
COLOUR_INK = np.dstack([INK, INK // 2, INK])
SPELLED_PICTURES = {
    "base64": (json.dumps({"preview": base64.b64encode(encode_png(INK)).decode()}), INK),
    "wrapped base64": (json.dumps({"preview": base64.encodebytes(encode_png(INK)).decode()}), INK),
    "csv": (table(INK), INK),
    "savetxt": (table([[f"{value:.18e}" for value in row] for row in INK], " "), INK),
    "json": (json.dumps({"pixels": INK.tolist()}, indent=1), INK),
    "json in colour": (json.dumps(COLOUR_INK.tolist()), COLOUR_INK),
    "a row for each pixel": ("y,x,value\n" + table((*at, INK[at]) for at in np.ndindex(INK.shape)), INK),
    "characters": (table(np.where(INK > 99, "#", "."), ""), np.where(INK > 99, ord("#"), ord("."))),
    "flat list": (json.dumps(INK.ravel().tolist()), None),
    "wrapped list": (table(INK.reshape(-1, 12)), None),
    "raw base64": (base64.encodebytes(INK.tobytes()).decode(), None),
    "raw hex": (INK.tobytes().hex(), None),
    "ascii85": (base64.a85encode(encode_png(INK), wrapcol=72).decode(), None),
    "svg": ('<svg><path d="M0 0L9 9"/></svg>', None),
}


@pytest.mark.parametrize("kind", SPELLED_PICTURES)
def test_a_picture_spelled_as_text_is_not_clean(kind):
    text, pixels = SPELLED_PICTURES[kind]
    contents = read_contents(text.encode())
    assert contents.problems
    assert pixels is None or picture_places(contents, pixels) == {"text_file"}


CLIP = picture(3, (5, 24, 32), np.uint16)


@pytest.mark.parametrize(
    ("array", "frames"),
    [
        (PAGE, [PAGE]),
        (CLIP, CLIP),
        (np.moveaxis(CLIP, 0, -1), CLIP),
        (np.asfortranarray(CLIP.astype(">i8"))[None], CLIP),
        (CLIP / 7, CLIP / 7),
        (CLIP[0] > 9999, [(CLIP[0] > 9999) * 255]),
        (np.eye(4), []),
    ],
)
def test_arrays_give_their_frames(array, frames):
    contents = read_contents(npy(array))
    assert not contents.problems
    assert [plane.pixels().tolist() for plane in contents.planes] == [np.atleast_3d(each).tolist() for each in frames]


def test_arrays_of_text_and_numbers_are_searched_and_objects_fail():
    stream = io.BytesIO()
    np.savez_compressed(stream, image=PAGE, rows=np.array([(NAME, 48291736)], [("name", "U20"), ("mrn", "i8")]))
    contents = read_contents(stream.getvalue())
    assert text_places(contents) == text_places(contents, "48291736") == {"metadata"}
    assert (picture_places(contents, PAGE), contents.problems) == ({"pixels"}, ())
    pickled = read_contents(npy(np.array({"name": NAME})))
    assert (codes(pickled), blob_places(pickled)) == ({"unreadable_export"}, {"raw_bytes"})
    assert codes(read_contents(npy(INK.ravel()))) == {"unknown_metadata"}


@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
@pytest.mark.parametrize("rows_run", [-1, 1])
def test_nifti_slices_lie_as_in_dicom(kind, rows_run):
    image = kind(CLIP[:, ::-rows_run].T, np.diag([-1, rows_run, 1, 1]))
    image.header["descrip"] = SECRET
    image.header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", b"seen by Okonkwo"))
    contents = read_contents(gzip.compress(image.to_bytes()))
    assert np.array_equal([plane.pixels()[..., 0] for plane in contents.planes], CLIP)
    assert text_places(contents) == text_places(contents, "Okonkwo") == {"metadata"}
    assert not contents.problems


def test_what_a_nifti_does_not_explain():
    image = nibabel.Nifti1Image(CLIP.T, np.eye(4))
    assert codes(read_contents(image.to_bytes() + SECRET)) == {"unexplained_bytes"}
    assert codes(read_contents(image.to_bytes()[:-1])) == {"unreadable_export"}
    image.header.extensions.append(nibabel.nifti1.Nifti1Extension("ignore", encode_png(HIDDEN)))
    contents = read_contents(image.to_bytes())
    assert (codes(contents), picture_places(contents, HIDDEN)) == ({"unknown_metadata"}, {"metadata"})


RASTERS = {
    "webp": pillow(PAGE, "WEBP", lossless=True),
    "bmp": pillow(PAGE, "BMP"),
    "jp2": pillow(PAGE, "JPEG2000"),
    "j2k": bytes(imagecodecs.jpeg2k_encode(PAGE, level=0, codecformat="j2k")),
}


@pytest.mark.parametrize("kind", RASTERS)
def test_other_rasters_account_for_every_byte(kind):
    contents = read_contents(RASTERS[kind])
    assert (picture_places(contents, PAGE), contents.problems) == ({"pixels"}, ())
    assert codes(read_contents(RASTERS[kind] + SECRET)) == {"unexplained_bytes"}
    assert "unreadable_export" in codes(read_contents(RASTERS[kind][:-40]))


@pytest.mark.parametrize("lossless", [True, False])
def test_what_a_webp_may_hide(lossless):
    data = pillow(PAGE, "WEBP", lossless=lossless)
    assert not read_contents(data).problems
    longer = data + SECRET * 2
    sizes = [(len(longer) - start).to_bytes(4, "little") for start in (8, 20)]
    assert codes(read_contents(b"RIFF" + sizes[0] + longer[8:16] + sizes[1] + longer[20:])) == {"unexplained_bytes"}
    assert text_places(read_contents(pillow(PAGE, "WEBP", lossless=lossless, xmp=b"<a>%s</a>" % SECRET))) == {"xmp"}


def test_a_bmp_cropped_by_its_header_is_unexplained():
    data = RASTERS["bmp"]
    assert codes(read_contents(data[:22] + b"\x10" + data[23:])) == {"unexplained_bytes"}
