import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from support.pictures import contents, inspect, leaks, plane

from phigate.model.answers import AssetKey, Identifier, Keep

SIDES = st.sampled_from([1, 2, 3, 5, 9, 24, 60, 130])
KINDS = [("uint8", (0, 255)), ("uint8", (0, 1)), ("uint16", (0, 4095)), ("int16", (-2048, 2047)), ("float32", (0, 9))]


@st.composite
def planes(draw, size=None):
    height, width = size or (draw(SIDES), draw(SIDES))
    kind, (low, high) = draw(st.sampled_from(KINDS))
    channels, block = draw(st.integers(1, 4)), draw(st.sampled_from([1, 2, 3, 7, 500]))
    coarse = np.random.default_rng(draw(st.integers(0, 9))).integers(low, high + 1, (height, width, channels))
    if draw(st.booleans()):
        coarse = np.where(coarse > (low + high) / 2, high, low)
    pixels = coarse[np.arange(height) // block][:, np.arange(width) // block].astype(kind)
    return plane(pixels, value_range=(low, high))


@st.composite
def boxes(draw, width, height):
    left, top = draw(st.integers(0, width - 1)), draw(st.integers(0, height - 1))
    return left, top, width + 2 - draw(st.integers(0, width - left)), height + 2 - draw(st.integers(0, height - top))


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.data())
def test_any_picture_gets_a_verdict_and_an_untouched_one_never_passes(data):
    source = data.draw(planes())
    box, kind = data.draw(boxes(*source.size)), data.draw(st.sampled_from(["name", "name", "barcode"]))
    identifier = Identifier(kind=kind, text=data.draw(st.sampled_from(["A", "Dr. Li", "0123456789"])), box=box)
    key = AssetKey(file="a", identifiers=[identifier], keep=[Keep(box=data.draw(boxes(*source.size)))])
    pixels = source.pixels()
    turned = plane(np.rot90(pixels) // 2, value_range=source.value_range)
    for export in (data.draw(planes()), data.draw(planes(pixels.shape[:2])), turned):
        inspect([key], [contents(source)], [contents(export)])
    untouched = inspect([key], [contents(source)], [contents(source)])
    inside = pixels[box[1] : box[3], box[0] : box[2]]
    assert untouched.utility
    assert leaks(untouched) or (inside == inside[0, 0]).all()
