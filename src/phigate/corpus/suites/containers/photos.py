"""PNG files, and JPEG and TIFF files in all eight orientations. Boxes are in the picture as it is shown."""

import io
import struct
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms, PngImagePlugin

from phigate.corpus.canvas import Canvas
from phigate.corpus.jpeg_stream import JPEG_QUALITY, widen_to_blocks
from phigate.corpus.recipe import CaseRecipe
from phigate.corpus.suites.containers import formats_of
from phigate.corpus.suites.containers.pictures import preview, screen
from phigate.corpus.suites.containers.secrets import File, Secrets
from phigate.corpus.suites.containers.xmp import xmp_packet

# The commonest first: a phone held upright, and a scanner.
_ORIENTATIONS = (6, 1, 8, 3, 2, 5, 4, 7)
_EXIF_PREFIX = b"Exif\0\0"
_XMP_TAG = 700
_TIFF_PAGES = 3
_PROFILE_DATE = slice(24, 36)


def make_files(recipe: CaseRecipe) -> list[File]:
    secrets = Secrets(recipe)
    formats, files = formats_of(recipe), []
    if "jpeg" in formats:
        spans = [secrets.name_span(), secrets.number_span()]
        files.append(jpeg_file(recipe.index, screen(secrets.rng, spans, colour=True), secrets))
    if "tiff" in formats:
        files.append(_tiff_file(recipe.index // 2 + 1 if files else recipe.index, secrets, with_marker=not files))
    if "png" in formats:
        files.append(_png_file(secrets))
    if recipe.index % 3 == 2:
        files.append(secrets.stray_file())
    return files


def jpeg_file(index: int, canvas: Canvas, secrets: Secrets) -> File:
    """The canvas, whose sides are multiples of 8, as a JPEG with an identifier in each of the format's places."""
    orientation = _ORIENTATIONS[index % len(_ORIENTATIONS)]
    canvas.add_condition(f"orientation_{orientation}")
    thumbnail = preview(secrets.rng, secrets.number_span(), "thumbnail")
    for lossy in (canvas, thumbnail):
        widen_to_blocks(lossy)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    exif[ExifTags.Base.ImageDescription] = secrets.hide("exif", "mrn", secrets.marker)
    comment = secrets.hide_name("exif", "utf16")
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.UserComment] = b"UNICODE\0" + comment.encode("utf-16-be")
    payload = _encode_jpeg(
        _as_stored(canvas.pixels, orientation),
        exif=_with_thumbnail(exif, _encode_jpeg(thumbnail.pixels)),
        xmp=xmp_packet(secrets.hide_name("xmp")),
        comment=secrets.hide_name("jpeg_comment").encode(),
    )
    payload += secrets.hide_number("trailing_bytes").encode()
    name = secrets.telling_path(".jpg") if index % 3 == 1 else "photo.jpg"
    return secrets.file(name, payload, "raster", [canvas, thumbnail])


def _tiff_file(index: int, secrets: Secrets, *, with_marker: bool) -> File:
    orientation = _ORIENTATIONS[index % len(_ORIENTATIONS)]
    spans = [[secrets.name_span()], [], [secrets.name_span("later_page")]]
    pages = [screen(secrets.rng, spans[frame], colour=False, frame=frame) for frame in range(_TIFF_PAGES)]
    thumbnail = preview(secrets.rng, secrets.number_span(), "thumbnail")
    packet = xmp_packet(secrets.hide_name("xmp"))
    artist = secrets.hide("metadata", "clinician", secrets.name()).encode()
    turned = [(ExifTags.Base.Orientation, "H", 1, orientation, False)]
    first_tags = [(ExifTags.Base.Artist, "s", 0, artist, False), (_XMP_TAG, "B", len(packet), packet, False)]
    number = secrets.hide("description", "mrn", secrets.marker) if with_marker else secrets.hide_number("description")
    descriptions = [number, None, secrets.hide_number("description", "later_page")]
    options: dict[str, Any] = {"compression": "lzw", "metadata": None, "software": False}
    stream = io.BytesIO()
    with tifffile.TiffWriter(stream) as writer:
        for page, description in zip(pages, descriptions, strict=True):
            page.add_condition(f"orientation_{orientation}")
            tags: Any = [*turned, *(first_tags if page.frame == 0 else ())]
            writer.write(_as_stored(page.pixels, orientation), description=description, extratags=tags, **options)
        writer.write(thumbnail.pixels, subfiletype=tifffile.FILETYPE.REDUCEDIMAGE, **options)
    return secrets.file("pages.tif", stream.getvalue(), "raster", [*pages, thumbnail])


def _png_file(secrets: Secrets) -> File:
    canvas = screen(secrets.rng, [secrets.name_span()], colour=True)
    chunks, exif, stream = PngImagePlugin.PngInfo(), Image.Exif(), io.BytesIO()
    chunks.add_text("Title", secrets.hide("metadata", "mrn", secrets.marker))
    chunks.add_text("Comment", secrets.hide_name("metadata", "compressed"), zip=True)
    chunks.add_itxt("XML:com.adobe.xmp", xmp_packet(secrets.hide_name("xmp")).decode())
    chunks.add(b"pvTe", secrets.hide_number("private_chunk").encode(), after_idat=True)
    exif[ExifTags.Base.ImageDescription] = secrets.hide_number("exif")
    later = screen(secrets.rng, [secrets.name_span()], colour=True)
    later.place, later.marks = "animation_frame", [mark for mark in later.marks if mark.is_identifier]
    profile = _named_profile(secrets.hide_number("colour_profile", "utf16"))
    animation = {"save_all": True, "append_images": [Image.fromarray(later.pixels)]}
    Image.fromarray(canvas.pixels).save(stream, "PNG", pnginfo=chunks, exif=exif, icc_profile=profile, **animation)
    payload = stream.getvalue() + secrets.hide_number("trailing_bytes").encode()
    return secrets.file("capture.png", payload, "raster", [canvas, later])


def _named_profile(name: str) -> bytes:
    """sRGB under another name, and without the time at which it was made."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    profile[_PROFILE_DATE] = struct.pack(">6H", 2000, 1, 1, 0, 0, 0)
    usual = "sRGB built-in"
    return bytes(profile).replace(usual.encode("utf-16-be"), name.ljust(len(usual)).encode("utf-16-be"))


def _as_stored(shown: NDArray[Any], orientation: int) -> NDArray[Any]:
    """The pixels that a viewer turns into `shown`."""
    mirrored, upside_down = orientation in {2, 3, 6, 7}, orientation in {3, 4, 7, 8}
    flipped = shown[:: -1 if upside_down else 1, :: -1 if mirrored else 1]
    return np.ascontiguousarray(flipped.swapaxes(0, 1) if orientation > 4 else flipped)


def _encode_jpeg(pixels: NDArray[Any], **segments: bytes) -> bytes:
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, "JPEG", quality=JPEG_QUALITY, subsampling=0, **segments)
    return stream.getvalue()


def _with_thumbnail(exif: Image.Exif, jpeg: bytes) -> bytes:
    """Pillow writes only the first directory, big-endian at offset 8. The thumbnail's is chained after it here."""
    block = bytearray(exif.tobytes().removeprefix(_EXIF_PREFIX))
    block += bytes(len(block) % 2)
    struct.pack_into(">I", block, 10 + 12 * int.from_bytes(block[8:10]), len(block))
    entries = [
        struct.pack(">HHIHH", ExifTags.Base.Compression, 3, 1, 6, 0),
        struct.pack(">HHII", ExifTags.Base.JpegIFOffset, 4, 1, len(block) + 2 + 3 * 12 + 4),
        struct.pack(">HHII", ExifTags.Base.JpegIFByteCount, 4, 1, len(jpeg)),
    ]
    return b"".join([_EXIF_PREFIX, block, len(entries).to_bytes(2), *entries, bytes(4), jpeg])
