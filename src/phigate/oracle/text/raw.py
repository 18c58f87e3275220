"""Finding literal values of 8 or more bytes in a file's raw bytes, in one quick pass however many there are."""

from collections.abc import Collection, Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from phigate.oracle.text.needles import LONG_NUMBER

# Setting this bit in each byte makes ASCII letters lower case.
_CASE_BITS = np.uint32(0x20202020)
_MIXER = np.uint32(2654435761)
_BUCKET_BITS = 16
# Grey levels around those of the ASCII digits: smooth tissue in this range spells numbers by chance.
_TISSUE_LEVELS = bytes(range(32, 74))
_CONTEXT_BYTES = 6


def literals_in(data: bytes, literals: Collection[bytes]) -> Iterator[bytes]:
    """Those of the lower-case `literals` that the data holds, in either letter case."""
    if likely := _likely(data, literals):
        lowered = data.lower()
        yield from (literal for literal in likely if _stands_out(literal, lowered, data))


def _likely(data: bytes, literals: Collection[bytes]) -> list[bytes]:
    """Wherever a literal lies, one of its first four 4-byte runs is an aligned word of the data."""
    lowest, highest, wanted, runs = _sieve(tuple(literals))
    stored = np.frombuffer(data, np.uint32, len(data) // 4)
    # The words of a CT slice are nearly all too low, or negative, to be text in either case.
    in_range = (stored >= lowest) & (stored <= highest)
    words = (stored[in_range] if np.count_nonzero(in_range) < len(stored) // 16 else stored) | _CASE_BITS
    seen = set(words[wanted.take(_buckets(words))].tolist())
    return [literal for literal, own in zip(literals, runs, strict=True) if not seen.isdisjoint(own)]


@lru_cache(maxsize=8)
def _sieve(literals: tuple[bytes, ...]) -> tuple[int, int, NDArray[np.bool_], list[list[int]]]:
    """The range of the literals' first four runs, the buckets that those fall in, and each literal's own."""
    starts = b"".join(literal[skip : skip + 4] for literal in literals for skip in range(4))
    either_case, runs = np.frombuffer(starts.upper() + starts, np.uint32), np.frombuffer(starts, np.uint32) | _CASE_BITS
    wanted = np.zeros(1 << _BUCKET_BITS, bool)
    wanted[_buckets(runs)] = True
    return int(either_case.min()), int(either_case.max()), wanted, runs.reshape(-1, 4).tolist()


def _buckets(words: NDArray[np.uint32]) -> NDArray[np.uint32]:
    buckets = words * _MIXER
    buckets >>= 32 - _BUCKET_BITS
    return buckets


def _stands_out(literal: bytes, lowered: bytes, data: bytes) -> bool:
    start = lowered.find(literal)
    while start >= 0:
        beside = data[start - 1 : start] + b" " + data[start + len(literal) : start + len(literal) + 1]
        # Inside a longer number, digits are weighed against chance by the search of the decoded text.
        in_a_number = literal.isdigit() and len(literal) < LONG_NUMBER and any(map(bytes.isdigit, beside.split()))
        if not in_a_number and data[max(start - _CONTEXT_BYTES, 0) : start + len(literal) + _CONTEXT_BYTES].translate(
            None, _TISSUE_LEVELS
        ):
            return True
        start = lowered.find(literal, start + 1)
    return False
