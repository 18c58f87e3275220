"""What the text finder gives back: lines of words, and barcodes."""

from dataclasses import dataclass, field

from phigate.model.geometry import Box


@dataclass(frozen=True, eq=False)
class Word:
    # Empty where there is ink and nothing could be read.
    text: str = field(repr=False)
    box: Box
    # The lowest probability among its characters, or 0 where there is ink that they don't account for.
    confidence: float = 1.0
    # It runs into ground of its own shade, which may hide part of it.
    cut: bool = False
    # For how many pixels unread strokes of its ink go on past each side of its box.
    trails: Box = (0, 0, 0, 0)


@dataclass(frozen=True, eq=False)
class TextLine:
    """Words that follow each other, with no wide gap between them."""

    words: tuple[Word, ...]

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @property
    def box(self) -> Box:
        return enclose(*(word.box for word in self.words))

    @property
    def confidence(self) -> float:
        return min(word.confidence for word in self.words)


@dataclass(frozen=True)
class Barcode:
    box: Box
    # None for one that was found by its shape and does not decode.
    text: str | None = field(default=None, repr=False)


@dataclass
class Scan:
    """All that was found in one picture."""

    lines: list[TextLine] = field(default_factory=list)
    barcodes: list[Barcode] = field(default_factory=list)
    # Of marks that `lines` has too, where a second look read them otherwise.
    other_readings: list[TextLine] = field(default_factory=list)


def enclose(*boxes: Box) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)
