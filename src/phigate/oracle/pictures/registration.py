"""Finding how an export was cropped, padded, resized or turned."""

from phigate.oracle.pictures.alignment import ORIENTATIONS, Alignment
from phigate.oracle.pictures.likeness import likeness, sample_edges
from phigate.oracle.pictures.picture import Picture


def register(source: Picture, export: Picture) -> tuple[float, Alignment] | None:
    edges = sample_edges(export.pixels)
    guesses = [Alignment.between(source.box, export.box, turn) for turn in ORIENTATIONS]
    scored = [
        (likeness(edges, sample_edges(guess.inverse.pull(source.pixels, export.box))), guess) for guess in guesses
    ]
    best = max(scored, key=lambda item: item[0])
    return best if best[0] > 0.4 else None
