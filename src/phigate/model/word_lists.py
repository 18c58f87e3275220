"""wordfreq's lists of words, read from its documented cBpack files. Importing it takes longer than reading them."""

import gzip
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

import msgpack

from phigate.model.errors import Unavailable


def frequency_bands(language: str, size: Literal["small", "large"]) -> list[list[str]]:
    """The words of band n are each 10 ** (-n / 100) of all text. `small` ends at one in a million."""
    package = find_spec("wordfreq")
    if not (package and package.origin):
        raise Unavailable("the word lists are missing; run `pip install wordfreq`")
    packed = Path(package.origin).with_name("data") / f"{size}_{language}.msgpack.gz"
    bands: list[list[str]] = msgpack.unpackb(gzip.decompress(packed.read_bytes()))[1:]  # after the header
    return bands
