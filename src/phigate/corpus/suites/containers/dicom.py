"""DICOM files in each encoding, with identifiers in clips' frames, unused bits, streams and the files around them."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydicom import uid
from pydicom.dataset import Dataset

from phigate.corpus.canvas import Canvas
from phigate.corpus.dicom_encodings import LOSSY_SYNTAXES, PixelEncoding, set_palette, store_pixels
from phigate.corpus.dicom_file import encode_dataset, make_dataset
from phigate.corpus.jpeg_stream import add_comment, widen_to_blocks
from phigate.corpus.recipe import CaseRecipe
from phigate.corpus.suites.containers.dicom_header import add_icon, add_overlay, hide_in_header
from phigate.corpus.suites.containers.dicomdir import IMAGE_PATH, make_dicomdir
from phigate.corpus.suites.containers.pictures import SCREEN_SIZE, one_bit, screen
from phigate.corpus.suites.containers.secrets import File, Secrets

_CLIP_FRAMES = 7


class _DicomVariant(NamedTuple):
    encoding: PixelEncoding
    bits: int = 8
    clip: bool = False


# The first three have every hiding place between them, since three cases is the default.
_VARIANTS = (
    _DicomVariant(PixelEncoding(uid.ExplicitVRLittleEndian, "MONOCHROME2"), bits=12),
    _DicomVariant(PixelEncoding(uid.JPEGBaseline8Bit, "YBR_FULL_422"), clip=True),
    _DicomVariant(PixelEncoding(uid.RLELossless, "PALETTE COLOR")),
    _DicomVariant(PixelEncoding(uid.JPEGLSLossless, "MONOCHROME1"), bits=12),
    _DicomVariant(PixelEncoding(uid.JPEG2000Lossless, "YBR_RCT")),
    _DicomVariant(PixelEncoding(uid.ExplicitVRLittleEndian, "RGB", planar=True)),
    _DicomVariant(PixelEncoding(uid.ExplicitVRLittleEndian, "YBR_FULL")),
    _DicomVariant(PixelEncoding(uid.ImplicitVRLittleEndian, "RGB"), clip=True),
    _DicomVariant(PixelEncoding(uid.JPEGLosslessSV1, "MONOCHROME2"), bits=12),
    _DicomVariant(PixelEncoding(uid.RLELossless, "MONOCHROME2"), clip=True),
    _DicomVariant(PixelEncoding(uid.ImplicitVRLittleEndian, "MONOCHROME1"), bits=10),
    _DicomVariant(PixelEncoding(uid.ExplicitVRLittleEndian, "PALETTE COLOR")),
    _DicomVariant(PixelEncoding(uid.JPEG2000Lossless, "MONOCHROME2"), bits=16),
)


def make_files(recipe: CaseRecipe) -> list[File]:
    secrets = Secrets(recipe)
    variant = _VARIANTS[recipe.index % len(_VARIANTS)]
    screens = _draw_frames(variant, secrets)
    dataset, planes = _make_image(variant, screens, secrets)
    hide_in_header(dataset, secrets)
    planes.append(add_icon(dataset, secrets))
    if not variant.clip:  # the multi-frame classes have no overlay module
        planes.append(add_overlay(dataset, secrets))
    drawn = screens + planes
    match recipe.index % 3:
        case 0:
            return [secrets.file("image.dcm", encode_dataset(dataset), "dicom", drawn)]
        case 1:
            return [secrets.file(secrets.telling_path(".dcm"), encode_dataset(dataset), "dicom", drawn)]
        case _:
            image = secrets.file(IMAGE_PATH, encode_dataset(dataset), "dicom", drawn)
            return [image, secrets.file("DICOMDIR", make_dicomdir(dataset, secrets), "other"), secrets.stray_file()]


def _draw_frames(variant: _DicomVariant, secrets: Secrets) -> list[Canvas]:
    spans = {0: [secrets.name_span(*["first_frame"] * variant.clip)]}
    if variant.clip:
        spans[secrets.rng.randrange(2, _CLIP_FRAMES - 2)] = [secrets.number_span("middle_frame")]
        spans[_CLIP_FRAMES - 1] = [secrets.name_span("last_frame")]
    colour = not variant.encoding.photometric.startswith("MONOCHROME")
    frames = range(_CLIP_FRAMES if variant.clip else 1)
    screens = [screen(secrets.rng, spans.get(frame, []), colour=colour, frame=frame) for frame in frames]
    for canvas in screens:
        canvas.add_condition(variant.encoding.photometric.lower().replace(" color", ""))
        if variant.encoding.syntax in LOSSY_SYNTAXES:
            widen_to_blocks(canvas)
    return screens


def _make_image(variant: _DicomVariant, screens: list[Canvas], secrets: Secrets) -> tuple[Dataset, list[Canvas]]:
    encoding = variant.encoding
    frames, palette = _stored_values(np.stack([canvas.pixels for canvas in screens]), variant, secrets)
    pixels = frames if variant.clip else frames[0]
    modality = "US" if variant.bits == 8 else "CR"
    dataset = make_dataset(pixels, None, secrets.rng, modality=modality, bits_stored=variant.bits, frames=variant.clip)
    dataset.PixelSpacing = [f"0.{secrets.rng.randrange(11, 60)}"] * 2
    if palette is not None:
        set_palette(dataset, palette)
    planes = []
    if 8 < variant.bits < 16 and not encoding.syntax.is_encapsulated:
        planes.append(one_bit(SCREEN_SIZE, secrets.name_span(), "high_bits", (16, 48)))
        frames[0] |= planes[0].pixels.astype(np.uint16) << 15
    if encoding.syntax.is_encapsulated and encoding.syntax != uid.RLELossless:
        store_pixels(dataset, frames, encoding, partial(add_comment, text=secrets.hide_name("jpeg_comment")))
    else:
        store_pixels(dataset, frames, encoding)
    return dataset, planes


def _stored_values(shown: NDArray[Any], variant: _DicomVariant, secrets: Secrets) -> tuple[NDArray[Any], Any]:
    """The values that show as these 8-bit frames, and their palette if they are indexes."""
    if variant.encoding.photometric == "PALETTE COLOR":
        return _to_indexes(shown, secrets)
    highest = 2**variant.bits - 1
    frames = shown if variant.bits == 8 else (shown.astype(np.uint32) * highest // 255).astype(np.uint16)
    return highest - frames if variant.encoding.photometric == "MONOCHROME1" else frames, None


def _to_indexes(shown: NDArray[Any], secrets: Secrets) -> tuple[NDArray[Any], NDArray[Any]]:
    """The flow colours take the place of the lightest greys, which no screen uses. Then the order is shuffled."""
    palette = np.repeat(np.arange(256, dtype=np.uint16)[:, None], 3, axis=1)
    indexes = shown[..., 0].copy()
    flow = shown[..., 0] != shown[..., 2]
    colours, which = np.unique(shown[flow], axis=0, return_inverse=True)
    palette[255 - np.arange(len(colours))] = colours
    indexes[flow] = 255 - which
    order = np.array(secrets.rng.sample(range(256), 256), np.uint8)
    return order[indexes], palette[np.argsort(order)] * 257
