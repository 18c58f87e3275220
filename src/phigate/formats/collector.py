"""What a reader has found so far. Readers add to a `Collector`, which becomes the file's `Contents`."""

import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np

from phigate.formats import limits
from phigate.formats.contents import Blob, Contents, Format, Pixels, Plane, Problem, Pyramid, Text, Unreadable
from phigate.formats.quiet import decode_quietly
from phigate.model.geometry import Box
from phigate.model.payloads import Payload, chunks

if TYPE_CHECKING:
    from phigate.formats.dicom.header import Header

_KEPT_PIXELS = 32_000_000
_CONTROL_BYTES = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_UTF16 = re.compile(rb"((?:\xff\xfe)?(?:[ -\xff]\0){2,}+\0*)|(?:\xfe\xff)?(?:\0[ -\xff]){2,}+\0*")


@dataclass
class Budget:
    """What a file has used of its limits, together with the files inside it."""

    pixels: int = 0
    decoded_bytes: int = 0
    inflated_bytes: int = 0
    nested_files: int = 0

    def spend_decoded(self, byte_count: int, place: str) -> None:
        self.decoded_bytes += byte_count
        limits.require_within(self.decoded_bytes, limits.MAX_DECODED_BYTES, "bytes of decoded pixels", place)

    @property
    def keeps_pixels(self) -> bool:
        """Whether the file is still small enough for its decoded pictures to stay in memory."""
        return self.pixels <= _KEPT_PIXELS

    @property
    def inflatable_bytes(self) -> int:
        return max(limits.MAX_INFLATED_METADATA_BYTES - self.inflated_bytes, 0)

    def spend_inflated(self, byte_count: int, place: str) -> None:
        self.inflated_bytes += byte_count
        limits.require_within(self.inflated_bytes, limits.MAX_INFLATED_METADATA_BYTES, "decompressed bytes", place)


