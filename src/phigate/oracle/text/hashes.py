"""Unsalted hashes of a name, number or date, which anyone can undo by hashing every candidate."""

import base64
import hashlib
import re
import uuid
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import permutations, takewhile
from typing import NamedTuple

from phigate.oracle.text.passages import Passage, Role, Spot
from phigate.oracle.text.targets import Value

_COMMON = ("md5", "sha1", "sha256")
_RARER = ("sha224", "sha384", "sha512", "sha3_256", "blake2b", "blake2s")
_NAMESPACES = (uuid.NAMESPACE_DNS, uuid.NAMESPACE_URL, uuid.NAMESPACE_OID)
_SHORTEST = 6
_TOKEN = re.compile(rf"[A-Za-z0-9+/_-]{{{_SHORTEST},}}")
_HEX = re.compile(rf"[0-9a-f]{{{_SHORTEST},}}")
_DIGITS = re.compile(rf"\d{{{_SHORTEST},}}")
# A prefix such as "ID" or "9" may run into the hash.
_MOST_SKIPPED = 4
_MOST_VALUES_JOINED = 6


class _Spelled(NamedTuple):
    """A hash as it may be written. To match the end of one, both it and the text are reversed."""

    text: str
    backwards: bool
    algorithm: str


class Hashes:
    def __init__(self, values: Sequence[Value]) -> None:
        self._index: dict[tuple[str, bool], list[tuple[_Spelled, Value]]] = defaultdict(list)
        self._counts = {True: 0, False: 0}
        for value, text in _messages(values):
            for spelled in _spellings(text, value.is_main):
                self._index[spelled.text[:_SHORTEST], spelled.backwards].append((spelled, value))
                self._counts[value.is_main] += 1

    def find(self, tokens: dict[tuple[str, bool, int], list[Spot]], chance: float) -> Iterator[tuple[Value, str, Spot]]:
        """Each value whose hash is among the tokens, at a length that chance does not explain."""
        for (token, backwards, base), spots in tokens.items():
            for spelled, value in self._index.get((token[:_SHORTEST], backwards), ()):
                length = sum(takewhile(bool, map(str.__eq__, token, spelled.text)))
                # A match that ends with its token competes only with the tokens of that length.
                rivals = sum(len(other) == length for other, _, _ in tokens) if length == len(token) else len(tokens)
                if rivals * self._counts[value.is_main] / base**length < chance:
                    yield from ((value, f"an unsalted {spelled.algorithm} hash", spot) for spot in spots)


def hash_like_tokens(passages: Iterable[Passage]) -> dict[tuple[str, bool, int], list[Spot]]:
    """Text that may begin or, reversed, end with a hash, each with the size of its alphabet."""
    tokens = defaultdict(list)
    for passage in passages:
        role = passage.spot.role
        if role in {Role.NUMBER, Role.DATE} or not passage.decoded:
            continue
        runs = [(run, 10) for run in _DIGITS.findall(passage.folded)]
        if role is not Role.UID:
            runs += [(run, 16) for run in _HEX.findall(passage.folded.replace("-", "")) if not run.isdigit()]
            for token in _TOKEN.findall(passage.text):
                if not (token.isdigit() or token.islower()):
                    starts = {0, *(found.end() for found in re.finditer("[-_]", token[:12]))}
                    runs += [(token[start:].translate(_URL_SAFE), 32) for start in starts]
        for run, base in runs:
            for skip in range(min(_MOST_SKIPPED, len(run) - _SHORTEST) + 1):
                tokens[run[skip:], False, base].append(passage.spot)
            tokens[run[::-1], True, base].append(passage.spot)
    return tokens


_URL_SAFE = str.maketrans("-_", "+/")


def _messages(values: Sequence[Value]) -> Iterator[tuple[Value, str]]:
    """What a tool may have hashed. A UID's hash is no leak: there are too many UIDs to try them all."""
    hashable = [value for value in values if value.kind not in {"uid", "age"}]
    for value in hashable:
        texts = {value.text, *(f"{day:{order}}" for day in value.days for order in ("%Y%m%d", "%Y-%m-%d"))}
        if value.is_main:
            family, _, given = re.sub(", *", "^", value.text.partition("=")[0]).partition("^")
            given = given.replace("^", " ").strip()
            texts |= (
                {f"{given} {family}", f"{family} {given}", f"{family}^{given}", family + given, family}
                if given
                else set()
            )
            texts |= {re.sub(r"\W", "", value.text), re.sub(r"\D", "", value.text)}
            texts |= {change(text) for text in texts for change in (str.upper, str.lower)}
            texts |= {value.text + "\n", value.text + " " * (len(value.text) % 2)}
        yield from ((value, text) for text in sorted(texts) if len(text) > 3)
    patient = [value for value in hashable if value.tags & {"00100010", "00100020", "00100030"}]
    for first, second in permutations(patient[:_MOST_VALUES_JOINED], 2):
        yield from ((first, joiner.join((first.text, second.text))) for joiner in ("", "_", "|"))


@lru_cache(maxsize=2048)
def _spellings(text: str, thorough: bool) -> tuple[_Spelled, ...]:
    data = text.encode(errors="replace")
    spelled = []
    for algorithm in _COMMON + _RARER * thorough:
        digest = hashlib.new(algorithm, data, usedforsecurity=False).digest()
        forms = [digest.hex()]
        if thorough and algorithm in _COMMON:
            numbers = {str(int.from_bytes(digest[:size])) for size in (4, 6, 8, 16, len(digest))}
            forms += [*sorted(numbers), base64.b64encode(digest).decode(), base64.b32encode(digest).decode()]
            spelled += [_Spelled(form[::-1], True, algorithm) for form in (forms[0], str(int.from_bytes(digest)))]
        elif algorithm == "sha512":  # pydicom's generate_uid, given the value as its entropy
            forms.append(str(int.from_bytes(digest)))
        spelled += [_Spelled(form, False, algorithm) for form in forms]
    if thorough:
        spelled += [_Spelled(f"{zlib.crc32(data):{style}}", False, "CRC-32") for style in ("08x", "d")]
        for made in (make(space, text) for make in (uuid.uuid3, uuid.uuid5) for space in _NAMESPACES):
            spelled += [_Spelled(form, False, "UUID") for form in (made.hex, str(made.int))]
    return tuple(spelled)
