"""Reading NumPy's .npy files. Nothing is unpickled."""

import io
import math

import numpy as np
from numpy.lib import format as npy

from phigate.formats.collector import Collector
from phigate.formats.contents import Pixels
from phigate.formats.number_tables import has_room_for_a_word, may_be_picture
from phigate.formats.quiet import malformed
from phigate.formats.text import read_string
from phigate.formats.volumes import add_frames
from phigate.model.payloads import Payload

_PLACE = "metadata"
_HEADER_WITHIN = 2**14
_COLOUR_CHANNELS = {3, 4}
# Smaller whole numbers are counts and sizes, and would match a short identifier by chance.
_SMALLEST_ID = 100_000


def read_npy(found: Collector, payload: Payload) -> None:
    stream = io.BytesIO(payload[:_HEADER_WITHIN])
    read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
    shape, is_column_major, dtype = read_header(stream)
    start, count = stream.tell(), math.prod(shape)
    # The header is Python, which has room for comments.
    found.blob(_PLACE, payload[:start] if b"#" in payload[10:start] else b"")
    end = start + count * dtype.itemsize
    if dtype.hasobject or end > len(payload):
        found.blob("raw_bytes", payload)
        raise malformed("raw_bytes", "the array holds pickled objects" if dtype.hasobject else "the array is cut short")
    found.slack("trailing_bytes", payload[end:], "data after the end of the array")
    if end > start:
        array = np.frombuffer(payload, dtype, count, start).reshape(shape, order="F" if is_column_major else "C")
        _read_array(found, array, payload)


def _read_array(found: Collector, array: Pixels, payload: Payload) -> None:
    if array.dtype.names:
        found.blob(_PLACE, array.tobytes())  # with any gaps between the fields
        for name in array.dtype.names:
            found.text(_PLACE, name)
            _read_array(found, array[name], payload)
    elif array.dtype.kind in "USM":
        values = np.char.decode(array, "latin-1") if array.dtype.kind == "S" else array.astype(str)
        read_string(found, _PLACE, "\n".join(values.ravel().tolist()))
        found.blob(_PLACE, array.tobytes() if array.dtype.kind == "S" else b"")
    elif array.dtype.kind not in "biufc":
        found.unexplained(_PLACE, array.tobytes(), "an array of neither numbers nor text")
    elif (frames := _as_frames(array.squeeze())) is not None:
        add_frames(found, "pixels", frames, payload)
    else:
        _read_table(found, np.atleast_2d(array.squeeze()))


def _as_frames(array: Pixels) -> Pixels | None:
    """As ... × rows × columns × channels, or None if it is too narrow to be a picture."""
    if array.ndim < 2:
        return None
    if array.ndim > 2 and array.shape[-1] in _COLOUR_CHANNELS:
        frames = array
    elif array.ndim > 2 and _has_slices_last(*array.shape[-3:]):
        frames = np.moveaxis(array, -1, -3)[..., None]
    else:
        frames = array[..., None]
    return frames if has_room_for_a_word(frames.shape[-3:-1]) else None


def _has_slices_last(first: int, second: int, third: int) -> bool:
    return first == second != third or 2 * third <= min(first, second)


def _read_table(found: Collector, table: Pixels) -> None:
    """Labels, boxes, a matrix, or the bytes of a file."""
    found.blob(_PLACE, table.tobytes())
    values = np.abs(table.reshape(-1, table.shape[-1]).astype(np.complex128))
    whole = values[np.isfinite(values) & (values >= _SMALLEST_ID) & (values == np.rint(values))]
    found.text(_PLACE, "\n".join(f"{number:.0f}" for number in np.unique(whole).tolist()))
    if may_be_picture(values):
        found.unknown(_PLACE, "numbers")
