"""Making a corpus folder, against just encoding its pictures as PNG."""

import io
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path

import imagecodecs
import pydicom

from benchmarks.ratio import Ratio, cpu_seconds
from phigate.corpus.folder import FolderCorpus, write_corpus
from phigate.corpus.generated import GeneratedCorpus
from phigate.formats.png import encode_png

_CASES_PER_TRACK = 10


def measure(seed: int) -> Iterator[Ratio]:
    seeds = count(seed)
    with tempfile.TemporaryDirectory() as scratch:
        for suite in ("clinical", "hard"):
            # Imports are paid for here. Each timed corpus has its own seed, so no cache holds its cases.
            _make(suite, next(seeds), 1, Path(scratch, f"{suite}-first"))
            folder = Path(scratch, suite)
            making = cpu_seconds(partial(_make, suite, next(seeds), _CASES_PER_TRACK, folder), repeats=1)
            yield Ratio(
                f"making a {suite} corpus", making, "encoding its pictures", _encoding_seconds(folder), target=3
            )
        small, large = (
            cpu_seconds(partial(_make, "controls", next(seeds), cases, Path(scratch, str(cases))), repeats=1)
            for cases in (_CASES_PER_TRACK, 10 * _CASES_PER_TRACK)
        )
        yield Ratio("making ten times the control cases", large, "making 70", small, target=12)


def _make(suite: str, seed: int, cases_per_track: int, folder: Path) -> None:
    write_corpus(GeneratedCorpus(suite=suite, seed=seed, cases_per_track=cases_per_track), folder)


def _encoding_seconds(folder: Path) -> float:
    corpus = FolderCorpus(folder)
    assets = (asset for index in range(len(corpus.entries)) for asset in corpus.case(index).request.assets)
    pictures = (
        pydicom.dcmread(io.BytesIO(asset.payload)).pixel_array
        if asset.kind == "dicom"
        else imagecodecs.png_decode(asset.payload)
        for asset in assets
    )
    return sum(cpu_seconds(partial(encode_png, picture), repeats=1) for picture in pictures)
