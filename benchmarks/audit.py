"""`phigate audit` on CT series with no text: against `dicomqc compare`, and ten times the files against a tenth.

The slices are 512 px, under the 270 attributes of the GE header that pydicom ships. Each command runs in one process at
a time, and its processor time, the least of three tries, is counted with its start.
Put `dicomqc` on the PATH, or it is left out.
"""

import csv
import io
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pydicom
from pydicom.data import get_testdata_file

from benchmarks.ratio import Ratio, cpu_seconds
from phigate.model.payloads import write_payload

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.series import anonymised, ct_dataset, ct_slice, encoded_dataset

_SLICES, _PATIENTS, _TRIES = 100, 30, 3
_OF_THE_PATIENT = "PatientName PatientID PatientBirthDate StudyInstanceUID SeriesInstanceUID FrameOfReferenceUID"


def measure(seed: int) -> Iterator[Ratio]:
    with tempfile.TemporaryDirectory() as scratch:
        small, large = Path(scratch, "small"), Path(scratch, "large")
        write_release(small, seed, _PATIENTS // 10)
        write_release(large, seed, _PATIENTS)
        (few_s, few_mib), (many_s, many_mib) = (min(_audit(one) for _ in range(_TRIES)) for one in (small, large))
        few, many = f"{_SLICES * _PATIENTS // 10:,} slices", f"{_SLICES * _PATIENTS:,} slices"
        yield Ratio(f"audit, {many}", many_s, few, few_s, target=12)
        yield Ratio(f"audit, {many}, peak memory", many_mib, few, few_mib, target=1.25, unit="MiB")
        if peer := shutil.which("dicomqc"):
            for what, ours, folder in ((few, few_s, small), (many, many_s, large)):
                command = [peer, "compare", "originals", "release", "--manifest", "pairs.csv", "--quiet", "-t", "1"]
                theirs = cpu_seconds(lambda: subprocess.run(command, cwd=folder, check=False), repeats=_TRIES)  # noqa: B023
                yield Ratio(f"audit, {what}, pixels included", ours, "dicomqc compare, headers only", theirs, target=1)


def write_release(folder: Path, seed: int, patients: int) -> None:
    scanner = Path(get_testdata_file("CT_small.dcm")).read_bytes()
    pairs = [("source", "candidate")]
    for patient in range(seed, seed + patients):
        data = pydicom.dcmread(io.BytesIO(scanner))
        del data.OtherPatientIDsSequence, data.DataSetTrailingPadding
        data.preamble = bytes(128)
        data.update({"Rows": 512, "Columns": 512})
        for number in range(_SLICES):
            own = ct_dataset(patient, number, np.zeros((1, 1), np.uint16))
            for keyword in (*_OF_THE_PATIENT.split(), "SOPInstanceUID", "InstanceNumber", "ImagePositionPatient"):
                data[keyword] = own[keyword]
            data.PixelData = ct_slice(patient, number, 512).tobytes()
            clean = anonymised(data, StationName="", StudyID="")
            pairs.append((f"{patient}/{number}.dcm", f"{clean.PatientID}/{clean.SOPInstanceUID}.dcm"))
            write_payload(folder / "originals" / pairs[-1][0], encoded_dataset(data))
            write_payload(folder / "release" / pairs[-1][1], encoded_dataset(clean))
    with (folder / "pairs.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows(pairs)


def _audit(folder: Path) -> tuple[float, float]:
    """Its processor time in seconds, and the sum of its processes' peak memory in MiB."""
    shutil.rmtree(folder / "run", ignore_errors=True)
    peaks, watching_s = dict[int, int](), -time.process_time()

    def run() -> None:
        command = [sys.executable, "-m", "phigate", "audit", "originals", "release", "--out", "run", "--jobs", "1"]
        process = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                peaks.update(
                    (one.pid, max(_peak(one), peaks.get(one.pid, 0))) for one in (process, *process.children())
                )
            time.sleep(0.1)

    seconds = cpu_seconds(run, repeats=1) - (watching_s + time.process_time())
    if not json.loads((folder / "run" / "report.json").read_text())["passed"]:
        raise RuntimeError("a clean release did not pass")
    return seconds, sum(peaks.values()) / 2**20


def _peak(process: psutil.Process) -> int:
    """Linux's own high-water mark, where there is one, since sampling misses the reader's short peaks."""
    with suppress(OSError):
        if mark := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
            return int(mark[1]) * 1024
    return process.memory_info().rss
