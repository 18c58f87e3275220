"""Unsalted hashes of a name, number or date, which anyone can undo by hashing every candidate."""

import hashlib
import re
import uuid
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import cache
from itertools import chain, permutations, takewhile
from typing import NamedTuple

from phigate.oracle.text.decoding import legacy_bytes
from phigate.oracle.text.digests import RARER_DECIMALS, START, WRITINGS, DigestIndex
from phigate.oracle.text.passages import Passage, Role, Spot
from phigate.oracle.text.targets import Value

_COMMON = (hashlib.md5, hashlib.sha1, hashlib.sha256, hashlib.sha512)
_RARER = (hashlib.sha224, hashlib.sha384, hashlib.sha3_256, hashlib.blake2b, hashlib.blake2s)
_NAMESPACES = (uuid.NAMESPACE_DNS.bytes, uuid.NAMESPACE_URL.bytes, uuid.NAMESPACE_OID.bytes)
# A name-based UUID differs from its hash only in bits that leave its first dozen digits as they are.
_UUID_BYTES = 16
_TOKEN = re.compile(rf"[A-Za-z0-9+/_-]{{{START},}}")
_HEX = re.compile(rf"[0-9a-f]{{{START},}}")
_DOTTED = re.compile(r"(?<![\d.])\d++(?:\.\d++){2,}")
_DIGITS = re.compile(rf"\d{{{START},}}")
_LOWER_BASE32 = re.compile(r"(?=.*[g-z])[a-z2-7]{8,}")
_URL_SAFE = str.maketrans("-_", "+/")
# A prefix such as "ID" or "9" may run into the hash.
_MOST_SKIPPED = 4
_MOST_VALUES_JOINED = 6
_MOST_REMEMBERED = 256
_FEWEST_DECIMALS_FOR_MANY = 8
_NAME_AND_ID, _NAMING, _VISIT = {"00100010", "00100020"}, {"name", "mrn"}, {"accession", "date"}
_RESPELLED_KINDS = {"name", "mrn", "birth_date", "national_id", "accession", "other", "marker"}


class HashCandidate(NamedTuple):
    """Text that may begin with a hash. To match the end of one, both are reversed."""

    text: str
    base: int
    backwards: bool = False


class _Tier(Enum):
    """Hashes that are about as likely as one another. The fewer a tier has, the shorter a match is proof."""

    # The usual hashes of the patient's name and ID as they stand.
    PLAIN = auto()
    MAIN = auto()
    OTHER_VALUES = auto()
    # Rare algorithms, encodings and joins, which are not looked for in decimal numbers.
    UNUSUAL = auto()

    __hash__ = object.__hash__


class Hashes:
    def __init__(self, values: Sequence[Value]) -> None:
        # A UID's hash is no leak: there are too many UIDs to try them all.
        self._values = [value for value in values if value.kind not in {"uid", "age"}]
        self._indexed = cache(self._index)
        # The files of a series share their folder's name and the root of their UIDs.
        self._unlike_any: set[HashCandidate] = set()

    def find(self, tokens: Mapping[HashCandidate, list[Spot]], chance: float) -> Iterator[tuple[Value, Spot]]:
        """Each value whose hash is among the tokens, at a length that chance does not explain."""
        in_alphabet = Counter(token[1:] for token in tokens)
        of_length = Counter((token[1:], len(token.text)) for token in tokens)
        for token, spots in tokens.items():
            if token in self._unlike_any:
                continue
            is_like_one = False
            for tier in _tiers(token):
                index, values = self._indexed(tier)
                if token.base == 10 and not index.may_start_a_decimal(token.text, backwards=token.backwards):
                    continue
                writings = WRITINGS[token.base, token.backwards]
                if (token.base, token.backwards, tier) == (10, False, _Tier.PLAIN):
                    writings = [*writings, *RARER_DECIMALS]
                for position, text in chain(*(index.starting_like(token.text, writing) for writing in writings)):
                    is_like_one = True
                    length = sum(takewhile(bool, map(str.__eq__, token.text, text)))
                    # A match that ends with its token competes only with the tokens of that length and alphabet.
                    rivals = in_alphabet[token[1:]] if length < len(token.text) else of_length[token[1:], length]
                    if rivals * len(index) * len(writings) / token.base**length < chance:
                        yield from ((values[position], spot) for spot in spots)
            if not is_like_one and len(self._unlike_any) < _MOST_REMEMBERED:
                self._unlike_any.add(token)

    def _index(self, tier: _Tier) -> tuple[DigestIndex, list[Value]]:
        digests = self._digests(tier)
        return DigestIndex([digest for digest, _ in digests]), [value for _, value in digests]

    def _digests(self, tier: _Tier) -> list[tuple[bytes, Value]]:
        main = [value for value in self._values if value.is_main]
        if tier is _Tier.OTHER_VALUES:
            others = (value for value in self._values if not value.is_main)
            return _hashed((value, text) for value in others for text in _spellings(value))
        if tier is _Tier.MAIN:
            spelled = [(value, text) for value in main for text in _spellings(value)]
            rarer = [(digest, value) for value in main for digest in _rarer_digests(_stored(value.text))]
            return _hashed([*spelled, *_joined(main, 2, ("", "_", "|"))]) + rarer
        # Keys of 0.1.0 and users' labels name no attribute.
        patient = [value for value in main if value.tags & _NAME_AND_ID] or [v for v in main if v.kind in _NAMING]
        if tier is _Tier.PLAIN:
            return _hashed((value, value.text) for value in patient)
        joins = [*_joined(main, 2, ("-", " ", "^", ":")), *_joined(main, 3, ("", "_", "|", "-"))]
        joins += ((value, value.text + other.text) for value in patient for other in main if other.kind in _VISIT)
        return _hashed(joins) + [(digest, value) for value in patient for digest in _unusual_digests(value.text)]


