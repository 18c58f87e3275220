"""Judging ten times the frames, pixels or pages, against judging the small input."""

import io
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import cv2
import numpy as np
import pydicom
from PIL import Image
from pydicom import uid

from benchmarks.ratio import Ratio, cpu_seconds
from phigate.formats.contents import Pixels
from phigate.formats.limits import PDF_DPI
from phigate.formats.png import encode_png
from phigate.model.geometry import region
from phigate.openphi_vision import AssetKey, Identifier, Keep, VisionAsset, VisionCase, VisionInput, VisionOutput
from phigate.oracle.assess import assess

_BOX = (16, 16, 208, 48)
_FRAME = (480, 640)
Encode = Callable[[Sequence[Pixels]], bytes]


def measure(seed: int) -> Iterator[Ratio]:
    judged = partial(_judging_seconds, np.random.default_rng(seed))
    for what, encode, small, large in (
        ("a 14-megapixel PNG", _png, (1, (1000, 1400)), (1, (3162, 4427))),
        ("a 300-frame DICOM", _dicom, (30, _FRAME), (300, _FRAME)),
        ("a 100-page TIFF", partial(_pages, "TIFF"), (10, _FRAME), (100, _FRAME)),
        ("a 50-page PDF", partial(_pages, "PDF"), (5, _FRAME), (50, _FRAME)),
    ):
        for how, keep_ink in (("masked", False), ("dimmed", True)):
            ours, tenth = judged(encode, *large, keep_ink), judged(encode, *small, keep_ink)
            yield Ratio(f"judge {what}, {how}", ours, "a tenth of it", tenth, target=12)


def _judging_seconds(
    rng: np.random.Generator, encode: Encode, count: int, shape: tuple[int, int], keep_ink: bool
) -> float:
    frames = [cv2.GaussianBlur(rng.integers(0, 200, shape, np.uint8), (0, 0), 2) for _ in range(count)]
    for frame in frames:
        frame[:64] = 0
        cv2.putText(frame, "KX48291736", (20, 42), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 255, 2, cv2.LINE_AA)
    key = AssetKey(
        file="scan",
        identifiers=[Identifier(kind="mrn", text="KX48291736", frame=n, box=_BOX) for n in range(count)],
        keep=[Keep(frame=n, box=(100, 100, 400, 400)) for n in range(count)],
    )
    request = VisionInput(assets=[VisionAsset(payload=encode(frames))], track="image")
    case = VisionCase(id="case", request=request, expected_hold=False, answers=[key])
    for frame in frames:
        frame[region(_BOX)] = frame[region(_BOX)] // 4 * keep_ink
    output = VisionOutput(pages=[encode(frames)])
    if any(finding.leaks for finding in assess(case, output).findings) != keep_ink:
        raise RuntimeError("the verdict is wrong")
    return cpu_seconds(partial(assess, case, output), repeats=2)


def _png(frames: Sequence[Pixels]) -> bytes:
    return encode_png(frames[0])


def _dicom(frames: Sequence[Pixels]) -> bytes:
    dataset = pydicom.Dataset()
    dataset.SOPClassUID = uid.MultiFrameGrayscaleByteSecondaryCaptureImageStorage
    dataset.set_pixel_data(np.stack(frames), "MONOCHROME2", 8)
    dataset.save_as(stream := io.BytesIO(), enforce_file_format=True)
    return stream.getvalue()


def _pages(file_format: str, frames: Sequence[Pixels]) -> bytes:
    first, *others = map(Image.fromarray, frames)
    first.save(stream := io.BytesIO(), file_format, save_all=True, append_images=others, resolution=PDF_DPI)
    return stream.getvalue()
