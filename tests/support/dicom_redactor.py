"""A redactor for the containers suite's DICOM files. See `container_exports`."""

import io

import imagecodecs
import numpy as np
import pydicom
from pydicom import uid
from pydicom.encaps import encapsulate, generate_frames
from support.container_exports import is_left, mask, scrub

_TEXT_VRS = {"AE", "LO", "LT", "PN", "SH"}


def saved(dataset, **options):
    stream = io.BytesIO()
    dataset.save_as(stream, **options)
    return stream.getvalue()


def redacted_dataset(payload, key, leave=""):
    dataset = pydicom.dcmread(io.BytesIO(payload))
    _redact_pixels(dataset, key, leave)
    _redact_side_pictures(dataset, key, leave)
    secret = {item.text for item in key.identifiers if not is_left(item, leave)}
    for element in (*dataset.file_meta, *dataset.iterall()):
        if element.VR in _TEXT_VRS and element.value:
            element.value = scrub(str(element.value), key, leave)
        elif element.VR in {"UI", "DA"} and str(element.value) in secret:
            element.value = uid.generate_uid(entropy_srcs=[element.value]) if element.VR == "UI" else ""
    if not leave.startswith("private_attribute"):
        dataset.remove_private_tags()
    if leave != "preamble":
        dataset.preamble = bytes(128)
    if leave != "trailing_bytes" and "DataSetTrailingPadding" in dataset:
        dataset.DataSetTrailingPadding = bytes(32)
    return dataset


def redact_dicom(case, leave=""):
    image, key = case.request.assets[0], case.answers[0]
    files = {image.name if leave == "file_name" else "out.dcm": saved(redacted_dataset(image.payload, key, leave))}
    for asset, other in zip(case.request.assets[1:], case.answers[1:], strict=True):
        if leave == other.identifiers[0].place:
            files[asset.name] = asset.payload
    return files


def set_frames(dataset, frames):
    """Store frames uncompressed, as RGB if they have colour."""
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    dataset.add_new("PixelData", "OB" if frames.itemsize == 1 else "OW", frames.tobytes())
    if dataset.SamplesPerPixel == 3:
        dataset.PhotometricInterpretation, dataset.PlanarConfiguration = "RGB", 0
    if "NumberOfFrames" in dataset:
        dataset.NumberOfFrames = len(frames)


def frames_of(dataset, **options):
    pixels = pydicom.pixels.pixel_array(dataset, **options).copy()
    return pixels if "NumberOfFrames" in dataset else pixels[None]


def _redact_pixels(dataset, key, leave):
    frames = frames_of(dataset, correct_unused_bits=leave != "high_bits")
    first_stream = next(generate_frames(dataset.PixelData)) if leave == "jpeg_comment" else None
    for frame, pixels in enumerate(frames):
        mask(pixels, key, "pixels", leave, frame, fill=pixels[0, 0].copy())
    set_frames(dataset, frames)
    if first_stream:
        _recompress_with_comment(dataset, frames, first_stream)


def _recompress_with_comment(dataset, frames, original):
    """As a tool does that hands a stream's comments from its decoder to its encoder."""
    start = 4 + int.from_bytes(original[4:6])
    text = original[start + 4 : start + 2 + int.from_bytes(original[start + 2 : start + 4])].removeprefix(b"\0\1")
    streams = [
        bytes(imagecodecs.jpeg8_encode(frame, lossless=True, bitspersample=dataset.BitsStored)) for frame in frames
    ]
    comment = b"\xff\xfe" + (len(text) + 2).to_bytes(2) + text
    dataset.add_new("PixelData", "OB", encapsulate([stream[:2] + comment + stream[2:] for stream in streams]))
    dataset["PixelData"].is_undefined_length = True
    dataset.file_meta.TransferSyntaxUID = uid.JPEGLosslessSV1


def _redact_side_pictures(dataset, key, leave):
    for icon in dataset.get("IconImageSequence", ()):
        pixels = np.frombuffer(icon.PixelData, np.uint8).reshape(icon.Rows, icon.Columns).copy()
        icon.PixelData = mask(pixels, key, "icon", leave).tobytes()
    if (0x6000, 0x3000) in dataset:
        overlay = mask(dataset.overlay_array(0x6000).copy(), key, "overlay", leave)
        dataset[0x6000, 0x3000].value = np.packbits(overlay, bitorder="little").tobytes()
