"""Reading every byte of a file, against just decoding its pixels with the format's usual library."""

import io
from collections.abc import Callable, Iterator
from functools import partial

import cv2
import numpy as np
import pydicom
import pypdfium2
import tifffile
from PIL import Image
from pydicom import uid

from benchmarks.ratio import Ratio, cpu_seconds
from phigate.formats.contents import Pixels
from phigate.formats.limits import PDF_DPI
from phigate.formats.png import encode_png
from phigate.formats.read import read_contents

_SIZES = {"640×480": (480, 640), "1700×2200": (2200, 1700)}


def measure(seed: int) -> Iterator[Ratio]:
    rng = np.random.default_rng(seed)
    for name, shape in _SIZES.items():
        page = _page(rng, shape)
        yield Ratio(
            f"write a {name} PNG",
            cpu_seconds(partial(encode_png, page)),
            "Pillow at level 1",
            cpu_seconds(partial(_saved, page, "PNG", compress_level=1)),
            target=0.5,
        )
        yield _reading(f"Pillow's {name} PNG", _saved(page, "PNG", compress_level=1), "Pillow", _pillow, target=1)
    yield _reading(f"a {name} JPEG", _saved(page, "JPEG"), "Pillow", _pillow)
    yield _reading(f"a {name} Group 4 fax", _saved(page[..., 0] < 128, "TIFF", compression="group4"), "Pillow", _pillow)
    yield _reading(f"a {name} lossless WebP", _saved(page, "WEBP", lossless=True, method=0), "Pillow", _pillow)
    yield _reading(f"a {name} TIFF", _saved(page, "TIFF", compression="tiff_adobe_deflate"), "Pillow", _pillow)
    yield _reading("a one-page scanned PDF", _saved(page, "PDF", resolution=200), "PDFium", _pdfium)
    frame = _page(rng, _SIZES["640×480"])[..., 0]
    yield _reading("a 640×480 DICOM", _dicom(frame, uid.ExplicitVRLittleEndian), "pydicom", _pydicom)
    yield _reading("a 30-frame RLE DICOM", _dicom(np.stack([frame] * 30), uid.RLELossless), "pydicom", _pydicom)
    slide = io.BytesIO()
    tifffile.imwrite(slide, np.tile(page, (2, 3, 1)), tile=(256, 256), compression="jpeg", description="Aperio")
    yield _reading("a 22-megapixel slide", slide.getvalue(), "tifffile", _tifffile)


def _reading(
    what: str, data: bytes, peer: str, decode: Callable[[bytes], object], target: float | None = None
) -> Ratio:
    return Ratio(f"read {what}", cpu_seconds(partial(_read, data)), peer, cpu_seconds(partial(decode, data)), target)


def _read(data: bytes) -> None:
    contents = read_contents(data)
    for plane in contents.planes:
        plane.pixels()
    if contents.pyramid:
        contents.pyramid.read(0, (0, 0, *contents.pyramid.levels[0][:2]))


def _page(rng: np.random.Generator, shape: tuple[int, int]) -> Pixels:
    """Speckle in the middle of a flat ground, with lines of text."""
    height, width = shape
    grey = np.zeros(shape, np.uint8)
    middle = grey[height // 4 : -height // 4, width // 4 : -width // 4]
    middle[:] = cv2.GaussianBlur(rng.integers(0, 256, middle.shape, np.uint8), (0, 0), 1)
    for top in range(20, height, 40):
        cv2.putText(grey, str(rng.integers(10**12)), (10, top), cv2.FONT_HERSHEY_SIMPLEX, 0.5, 255)
    return np.dstack([grey] * 3)


def _saved(pixels: Pixels, file_format: str, **options: object) -> bytes:
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, file_format, **options)
    return stream.getvalue()


def _dicom(pixels: Pixels, syntax: uid.UID) -> bytes:
    dataset = pydicom.Dataset()
    dataset.SOPClassUID = uid.SecondaryCaptureImageStorage
    dataset.set_pixel_data(pixels, "MONOCHROME2", 8)
    if syntax.is_compressed:
        dataset.compress(syntax)
    stream = io.BytesIO()
    dataset.save_as(stream, enforce_file_format=True)
    return stream.getvalue()


def _pillow(data: bytes) -> object:
    return np.asarray(Image.open(io.BytesIO(data)))


def _pydicom(data: bytes) -> object:
    return pydicom.dcmread(io.BytesIO(data)).pixel_array


def _tifffile(data: bytes) -> object:
    return tifffile.imread(io.BytesIO(data), maxworkers=1)


def _pdfium(data: bytes) -> object:
    return [page.render(scale=PDF_DPI / 72).to_numpy() for page in pypdfium2.PdfDocument(data)]
