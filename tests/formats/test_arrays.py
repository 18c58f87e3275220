"""NumPy arrays and NIfTI volumes."""

import gzip
import io

import nibabel
import numpy as np
import pytest
from support.format_files import NAME, SECRET, blob_places, codes, picture, picture_places, text_places
from support.release_files import HIDDEN, INK, PAGE

from phigate.formats.png import encode_png
from phigate.formats.read import read_contents


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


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
