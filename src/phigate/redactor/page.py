"""A page as it was read: what `sight` hands to `language`."""

from dataclasses import dataclass, field

from phigate.model.geometry import Box


@dataclass(frozen=True, eq=False)
class Word:
    text: str = field(repr=False)
    box: Box
    # The lowest probability among its characters, or 0 where there is ink that they don't account for.
    confidence: float = 1.0


@dataclass(frozen=True, eq=False)
class Phrase:
    """Words that follow each other on one line, with no wide gap between them."""

    words: tuple[Word, ...]

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @property
    def box(self) -> Box:
        return enclose(*(word.box for word in self.words))


def enclose(*boxes: Box) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)
