"""Finding the digests that a token may spell, without writing every digest out in every alphabet."""

import base64
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from string import ascii_lowercase, ascii_uppercase, digits
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# A digest is looked up by this many characters.
START = 6
_HEX = digits + "abcdef"
_BASE32, _BASE64 = ascii_uppercase + "234567", ascii_uppercase + ascii_lowercase + digits + "+/"


class Writing(NamedTuple):
    """One way to spell a digest."""

    alphabet: str
    # Whether the text is the digest's end, reversed.
    backwards: bool = False
    # A decimal number may be made from only so many hex digits.
    hex_digits: int | None = None

    def write(self, digest: bytes) -> str:
        if self.alphabet == digits:
            text = str(int(digest.hex()[: self.hex_digits], 16))
        else:
            text = _ENCODERS[self.alphabet](digest).decode()
        return text[::-1] if self.backwards else text


_ENCODERS: Mapping[str, Callable[[bytes], bytes]] = {
    _HEX: lambda digest: digest.hex().encode(),
    _BASE32: base64.b32encode,
    _BASE64: base64.b64encode,
}
# By the size of the alphabet that a token is in, and whether it is reversed.
WRITINGS: Mapping[tuple[int, bool], Sequence[Writing]] = {
    (16, False): [Writing(_HEX)],
    (16, True): [Writing(_HEX, backwards=True)],
    (10, False): [Writing(digits, hex_digits=count) for count in (8, 12, 16, 32, None)],
    (10, True): [Writing(digits, backwards=True)],
    (32, False): [Writing(_BASE32), Writing(_BASE64)],
}
RARER_DECIMALS = [Writing(digits, hex_digits=count) for count in (7, 9, 10, 11, 13, 14, 15, 20, 24)]


class DigestIndex:
    def __init__(self, digests: Sequence[bytes]) -> None:
        self._digests = digests
        self._by_start = cache(self._index)
        self._all_starts = cache(self._decimal_starts)

    def __len__(self) -> int:
        return len(self._digests)

    def may_start_a_decimal(self, text: str, *, backwards: bool) -> bool:
        """One look-up for all the decimal writings. Every new UID is several such texts."""
        return int(text[START - 1 :: -1] if backwards else text[:START]) in self._all_starts(backwards)

    def starting_like(self, text: str, writing: Writing) -> Iterator[tuple[int, str]]:
        """The position and the spelling of each digest that starts as the text does."""
        starts, distinct = self._by_start(writing)
        if (start := _number(text[:START], writing)) in distinct:
            for position in np.flatnonzero(starts == start).tolist():
                yield position, writing.write(self._digests[position])

    def _decimal_starts(self, backwards: bool) -> set[int]:
        writings = (*WRITINGS[10, backwards], *(() if backwards else RARER_DECIMALS))
        return {start for writing in writings for start in self._starts(writing).tolist()}

    def _index(self, writing: Writing) -> tuple[NDArray[np.int64], set[int]]:
        starts = self._starts(writing)
        return starts, set(starts.tolist())

    def _starts(self, writing: Writing) -> NDArray[np.int64]:
        """The first characters of each digest's spelling, as a number."""
        base = len(writing.alphabet)
        if writing.backwards:
            return np.array([int.from_bytes(digest) % base**START for digest in self._digests], np.int64)
        if base != 10:
            return (self._heads >> np.uint64(64 - START * (base.bit_length() - 1))).astype(np.int64)
        bits = self._bits.clip(max=4 * (writing.hex_digits or 128))
        values = np.floor(np.ldexp(self._heads.astype(np.float64), bits - 64)).clip(min=1)
        return np.asarray(values // 10 ** (np.floor(np.log10(values)) + 1 - START), np.int64)

    @cached_property
    def _bits(self) -> NDArray[np.int64]:
        return 8 * np.fromiter(map(len, self._digests), np.int64)

    @cached_property
    def _heads(self) -> NDArray[np.uint64]:
        return np.frombuffer(b"".join(digest[:8].ljust(8, b"\0") for digest in self._digests), ">u8").astype(np.uint64)


@lru_cache(maxsize=256)
def _number(text: str, writing: Writing) -> int:
    """The text's value in the alphabet, or -1 if it has other characters."""
    number, alphabet = 0, writing.alphabet
    for sign in text[::-1] if writing.backwards else text:
        if sign not in alphabet:
            return -1
        number = number * len(alphabet) + alphabet.index(sign)
    return number
