"""How much a file may ask of a reader. Each limit is above what a real clip, mammogram or slide needs."""

from phigate.formats.problems import Problem, Unreadable

PDF_DPI = 144

# One picture. A mammogram has up to 30 million pixels, and an A3 page at 600 dpi has 70 million.
MAX_PIXELS = 100_000_000
# All the pictures of a file, a TIFF slide's tissue aside. A DICOM slide's finest level has up to 30 billion.
MAX_FILE_PIXELS = 50_000_000_000
MAX_FRAMES = 500_000
MAX_PAGES = 5_000
MAX_REVISIONS = 50
# Chunks, segments, attributes, tags or objects. A DICOM slide may have 20 attributes for each tile.
MAX_PARTS = 10_000_000
MAX_SLIDE_TILES = 5_000_000
# DICOM sequences, TIFF directories and PDF forms inside one another.
MAX_STRUCTURE_DEPTH = 32
# Files inside files: how deep, and how many in all.
MAX_NESTING = 4
MAX_NESTED_FILES = 1_000
# An archive's members, and what they may unpack to: this many bytes, and this many times the archive's size.
MAX_MEMBERS = 1_000_000
MAX_UNPACKED_BYTES, MAX_UNPACKED_RATIO = 4 * 2**30, 100
MAX_TEXT_BYTES = 256 * 2**20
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
