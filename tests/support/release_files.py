"""Files for the tests of what releases hold beside DICOM."""

import numpy as np
from PIL import Image, ImageDraw
from support.format_files import NAME, picture

PAGE, HIDDEN = picture(0), picture(1)


def lettering():
    image = Image.fromarray(picture(2, (24, 96), top=30))
    ImageDraw.Draw(image).text((4, 4), NAME, fill=255, font_size=14)
    return np.asarray(image)


INK = lettering()
