import numpy as np
import pytest
from support.format_files import dataset, dicom, picture, tiff

from phigate.formats.display import to_display
from phigate.formats.png import encode_png
from phigate.formats.read import read_contents


def shown(data):
    return to_display(read_contents(data).planes[0])


def test_eight_bits_are_shown_as_they_are_without_alpha():
    pixels = picture(0, (8, 8, 4))
    assert np.array_equal(shown(encode_png(pixels)), pixels[..., :3])


def test_far_outliers_hide_neither_the_anatomy_nor_themselves():
    pixels = picture(0, (100, 100), np.int16, 400) - 100
    pixels[:10] = 32767
    view = shown(dicom(dataset(pixels)))[..., 0]
    assert view[10:].std() > 50
    assert view[:10].min() > view[10:].max() + 20
    assert (np.diff(view.ravel()[np.argsort(pixels.ravel())].astype(int)) >= 0).all()


@pytest.mark.parametrize("values", [[0.0, 0.5, 1.0], [np.nan, 1e-9, np.inf, 2e-9], [3.0, 3.0]])
def test_floats(values):
    view = shown(tiff((np.array([values], np.float32), {})))
    assert view.dtype == np.uint8
    assert (view.min() < view.max()) == (values[0] != values[-1])
