"""What formats store beyond the content: fill bytes, and pixels past a picture's edge in its last tiles or blocks."""

from collections.abc import Callable

import numpy as np

from phigate.formats.arrays import oriented, oriented_box, oriented_size
from phigate.formats.collector import Collector
from phigate.formats.contents import Pixels, Plane

# No glyph fits in fewer pixels.
NARROWEST_PADDING = 4
# In 8-bit levels: the ripple that lossy coding leaves on a flat or repeated edge.
RIPPLE = 10


def is_fill(data: bytes) -> bool:
    """Whether the bytes are all one value, and so say nothing."""
    return data.count(data[:1]) >= len(data)


def is_plain(strip: Pixels, tolerance: float) -> bool:
    """Whether padding is flat or repeats the edge. `strip` is the picture's last row, and then the rows past it."""
    if len(strip) <= NARROWEST_PADDING:
        return True
    padding = strip[1:]
    low, high = (extreme.astype(np.float64) for extreme in (padding.min(axis=0), padding.max(axis=0)))
    is_flat = (high.max(axis=0) - low.min(axis=0)).max() <= tolerance
    return bool(is_flat or np.maximum(high - strip[0], strip[0] - low).max() <= tolerance)


def add_padded(
    found: Collector, visible: Plane, size: tuple[int, int], decode: Callable[[], Pixels], orientation: int = 1
) -> None:
    """Add a whole stored picture, of which viewers show the top left. `size` and `decode` are before turning."""
    shown = oriented_box(oriented_size(visible.size, orientation), size, orientation)
    found.lazy_plane(
        "edge_padding",
        oriented_size(size, orientation),
        visible.value_range,
        lambda: oriented(decode(), orientation),
        shown=shown,
        lossy=visible.lossy,
    )
