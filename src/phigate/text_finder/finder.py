"""The text finder's models, loaded on a runtime, and what can be asked of them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Self

from phigate.formats.contents import Pixels
from phigate.model.geometry import Box
from phigate.model.tiers import DeviceTier
from phigate.runtimes.reader import LineReader
from phigate.runtimes.registry import open_runtime
from phigate.runtimes.weights import find_weights
from phigate.text_finder.detector import Detector
from phigate.text_finder.reading import Plausible, StripReader
from phigate.text_finder.results import Scan, TextLine
from phigate.text_finder.scanner import locate_lines, scan_pictures
from phigate.text_finder.unlifted import read_unlifted, small_lines


class TextFinder:
    """Pictures are rows × columns × channels, as `Plane.pixels()` gives them: any depth, grey or colour."""

    def __init__(
        self,
        *,
        models: str | Path | None = None,
        tier: DeviceTier = DeviceTier.CPU,
        webgpu: bool = False,
        threads: int = 1,
    ) -> None:
        self.weights = find_weights(models)
        self.runtime = open_runtime(tier, threads=threads, webgpu=webgpu)
        try:
            self._detector = Detector(self.runtime, self.weights)
            self._reader = LineReader(self.runtime, self.weights)
        except BaseException:
            self.close()
            raise

    @classmethod
    @cache
    def default(cls) -> Self:
        """The bundled models on one CPU thread, loaded once."""
        return cls()

    def close(self) -> None:
        self.runtime.close()

    def scan(self, pixels: Pixels) -> Scan:
        return next(self.scan_all([pixels]))

    def scan_all(self, pictures: Iterable[Pixels], *, plausible: Plausible | None = None) -> Iterator[Scan]:
        """A scan of each picture, in order. What stays the same from one to the next, as in a clip, is scanned once.

        A word that `plausible` refuses is read a second time, with more care.
        """
        reader = StripReader(self._reader, plausible or (lambda _: True))
        return scan_pictures(pictures, self._detector, reader)

    def locate(self, pixels: Pixels) -> list[Box]:
        """Where lines of text may be. Nothing is read, so this is quicker than a scan and may include some tissue."""
        return locate_lines(pixels, self._detector)

    def locate_small(self, pixels: Pixels, area: Box, scale: float) -> list[Box]:
        """Where level lines of small type may be in a part of the picture, which is enlarged by `scale`."""
        return list(small_lines(pixels, area, scale, self._detector))

    def read_unlifted(self, pixels: Pixels, boxes: Sequence[Box]) -> list[TextLine | None]:
        """The level line in each box, if any, read with its ground. The words' boxes are estimates."""
        return list(read_unlifted(pixels, boxes, self._reader))
