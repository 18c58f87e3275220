"""Small files of every format, and ways to ask what a reader found in them."""

import io
import zlib

import numpy as np
import pikepdf
import pydicom
import tifffile
from PIL import Image
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.encaps import encapsulate
from pydicom.uid import ExplicitVRLittleEndian, SecondaryCaptureImageStorage

from phigate.formats.png import chunk

NAME = "Quillfeather"
SECRET = NAME.encode()
APERIO = "Aperio Image Library v12.0.0\n"


def picture(seed=0, shape=(24, 32, 3), dtype=np.uint8, top=None):
    return np.random.default_rng(seed).integers(0, top or np.iinfo(dtype).max + 1, shape).astype(dtype)


def pillow(pixels, file_format, **options):
    stream = io.BytesIO()
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(stream, file_format, **options)
    return stream.getvalue()


def with_chunk(png, kind, body):
    return png[:33] + chunk(kind, body) + png[33:]


def with_segment(jpeg, marker, body):
    return jpeg[:2] + bytes([0xFF, marker]) + (len(body) + 2).to_bytes(2) + body + jpeg[2:]


def dataset(pixels=None, syntax=ExplicitVRLittleEndian, photometric="MONOCHROME2", stored=None, **attributes):
    pixels = picture(shape=(24, 32)) if pixels is None else pixels
    data = Dataset()
    data.file_meta = FileMetaDataset()
    data.SOPClassUID, data.SOPInstanceUID, data.Modality = SecondaryCaptureImageStorage, "2.25.1234567", "OT"
    data.set_pixel_data(pixels, photometric, stored or 8 * pixels.itemsize, generate_instance_uid=False)
    data.file_meta.TransferSyntaxUID = syntax
    for keyword, value in attributes.items():
        setattr(data, keyword, value)
    return data


def encapsulated(data, syntax, frames, **options):
    data.file_meta.TransferSyntaxUID = syntax
    data.PixelData = encapsulate(frames, **options)
    data["PixelData"].VR, data["PixelData"].is_undefined_length = "OB", True
    return data


def item(**attributes):
    data = Dataset()
    for keyword, value in attributes.items():
        setattr(data, keyword, value)
    return data


def dicom(data):
    stream = io.BytesIO()
    pydicom.dcmwrite(stream, data, enforce_file_format=True)
    return stream.getvalue()


def tiff(*pages, bigtiff=False, byteorder="<"):
    """Each page is its pixels and tifffile's options."""
    stream = io.BytesIO()
    with tifffile.TiffWriter(stream, bigtiff=bigtiff, byteorder=byteorder) as writer:
        for pixels, options in pages:
            writer.write(pixels, **{"metadata": None, **options})
    return stream.getvalue()


def slide(compression="jpeg", **options):
    tissue = picture(1, (96, 128, 3))
    tiled = {"tile": (32, 32), "compression": compression}
    return tiff(
        (tissue, {**tiled, "description": APERIO + "128x96 (32x32)|AppMag = 20.0|MPP = 0.4990"}),
        (tissue[::4, ::4], {"description": APERIO + "128x96 -> 32x24"}),
        (tissue[::2, ::2], {**tiled, "description": APERIO + "128x96 -> 64x48"}),
        (picture(2, (16, 64, 3)), {"description": APERIO + "macro 64x16", "subfiletype": 9, "compression": "jpeg"}),
        (picture(3, (30, 30, 3)), {"description": APERIO + "label 30x30", "subfiletype": 1, "compression": "lzw"}),
        **options,
    )


def show(text, y=60, mode=0):
    return b"BT /F1 12 Tf %d Tr 10 %d Td (%s) Tj ET\n" % (mode, y, text.encode())


def document(*contents):
    pdf = pikepdf.new()
    font = pdf.make_indirect(
        pikepdf.Dictionary(Type=pikepdf.Name.Font, Subtype=pikepdf.Name.Type1, BaseFont=pikepdf.Name.Helvetica)
    )
    for content in contents or [show("Normal study")]:
        page = pdf.add_blank_page(page_size=(144, 96))
        page.Resources = pikepdf.Dictionary(Font=pikepdf.Dictionary(F1=font), XObject=pikepdf.Dictionary())
        page.Contents = pdf.make_stream(content)
    return pdf


def pdf_image(pdf, pixels, **keys):
    space = pikepdf.Name.DeviceRGB if pixels.ndim == 3 else pikepdf.Name.DeviceGray
    return pdf.make_stream(
        zlib.compress(pixels.astype(pixels.dtype.newbyteorder(">")).tobytes()),
        **{
            "Subtype": pikepdf.Name.Image,
            "Filter": pikepdf.Name.FlateDecode,
            "Width": pixels.shape[1],
            "Height": pixels.shape[0],
            "BitsPerComponent": 8 * pixels.itemsize,
            "ColorSpace": space,
            **keys,
        },
    )


def pdf_bytes(pdf, **options):
    stream = io.BytesIO()
    pdf.save(stream, static_id=True, fix_metadata_version=False, **options)
    return stream.getvalue()


def text_places(contents, value=NAME):
    return {text.place for text in contents.texts if value in text.value}


def blob_places(contents, value=SECRET):
    return {blob.place for blob in contents.blobs if value in blob.data[:]}


def picture_places(contents, pixels):
    return {plane.place for plane in contents.planes if np.array_equal(plane.pixels(), np.atleast_3d(pixels))}


def codes(contents):
    return {problem.code for problem in contents.problems}


def unknown_names(contents):
    assert codes(contents) <= {"unknown_metadata"}
    return {problem.detail for problem in contents.problems}
