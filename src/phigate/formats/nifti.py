"""Reading single-file NIfTI-1 and NIfTI-2. nibabel knows the header; this accounts for the bytes."""

import math
import struct
from typing import Any

import numpy as np
from nibabel.nifti1 import Nifti1Header
from nibabel.nifti2 import Nifti2Header
from numpy.lib.recfunctions import structured_to_unstructured

from phigate.formats.collector import Collector
from phigate.formats.contents import Pixels
from phigate.formats.quiet import malformed
from phigate.formats.signatures import container_of
from phigate.formats.text import read_text
from phigate.formats.volumes import add_frames
from phigate.model.payloads import Payload

_PLACE = "metadata"
_TEXT_FIELDS = ("descrip", "aux_file", "intent_name", "db_name", "data_type", "unused_str")
_COMPONENT_AXIS = 4
_EXTENDER_BYTES = 4
_SMALLEST_EXTENSION_BYTES = 16


def read_nifti(found: Collector, payload: Payload) -> None:
    kind: Any = Nifti2Header if payload[4:7] == b"n+2" else Nifti1Header
    header = kind(payload[: kind.sizeof_hdr], check=False)
    for name in _TEXT_FIELDS:
        if name in header:
            found.string(_PLACE, header[name].tobytes())
    after_header = kind.sizeof_hdr + _EXTENDER_BYTES
    start = max(int(header["vox_offset"]), after_header)
    _read_extensions(found, payload[after_header:start], header.endianness)
    dtype, shape = header.get_data_dtype(), (*header.get_data_shape(), 1)
    end = start + math.prod(shape) * dtype.itemsize
    if min(shape) < 1 or not start < end <= len(payload):
        found.blob("raw_bytes", payload)
        raise malformed("pixels", "the NIfTI is cut short, or its header is not valid")
    found.slack("surplus_rows", payload[end:], "data after the last volume")
    # The first index runs fastest, and is the column.
    slices = np.frombuffer(payload, dtype, math.prod(shape), start).reshape(shape[::-1])
    if len(shape) > _COMPONENT_AXIS and shape[_COMPONENT_AXIS] == 3 and dtype == np.uint8:
        slices = np.moveaxis(slices, -1 - _COMPONENT_AXIS, -1)  # ITK writes colours as a vector
    else:
        slices = structured_to_unstructured(slices) if dtype.names else slices[..., None]
    add_frames(found, "pixels", _as_in_dicom(slices, header), payload)


def _read_extensions(found: Collector, data: bytes, order: str) -> None:
    position = 0
    while position + _SMALLEST_EXTENSION_BYTES <= len(data):
        (length,) = struct.unpack_from(f"{order}i", data, position)
        if not _SMALLEST_EXTENSION_BYTES <= length <= len(data) - position:
            break
        body = data[position + 8 : position + length]
        position += length
        inner = Collector("text", found.budget)
        if container_of(body.rstrip(b"\0")) == "text":
            read_text(inner, body.rstrip(b"\0"))
            found.adopt(inner, _PLACE)
        else:
            found.unknown(_PLACE, "NIfTI:extension")
            found.string(_PLACE, body)
    found.slack("unlinked_bytes", data[position:], "data between the NIfTI's header and its voxels")


def _as_in_dicom(slices: Pixels, header: Any) -> Pixels:
    """Mirror the slices so that rows and columns run to the patient's left, back or feet, as a scanner's do.

    NIfTI's axes point the opposite way, and converters differ in whether they flip the voxels or only the matrix.
    With no matrix, rows run upward, as in Analyze.
    """
    directions = header.get_best_affine()[:3, :2].T
    across, down = (-1 if direction[np.abs(direction).argmax()] > 0 else 1 for direction in directions)
    return slices[..., ::down, ::across, :]
