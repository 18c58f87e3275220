"""Each command and library entry point, against the least that any program must do for the same job.

A command's floor is starting Python with the imaging libraries, plus decoding or encoding its files. Decoding is done
by phigate's own readers, which `benchmarks.formats` sets against the usual libraries.
"""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.ratio import Ratio, cpu_seconds
from phigate.candidates.exports import write_exports
from phigate.formats.png import encode_png
from phigate.formats.read import read_contents
from phigate.model.exchange import VisionOutput
from phigate.model.geometry import region
from phigate.model.places import PIXELS
from phigate.openphi_vision import SyntheticVisionControl, load_vision_cases, run_openphi_vision, synthetic_vision_cases
from phigate.openphi_vision.policy import load_policy

_FLOOR = "start-up and "
# Each suite, with its cases for a track.
_CORPORA = (("full", None), ("clinical", 1), ("clinical", 20), ("containers", 6), ("containers", 30), ("controls", 100))


def measure(seed: int) -> Iterator[Ratio]:
    yield Ratio("`--help`", cpu_seconds(partial(phigate, "--help")), "importing cyclopts", _start("cyclopts"))
    start = _start("numpy, cv2, PIL.Image, imagecodecs")
    yield Ratio("`doctor`", timed("doctor"), "start-up", start)
    with tempfile.TemporaryDirectory() as scratch:
        for suite, size in _CORPORA:
            yield from _suite(Path(scratch, f"{suite}-{size}"), suite, size, seed, start)
        yield from _on_controls(Path(scratch, "controls-100"), start)
    yield from _library(seed)


def phigate(*arguments: object) -> None:
    done = subprocess.run([sys.executable, "-m", "phigate", *map(str, arguments)], capture_output=True, text=True)
    if done.returncode not in {0, 1, 3} or done.stderr:
        raise RuntimeError(done.stderr)


def timed(*arguments: object) -> float:
    return cpu_seconds(partial(phigate, *arguments), repeats=1)


def _timed_afresh(out: Path, *arguments: object) -> float:
    """The least of three tries, as its floor is. The command writes the folder `out`."""
    seconds = []
    for _ in range(3):
        shutil.rmtree(out, ignore_errors=True)
        seconds.append(timed(*arguments))
    return min(seconds)


def _start(modules: str) -> float:
    return cpu_seconds(partial(subprocess.run, [sys.executable, "-c", f"import {modules}"], check=True))


def _suite(folder: Path, suite: str, size: int | None, seed: int, start: float) -> Iterator[Ratio]:
    corpus, exports = folder / "corpus", folder / "exports"
    sized = ["--cases-per-track", size] if size else []
    making = _timed_afresh(corpus, "corpus", corpus, "--suite", suite, *sized, "--seed", seed)
    what = f"{suite}, {len(list((corpus / 'inputs').iterdir()))} cases"
    # Copies of the native files, so that each format is judged as an export too.
    encoding = fill_boxes(corpus, exports)
    if suite in {"containers", "full"}:
        shutil.rmtree(exports)
        shutil.copytree(corpus / "inputs", exports)
    yield Ratio(f"`corpus`: {what}", making, _FLOOR + "encoding", start + encoding)
    scoring = _timed_afresh(folder / "run", "score", corpus, exports, "--out", folder / "run")
    decoding, target = _decoding(corpus / "inputs", exports), 3 if suite == "containers" else None
    yield Ratio(f"`score`: {what}", scoring, _FLOOR + "decoding", start + decoding, target)


def _on_controls(folder: Path, start: float) -> Iterator[Ratio]:
    corpus, run = folder / "corpus", folder / "run"
    judging = _decoding(corpus / "inputs", folder / "exports")
    requests = [case.request for case in load_vision_cases(corpus)]
    redacting = cpu_seconds(lambda: list(map(SyntheticVisionControl().process, requests)))
    whole, what = _FLOOR + "the control and decoding", f"controls, {len(requests)} cases"
    yield Ratio(f"`verify`: {what}", timed("verify", run), _FLOOR + "decoding", start + judging)
    yield Ratio(f"`compare`: {what}", timed("compare", run, run), "start-up", start)
    running = timed("run", "control", "--corpus", corpus, "--out", folder / "control")
    yield Ratio(f"`run`: {what}", running, whole, start + redacting + judging)
    pinning = timed("pin", "control", "--corpus", corpus, "--out", folder / "profile.toml")
    yield Ratio(f"`pin`: {what}, twice", pinning, whole, start + 2 * redacting + judging)
    profiling = timed("profile", folder / "profile.toml", "--out", folder / "device")
    yield Ratio(f"`profile`: {what}, four times", profiling, whole, start + 4 * redacting + judging)


def _library(seed: int) -> Iterator[Ratio]:
    control, times = SyntheticVisionControl(), {}
    for size in (3, 30):
        cases = synthetic_vision_cases(cases_per_track=size, seed=seed)
        times[size] = cpu_seconds(partial(run_openphi_vision, control, cases, load_policy(None)))

        def floor(cases: Iterable = cases) -> None:
            for case in cases:
                _decode([*(asset.payload for asset in case.request.assets), *control.process(case.request).pages])

        what = f"`run_openphi_vision`: controls, {len(cases)} cases"
        yield Ratio(what, times[size], "the control and decoding", cpu_seconds(floor))
    yield Ratio("`run_openphi_vision`: ten times the cases", times[30], "21 cases", times[3], target=12)


def fill_boxes(corpus: Path, exports: Path) -> float:
    """Export every page with black boxes, and give the time that encoding took."""
    seconds = 0.0
    for case in load_vision_cases(corpus):
        pages = []
        for asset, key in zip(case.request.assets, case.answers, strict=True):
            for plane in read_contents(asset.payload).planes:
                pixels = plane.pixels().copy()
                for item in key.identifiers:
                    if item.box and (item.place, item.frame) == (plane.place, plane.frame):
                        pixels[region(item.box)] = 0
                if case.white_carrier:
                    pixels[:56] = 0
                if plane.place == PIXELS and pixels.dtype.kind == "u":
                    seconds += cpu_seconds(lambda: pages.append(encode_png(pixels)), repeats=1)  # noqa: B023
        write_exports(exports / case.id, VisionOutput(pages=tuple(pages)))
    return seconds


def _decoding(*folders: Path) -> float:
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    return cpu_seconds(lambda: _decode(path.read_bytes() for path in files))


def _decode(payloads: Iterable) -> None:
    for payload in payloads:
        for plane in read_contents(payload).planes:
            plane.pixels()