def hash_like_tokens(passages: Iterable[Passage]) -> dict[HashCandidate, list[Spot]]:
    tokens = defaultdict(list)
    for passage in passages:
        role = passage.spot.role
        if role in {Role.NUMBER, Role.DATE} or not passage.decoded:
            continue
        runs = [(run, 10) for run in _DIGITS.findall(passage.folded)]
        if role is not Role.UID:
            runs += [(run, 16) for run in _HEX.findall(_DOTTED.sub("", passage.folded).replace("-", ""))]
            for word in _TOKEN.findall(passage.text):
                if _LOWER_BASE32.fullmatch(word) and not (word.isalpha() and len(word) < 12):
                    runs.append((word.upper(), 32))
                elif not (word.isdigit() or word.islower() or word.istitle() or role is Role.TERM):
                    starts = {0, *(found.end() for found in re.finditer("[-_]", word[:12]))}
                    runs += [(word[start:].translate(_URL_SAFE), 32) for start in starts]
        for run, base in runs:
            for skip in range(min(_MOST_SKIPPED, len(run) - START) + 1):
                tokens[HashCandidate(run[skip:], base)].append(passage.spot)
            if (base, True) in WRITINGS:
                tokens[HashCandidate(run[::-1], base, backwards=True)].append(passage.spot)
    return tokens


def _tiers(token: HashCandidate) -> Iterable[_Tier]:
    """Too few decimal digits prove nothing against a large tier, and each takes time to make."""
    if token.base != 10:
        return _Tier
    if len(token.text) < _FEWEST_DECIMALS_FOR_MANY:
        return [_Tier.PLAIN]
    return [_Tier.PLAIN, _Tier.MAIN, *[_Tier.OTHER_VALUES] * (len(token.text) < 2 * _UUID_BYTES)]


def _stored(text: str, encoding: str = "utf-8") -> bytes:
    return text.encode(encoding, "replace")


def _hashed(messages: Iterable[tuple[Value, str]]) -> list[tuple[bytes, Value]]:
    stored = ((value, _stored(text)) for value, text in messages if len(text) > 3)
    return [(algorithm(data, usedforsecurity=False).digest(), value) for value, data in stored for algorithm in _COMMON]


def _rarer_digests(data: bytes) -> Iterator[bytes]:
    if len(data) > 3:
        yield from (algorithm(data, usedforsecurity=False).digest() for algorithm in _RARER)
        yield from (algorithm(space + data).digest() for algorithm in _COMMON[:2] for space in _NAMESPACES)
        yield zlib.crc32(data).to_bytes(4)


def _unusual_digests(text: str) -> Iterator[bytes]:
    data = _stored(text)
    if len(data) <= 3:
        return
    yield from (hashlib.new(name, data).digest() for name in ("sha3_224", "sha3_384", "sha3_512", "sha512_256"))
    yield from (shake(data).digest(32) for shake in (hashlib.shake_128, hashlib.shake_256))
    # Unlike the others', a short BLAKE2 digest is not the start of the long one.
    for size in (4, 5, 6, 8, 10, 12, 16, 20, 32):
        yield from (blake(data, digest_size=size).digest() for blake in (hashlib.blake2b, hashlib.blake2s))
    yield hashlib.md5(data, usedforsecurity=False).digest()[4:]  # the "16-digit MD5"
    for stored in {_stored(text, "latin-1"), _stored(text, "utf-16-le"), *legacy_bytes(text)} - {data}:
        padded = {stored, stored + b" " * (len(stored) % 2)}
        yield from (algorithm(one, usedforsecurity=False).digest() for algorithm in _COMMON for one in padded)


def _spellings(value: Value) -> list[str]:
    texts = {value.text, *(f"{day:{order}}" for day in value.days for order in ("%Y%m%d", "%Y-%m-%d"))}
    return sorted(texts | _respellings(value.text) if value.is_main and value.kind in _RESPELLED_KINDS else texts)


def _joined(values: Sequence[Value], count: int, joiners: Sequence[str]) -> Iterator[tuple[Value, str]]:
    """The patient's name, ID and birth date, one after another."""
    patient = [value for value in values if value.tags & {*_NAME_AND_ID, "00100030"}]
    for parts in permutations(patient[:_MOST_VALUES_JOINED], count):
        if len({part.kind for part in parts}) == count:
            yield from ((parts[0], joiner.join(part.text for part in parts)) for joiner in joiners)


def _respellings(text: str) -> set[str]:
    family, _, given = re.sub(", *", "^", text.partition("=")[0]).partition("^")
    given = given.replace("^", " ").strip()
    texts = {text, re.sub(r"\W", "", text), re.sub(r"\D", "", text)}
    if given:
        texts |= {f"{given} {family}", f"{family} {given}", f"{family}^{given}", family, given}
        texts |= {f"{family}, {given}", given + family}
    cased = {change(text) for text in texts for change in (str, str.upper, str.lower)}
    # A shell's echo adds a newline, and DICOM pads to an even length.
    return cased | {text + "\n", text + " " * (len(text) % 2)}
