"""Stand-ins for a user's own files."""

from random import Random

import numpy as np
from PIL import Image, ImageDraw

from phigate.corpus.dicom_encodings import store_pixels
from phigate.corpus.dicom_file import encode_dataset, make_dataset

HEADER = "file,text,left,top,width,height\n"
NAME, NAME_BOX = "Odile Marchetti", "6,4,110,20"


def anatomy(width=320, height=240):
    rows, columns = np.mgrid[:height, :width]
    return (60 + 40 * np.sin(rows / 9) * np.cos(columns / 13)).astype(np.uint8)


def named_scan():
    """Anatomy under a banner that shows NAME inside NAME_BOX."""
    image = Image.fromarray(anatomy())
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 0, 320, 28), fill=0)
    draw.text((8, 6), NAME, fill=255, font_size=14)
    return np.array(image)


def dicom_bytes(frames, encoding=None, bits=None, **attributes):
    clip = len(frames) > 1
    dataset = make_dataset(frames if clip else frames[0], None, Random(1), bits_stored=bits, frames=clip)
    del dataset.BurnedInAnnotation
    if encoding:
        store_pixels(dataset, frames, encoding)
    dataset.update(attributes)
    return encode_dataset(dataset)
