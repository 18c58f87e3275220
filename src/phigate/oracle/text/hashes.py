"""Unsalted hashes of a name, number or date, which anyone can undo by hashing every candidate."""

import base64
import hashlib
import re
import uuid
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import permutations, takewhile
from typing import NamedTuple

from phigate.oracle.text.passages import Passage, Role, Spot
from phigate.oracle.text.targets import Value

_COMMON = (hashlib.md5, hashlib.sha1, hashlib.sha256, hashlib.sha512)
_RARER = (hashlib.sha224, hashlib.sha384, hashlib.sha3_256, hashlib.blake2b, hashlib.blake2s)
_NAMESPACES = (uuid.NAMESPACE_DNS.bytes, uuid.NAMESPACE_URL.bytes, uuid.NAMESPACE_OID.bytes)
# A name-based UUID differs from its hash only in bits that leave its first dozen digits as they are.
_UUID_BYTES = 16
_SHORTEST = 6
_TOKEN = re.compile(rf"[A-Za-z0-9+/_-]{{{_SHORTEST},}}")
_HEX = re.compile(rf"[0-9a-f]{{{_SHORTEST},}}")
_DIGITS = re.compile(rf"\d{{{_SHORTEST},}}")
_URL_SAFE = str.maketrans("-_", "+/")
# A prefix such as "ID" or "9" may run into the hash.
_MOST_SKIPPED = 4
_MOST_VALUES_JOINED = 6
_RESPELLED_KINDS = {"name", "mrn", "birth_date", "national_id", "accession", "other", "marker"}


class Token(NamedTuple):
    """Text that may begin with a hash. To match the end of one, both are reversed."""

    text: str
    base: int
    backwards: bool = False


def _decimal(size: int | None) -> Callable[[bytes], str]:
    return lambda digest: str(int.from_bytes(digest[:size]))


# How a digest is written, by the size of the alphabet and whether it is reversed.
_WRITINGS: Mapping[tuple[int, bool], Sequence[Callable[[bytes], str]]] = {
    (16, False): [bytes.hex],
    (16, True): [lambda digest: digest.hex()[::-1]],
    (10, False): [_decimal(size) for size in (4, 6, 8, _UUID_BYTES, None)],
    (10, True): [lambda digest: _decimal(None)(digest)[::-1]],
    (32, False): [lambda digest: base64.b64encode(digest).decode(), lambda d: base64.b32encode(d[:15]).decode()],
}


class Hashes:
    def __init__(self, values: Sequence[Value]) -> None:
        self._values = values
        self._written = cache(self._write)

    def find(self, tokens: Mapping[Token, list[Spot]], chance: float) -> Iterator[tuple[Value, Spot]]:
        """Each value whose hash is among the tokens, at a length that chance does not explain."""
        for token, spots in tokens.items():
            for main in (True, False) if token.base == 16 or len(token.text) < 2 * _UUID_BYTES else (True,):
                starts, written = self._written(token.base, token.backwards, main)
                for text, value in written if token.text[:_SHORTEST] in starts else ():
                    length = sum(takewhile(bool, map(str.__eq__, token.text, text)))
                    # A match that ends with its token competes only with the tokens of that length.
                    rivals = [other for other in tokens if length < len(token.text) or len(other.text) == length]
                    if length >= _SHORTEST and len(rivals) * len(written) / token.base**length < chance:
                        yield from ((value, spot) for spot in spots)

    def _write(self, base: int, backwards: bool, main: bool) -> tuple[set[str], list[tuple[str, Value]]]:
        writings = _WRITINGS[base, backwards]
        written = [(write(digest), value) for digest, value in self._digests[main] for write in writings]
        return {text[:_SHORTEST] for text, _ in written}, written

    @cached_property
    def _digests(self) -> dict[bool, list[tuple[bytes, Value]]]:
        """Apart for the main values, of which a shorter match is proof."""
        digests: dict[bool, list[tuple[bytes, Value]]] = {True: [], False: []}
        for value, text in _messages(self._values):
            data = text.encode(errors="replace")
            made = [algorithm(data, usedforsecurity=False).digest() for algorithm in _COMMON]
            if text == value.text and value.is_main:
                made += [algorithm(data, usedforsecurity=False).digest() for algorithm in _RARER]
                made += [algorithm(space + data).digest() for algorithm in _COMMON[:2] for space in _NAMESPACES]
                made.append(zlib.crc32(data).to_bytes(4))
            digests[value.is_main] += ((digest, value) for digest in made)
        return digests


def hash_like_tokens(passages: Iterable[Passage]) -> dict[Token, list[Spot]]:
    tokens = defaultdict(list)
    for passage in passages:
        role = passage.spot.role
        if role in {Role.NUMBER, Role.DATE, Role.TERM} or not passage.decoded:
            continue
        runs = [(run, 10) for run in _DIGITS.findall(passage.folded)]
        if role is not Role.UID:
            runs += [(run, 16) for run in _HEX.findall(passage.folded.replace("-", "")) if not run.isdigit()]
            for word in _TOKEN.findall(passage.text):
                if not (word.isdigit() or word.islower() or word.istitle()):
                    starts = {0, *(found.end() for found in re.finditer("[-_]", word[:12]))}
                    runs += [(word[start:].translate(_URL_SAFE), 32) for start in starts]
        for run, base in runs:
            for skip in range(min(_MOST_SKIPPED, len(run) - _SHORTEST) + 1):
                tokens[Token(run[skip:], base)].append(passage.spot)
            if (base, True) in _WRITINGS:
                tokens[Token(run[::-1], base, backwards=True)].append(passage.spot)
    return tokens


def _messages(values: Sequence[Value]) -> Iterator[tuple[Value, str]]:
    """What a tool may have hashed. A UID's hash is no leak: there are too many UIDs to try them all."""
    hashable = [value for value in values if value.kind not in {"uid", "age"}]
    seen = set()
    for value in hashable:
        texts = {value.text, *(f"{day:{order}}" for day in value.days for order in ("%Y%m%d", "%Y-%m-%d"))}
        if value.is_main and value.kind in _RESPELLED_KINDS:
            texts |= _respellings(value.text)
        yield from ((value, text) for text in sorted(texts - seen | {value.text}) if len(text) > 3)
        seen |= texts
    patient = [value for value in hashable if value.tags & {"00100010", "00100020", "00100030"}]
    for first, second in permutations(patient[:_MOST_VALUES_JOINED], 2):
        yield from ((first, joiner.join((first.text, second.text))) for joiner in ("", "_", "|"))


def _respellings(text: str) -> set[str]:
    family, _, given = re.sub(", *", "^", text.partition("=")[0]).partition("^")
    given = given.replace("^", " ").strip()
    texts = {text, re.sub(r"\W", "", text), re.sub(r"\D", "", text)}
    if given:
        texts |= {f"{given} {family}", f"{family} {given}", f"{family}^{given}", family}
    cased = {change(text) for text in texts for change in (str, str.upper, str.lower)}
    # A shell's echo adds a newline, and DICOM pads to an even length.
    return cased | {text + "\n", text + " " * (len(text) % 2)}
