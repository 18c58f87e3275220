"""What the standard says of a tag: whether it is private, and its value representation (VR)."""

from functools import lru_cache

from pydicom.datadict import dictionary_VR

# Rows of PS3.15's Table E.1-1 that are newer than pydicom's dictionary.
_NEWER = {
    "SQ": (*range(0x00081301, 0x00081305), *(0x00100000 + n for n in (0x11, 0x14, 0x15, 0x41, 0x43, 0x44, 0x46))),
    "DT": (0x0040A034, 0x0040A035, 0x0040B034, 0x0040B036),
    "LO": (0x0040B03F, 0x3004007F),
    "LT": (0x00100012, 0x0040B03B),
    "UC": (0x00102162,),
    "UR": (0x00100047, 0x0040E012),
    "UT": (0x00100013, 0x00100016, 0x00100042, 0x00100045),
}
_NEWER_VRS = {tag: vr for vr, tags in _NEWER.items() for tag in tags}


@lru_cache(maxsize=8192)
def standard_vrs(tag: int) -> tuple[str, ...]:
    """The VRs that a standard attribute may have. A private or unknown one has none."""
    if tag >> 16 & 1:
        return ()
    try:
        return tuple(dictionary_VR(tag).split(" or "))
    except KeyError:
        return (_NEWER_VRS[tag],) if tag in _NEWER_VRS else () if tag & 0xFFFF else ("UL",)


@lru_cache(maxsize=8192)
def standard_vr(tag: int) -> str | None:
    """The VR that implicit encoding means: of "OB or OW", the last."""
    return vrs[-1] if (vrs := standard_vrs(tag)) else None


def is_private(tag: int) -> bool:
    return bool(tag >> 16 & 1)
