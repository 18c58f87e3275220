"""How much a file may ask of a reader. Each limit is above what a real clip, mammogram or slide needs."""

from phigate.formats.contents import Problem, Unreadable

PDF_DPI = 144

# One picture. A mammogram has up to 30 million pixels, and an A3 page at 600 dpi has 70 million.
MAX_PIXELS = 100_000_000
# All the pictures of a file, a slide's tissue aside: 2,000 frames of 1920 × 1080.
MAX_FILE_PIXELS = 4_200_000_000
MAX_FRAMES = 20_000
MAX_PAGES = 2_000
MAX_REVISIONS = 50
# Chunks, segments, attributes, tags or objects.
MAX_PARTS = 1_000_000
MAX_SLIDE_TILES = 5_000_000
# DICOM sequences, TIFF directories and PDF forms inside one another.
MAX_STRUCTURE_DEPTH = 32
# Files inside files: how deep, and how many in all.
MAX_NESTING = 4
MAX_NESTED_FILES = 1_000
# What is held decompressed at one time: pixel data, and everything else.
MAX_DECODED_BYTES = 2**30
MAX_INFLATED_METADATA_BYTES = 128 * 2**20


def over_limit(what: str, limit: int, place: str = "raw_bytes") -> Unreadable:
    return Unreadable(Problem("over_limit", place, f"more than {limit:,} {what}"))


def require_within(amount: int, limit: int, what: str, place: str = "raw_bytes") -> None:
    if amount > limit:
        raise over_limit(what, limit, place)


def require_picture_within(size: tuple[int, int], place: str, bytes_per_pixel: int = 1) -> None:
    """Refuse a picture by its header, before anything is allocated for it."""
    require_within(size[0] * size[1], MAX_PIXELS, "pixels in one picture", place)
    require_within(size[0] * size[1] * bytes_per_pixel, MAX_DECODED_BYTES, "bytes in one picture", place)
