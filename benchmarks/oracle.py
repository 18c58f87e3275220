"""Judging exports, against decoding them and against a per-pixel scan in Python."""

import io
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np
import pydicom
from PIL import Image

from benchmarks.ratio import Ratio, cpu_seconds
from phigate.calibration.honest import HONEST
from phigate.calibration.leaky import LEAKY
from phigate.calibration.run import REDACTORS, export_of
from phigate.calibration.sheets import sheets_of
from phigate.corpus.generated import GeneratedCorpus
from phigate.formats.read import read_contents
from phigate.model.cases import VisionCase
from phigate.model.exchange import VisionOutput
from phigate.oracle.assess import assess

_MOST_TIMES_DECODING = 15
_SHOWN = 3
Exported = Sequence[tuple[VisionCase, VisionOutput]]


def measure(seed: int) -> Iterable[Ratio]:
    for track, count in (("image", 8), ("document", 4), ("dicom_preview", 6)):
        for redactor, what, target in (("black_box", "flat fills", 1.5), ("filled_then_jpeg", "whole page changed", 5)):
            exported = _export("clinical", track, seed, count, redactor)
            judging = cpu_seconds(partial(_judge, exported))
            for floor, decode in (("decoding with Pillow and pydicom", _decode_usually), ("our decoding", _decode)):
                yield Ratio(f"judge {track}, {what}", judging, floor, cpu_seconds(partial(decode, exported)), target)
    yield from _every_redactor(seed)
    for suite, track, count in (("controls", "image", 30), ("clinical", "image", 3)):
        exported = _export(suite, track, seed, count, "black_box")
        scanning = cpu_seconds(partial(_scan, exported), repeats=1)
        yield Ratio(f"judge {suite} pages", cpu_seconds(partial(_judge, exported)), "per-pixel scan", scanning, 0.2)


def _every_redactor(seed: int) -> Iterator[Ratio]:
    """The median and the slowest of the calibration's redactors, on a case of each track."""
    cases = _cases("clinical", seed, 1)
    _judge(_redacted(cases[:1], "redacted_stamp", seed))  # loads the reader
    ratios = []
    for name in LEAKY | HONEST:
        exported = _redacted(cases, name, seed)
        judging, decoding = (cpu_seconds(partial(work, exported), repeats=1) for work in (_judge, _decode_usually))
        ratios.append(Ratio(name, judging, "decoding with Pillow and pydicom", decoding, _MOST_TIMES_DECODING))
    ratios.sort(key=lambda ratio: ratio.value)
    for rank, ratio in (("median", ratios[len(ratios) // 2]), *(("slow", ratio) for ratio in ratios[-_SHOWN:])):
        yield ratio._replace(what=f"judge `{ratio.what}` ({rank} of {len(ratios)} redactors)")


def _cases(suite: str, seed: int, count: int, **options: object) -> list[VisionCase]:
    corpus = GeneratedCorpus.from_json({"suite": suite, "seed": seed, "cases_per_track": count, **options})
    return [corpus.case(index) for index in range(len(corpus.entries))]


def _redacted(cases: Sequence[VisionCase], redactor: str, seed: int) -> Exported:
    rng = np.random.default_rng(seed)
    return [(case, export_of(sheets_of(case), REDACTORS[redactor], rng)) for case in cases]


def _export(suite: str, track: str, seed: int, count: int, redactor: str) -> Exported:
    return _redacted(_cases(suite, seed, count, tracks=[track]), redactor, seed)


def _judge(exported: Exported) -> None:
    for case, output in exported:
        assess(case, output)


def _decode(exported: Exported) -> None:
    """With phigate's own readers, which are faster on its own PNGs."""
    for case, output in exported:
        for payload in (*(asset.payload for asset in case.request.assets), *output.pages):
            for plane in read_contents(payload).planes:
                plane.pixels()


def _decode_usually(exported: Exported) -> None:
    for case, output in exported:
        for page in output.pages:
            np.asarray(Image.open(io.BytesIO(page)))
        for asset in case.request.assets:
            stream = io.BytesIO(asset.payload)
            np.asarray(pydicom.dcmread(stream).pixel_array if asset.kind == "dicom" else Image.open(stream))


def _scan(exported: Exported) -> int:
    """Count the near-white pixels one at a time, which is how a carrier is looked for without NumPy."""
    white = 0
    for _, output in exported:
        for page in output.pages:
            values = iter(Image.open(io.BytesIO(page)).convert("RGB").tobytes())
            white += sum(1 for pixel in zip(values, values, values, strict=True) if min(pixel) > 250)
    return white
