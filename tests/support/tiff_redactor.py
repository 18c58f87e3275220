"""Redactors for the containers suite's slides, TIFFs and JPEGs. See `container_exports`."""

import io

import numpy as np
import tifffile
from PIL import ExifTags, Image, ImageOps, ImageSequence
from support.container_exports import mask, scrub

_SIDE_PICTURES = ("label", "macro", "thumbnail")


def stored_tiles(page):
    for offset, length in zip(page.dataoffsets, page.databytecounts, strict=True):
        page.parent.filehandle.seek(offset)
        yield page.parent.filehandle.read(length)


def copy_level(writer, page, description, tiles=None, **changes):
    options = {"shape": page.shape, "dtype": page.dtype, "tile": page.tile, "subfiletype": page.subfiletype}
    options |= {"compression": "jpeg", "photometric": "rgb", "subsampling": (1, 1), "metadata": None}
    options |= {"resolution": page.resolution, "resolutionunit": page.resolutionunit}
    writer.write(iter(tiles or stored_tiles(page)), description=description.encode(), **options | changes)


def redact_slide(case, leave="", *, drop=(), write_level=copy_level):
    """Copies the tissue's tiles as they are stored, and masks the side pictures or drops them."""
    asset, key = case.request.assets[0], case.answers[0]
    stream = io.BytesIO()
    with tifffile.TiffFile(io.BytesIO(asset.payload)) as slide, tifffile.TiffWriter(stream) as writer:
        for page in slide.pages:
            description = scrub(page.description, key, leave)
            place = next((place for place in _SIDE_PICTURES if place in description), None)
            if place is None:
                write_level(writer, page, description)
            elif place not in drop:
                pixels = mask(page.asarray(), key, place, leave)
                writer.write(pixels, description=description.encode(), subfiletype=page.subfiletype, metadata=None)
    return {asset.name if leave == "file_name" else "out.svs": stream.getvalue()}


def edit_slide_in_place(case, *, wipe_unlinked):
    """As tools do that can't afford to copy a slide: overwrite the side pictures and texts, then unlink."""
    payload, key = bytearray(case.request.assets[0].payload), case.answers[0]
    for item in key.identifiers:
        if not item.box:
            payload = payload.replace(item.text.encode(), b"X" * len(item.text.encode()))
    with tifffile.TiffFile(io.BytesIO(payload)) as slide:
        first, thumbnail, level, label, macro = slide.pages
        for page in (thumbnail, label, macro):
            for offset, length in zip(page.dataoffsets, page.databytecounts, strict=True):
                payload[offset : offset + length] = bytes(length)
        for page, following in ((first, level.offset), (level, 0)):
            at = page.offset + 2 + 12 * len(page.tags)
            payload[at : at + 4] = following.to_bytes(4, "little")
        end = macro.dataoffsets[-1] + macro.databytecounts[-1]
    if wipe_unlinked:
        payload[end:] = bytes(len(payload) - end)
    return {"out.svs": bytes(payload)}


def upright_pages(payload):
    with Image.open(io.BytesIO(payload)) as image:
        return [np.array(ImageOps.exif_transpose(page)) for page in ImageSequence.Iterator(image)]


def encoded(pixels, file_format, **options):
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, file_format, **options)
    return stream.getvalue()


def redact_jpeg(case, leave=""):
    asset, key = case.request.assets[0], case.answers[0]
    source = Image.open(io.BytesIO(asset.payload))
    exif = source.getexif()
    exif[ExifTags.Base.Orientation] = 1
    carried = {
        "exif": {"exif": exif.tobytes()},
        "xmp": {"xmp": source.info["xmp"]},
        "jpeg_comment": {"comment": source.info["comment"]},
        "thumbnail": {"exif": _only_thumbnail(source.info["exif"], key)},
    }
    pixels = mask(upright_pages(asset.payload)[0], key, "pixels", leave)
    payload = encoded(pixels, "JPEG", quality=100, subsampling=0, **carried.get(leave, {}))
    if leave == "trailing_bytes":
        payload += asset.payload.rpartition(b"\xff\xd9")[2]
    files = {asset.name if leave == "file_name" else "out.jpg": payload}
    return files | {other.name: other.payload for other in case.request.assets[1:] if leave == "text_file"}


def _only_thumbnail(exif, key):
    """The EXIF block upright and with its texts blanked, all else where it was."""
    for item in key.identifiers:
        for encoding in ("utf-8", "utf-16-be"):
            exif = exif.replace(item.text.encode(encoding), bytes(len(item.text.encode(encoding))))
    orientation = b"\x01\x12\0\x03\0\0\0\x01\0"
    at = exif.index(orientation) + len(orientation)
    return exif[:at] + b"\x01" + exif[at + 1 :]


def redact_tiff(asset, key, leave="", *, order=(0, 1, 2)):
    *pages, thumbnail = upright_pages(asset.payload)
    stream = io.BytesIO()
    with tifffile.TiffFile(io.BytesIO(asset.payload)) as source, tifffile.TiffWriter(stream) as writer:
        for frame in order:
            tags = source.pages[frame].tags
            code = {"metadata": 315, "xmp": 700}.get(leave)
            extra = (
                [(code, tags[code].dtype, tags[code].count, _bytes(tags[code].value), False)] if code in tags else []
            )
            description = source.pages[frame].description if leave == "description" else None
            pixels = mask(pages[frame], key, "pixels", leave, frame)
            writer.write(pixels, description=description or None, extratags=extra, metadata=None)
        writer.write(mask(thumbnail, key, "thumbnail", leave), subfiletype=1, metadata=None)
    return {"out.tif": stream.getvalue()}


def _bytes(value):
    return value.encode() if isinstance(value, str) else value
