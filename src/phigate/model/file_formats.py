"""The formats that a corpus's inputs come in, as `--formats` names them."""

from typing import Literal, get_args

InputFormat = Literal["dicom", "png", "jpeg", "tiff", "pdf", "slide"]
INPUT_FORMATS: tuple[InputFormat, ...] = get_args(InputFormat)