class Collector:
    def __init__(self, file_format: Format, budget: Budget) -> None:
        self.format = file_format
        self.budget = budget
        self.planes: list[Plane] = []
        self.texts: list[Text] = []
        self.blobs: list[Blob] = []
        self.problems: dict[Problem, None] = {}
        # Whole files that the format says it holds, such as a thumbnail or an attachment.
        self.inner_files: list[Blob] = []
        self.properties: dict[str, str] = {}
        self.claims_clean_pixels = False
        self.claims_clean = False
        self.pyramid: Pyramid | None = None
        self.header: Header | None = None
        # The path of the DICOM attribute that is being read. What is found meanwhile is marked with it.
        self.tag: str | None = None
        self._plane_counts: Counter[str] = Counter()

    def contents(self) -> Contents:
        return Contents(
            self.format,
            tuple(self.planes),
            tuple(self.texts),
            tuple(self.blobs),
            tuple(self.problems),
            self.properties,
            self.claims_clean_pixels,
            self.claims_clean,
            self.pyramid,
            self.header,
        )

    @contextmanager
    def attempt(self, place: str, detail: str) -> Iterator[None]:
        """Read one part. If that fails, record why and go on with the rest of the file."""
        try:
            yield
        except Unreadable as error:
            self.problem(error.problem)
        except Exception:
            self.broken(place, detail)

    def problem(self, problem: Problem) -> None:
        self.problems[problem._replace(tag=self.tag) if self.tag else problem] = None

    def broken(self, place: str, detail: str) -> None:
        self.problem(Problem("unreadable_export", place, detail))

    def unknown(self, place: str, name: str) -> None:
        self.problem(Problem("unknown_metadata", place, name))

    def unexplained(self, place: str, data: Payload, detail: str) -> None:
        if len(data):
            self.blob(place, data)
            self.problem(Problem("unexplained_bytes", place, detail))

    def slack(self, place: str, data: Payload, detail: str) -> None:
        """Bytes where the format allows padding: zeros are explained, and nothing else is."""
        if not is_zero(data):
            self.unexplained(place, data, detail)

    def text(self, place: str, value: str, frame: int = 0) -> None:
        if value := value.strip("\0 \t\r\n"):
            self.texts.append(Text(place, value, frame, self.tag))

    def string(self, place: str, raw: bytes) -> None:
        """Text in a field whose writers don't agree on an encoding."""
        if _CONTROL_BYTES.search(raw.rstrip(b"\0")):
            self.blob(place, raw)
            if wide := _UTF16.fullmatch(raw):
                self.text(place, raw.decode("utf-16-le" if wide[1] else "utf-16-be", "replace"))
                return
            # NULs alone may part strings, or hide what follows them from other readers.
            raw = raw.replace(b"\0", b"\n")
            if _CONTROL_BYTES.search(raw) or not is_utf8(raw):
                return
        self.text(place, raw.decode("utf-8" if is_utf8(raw) else "latin-1"))

    def blob(self, place: str, data: Payload) -> None:
        if not is_zero(data):
            self.blobs.append(Blob(place, data, self.tag))

    def inner_file(self, place: str, data: Payload) -> None:
        if len(data):
            self.inner_files.append(Blob(place, data, self.tag))

    def adopt(self, inner: "Collector", place: str, tag: str | None = None) -> None:
        """Take over what a part or an inner file holds, under its hiding place and the attribute that it lies in."""
        tag = tag or self.tag
        self.texts += [replace(text, place=place, tag=tag or text.tag) for text in inner.texts]
        self.blobs += [replace(blob, place=place, tag=tag or blob.tag) for blob in inner.blobs]
        self.inner_files += [replace(file, place=place, tag=tag or file.tag) for file in inner.inner_files]
        for problem in inner.problems:
            # Inside a file, one of no known format is metadata that a policy may allow.
            is_stray = problem.code == "stray_file" and self.format != "unknown"
            moved = problem._replace(place=place, tag=tag or problem.tag)
            self.problem(moved._replace(code="unknown_metadata", detail=place) if is_stray else moved)
        if inner.format == "slide" and inner.pyramid:
            self.problem(Problem("unexplained_bytes", place, "a slide inside another file"))
        for plane in inner.planes:
            self.add_plane(replace(plane, place=place, level=None))

    def inflate(self, place: str, compressed: bytes) -> bytes:
        """Inflate a zlib stream that holds metadata. What follows the stream is unexplained."""
        stream = zlib.decompressobj()
        data = stream.decompress(compressed, self.budget.inflatable_bytes + 1)
        self.budget.spend_inflated(len(data), place)
        if not stream.eof:
            self.broken(place, "compressed data is cut short")
        self.unexplained(place, stream.unused_data, "data after a compressed stream")
        return data

    def plane(self, place: str, pixels: Pixels, value_range: tuple[float, float] | None = None) -> None:
        """Add a decoded picture. Its range is that of its type, unless given."""
        ready = _read_only(pixels)
        size = ready.shape[1], ready.shape[0]
        self._count_pixels(place, size)
        self.add_plane(Plane(place, 0, size, value_range or natural_range(ready), lambda: ready))

    def lazy_plane(
        self,
        place: str,
        size: tuple[int, int],
        value_range: tuple[float, float],
        decode: Callable[[], Pixels],
        *,
        shown: Box | None = None,
        lossy: bool = False,
        level: int | None = None,
    ) -> Plane:
        """Add a picture that is decoded when it is asked for."""
        self._count_pixels(place, size)
        pixels: Callable[[], Pixels] = partial(decode_quietly, lambda: _checked(decode(), size), place)
        if self.budget.keeps_pixels or not self.planes:
            pixels = cache(pixels)
        return self.add_plane(Plane(place, 0, size, value_range, pixels, shown, lossy, level))

    def add_plane(self, plane: Plane) -> Plane:
        """Add a plane as the next of its place."""
        limits.require_within(self._plane_counts[plane.place] + 1, limits.MAX_FRAMES, "frames", plane.place)
        self.planes.append(replace(plane, frame=self._plane_counts[plane.place]))
        self._plane_counts[plane.place] += 1
        return self.planes[-1]

    def _count_pixels(self, place: str, size: tuple[int, int]) -> None:
        limits.require_picture_within(size, place)
        if min(size) < 1:
            raise ValueError("a picture has no pixels")
        self.budget.pixels += size[0] * size[1]
        limits.require_within(self.budget.pixels, limits.MAX_FILE_PIXELS, "pixels in one file", place)


def is_zero(data: Payload) -> bool:
    return all(piece[0] == 0 and piece.count(0) == len(piece) for piece in chunks(data))


def is_utf8(raw: bytes) -> bool:
    return raw.decode(errors="replace").encode() == raw


def natural_range(pixels: Pixels) -> tuple[float, float]:
    """The range of an integer type. Floats have none, so theirs is that of their finite values."""
    if pixels.dtype.kind in "iu":
        return np.iinfo(pixels.dtype).min, np.iinfo(pixels.dtype).max
    finite = pixels[np.isfinite(pixels)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
    return low, high if high > low else low + 1


def _checked(pixels: Pixels, size: tuple[int, int]) -> Pixels:
    if pixels.shape[:2] != size[::-1]:
        raise ValueError("the pixels are not of the declared size")
    return _read_only(pixels)


def _read_only(pixels: Pixels) -> Pixels:
    native = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("="))
    shaped = native.reshape(*native.shape[:2], -1)
    shaped.flags.writeable = False
    return shaped
