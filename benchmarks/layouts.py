"""Exports that have to be sorted into cases: a flat folder, a batch command's and a gateway's.

Each is set against `score` on the same exports in a folder for each case. The gateway is one made here, on loopback.
"""

import hashlib
import shutil
import tempfile
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from pydicom.filereader import read_file_meta_info

from benchmarks.commands import fill_boxes, phigate, timed
from benchmarks.ratio import Ratio

_AGAINST = "`score` on a folder for each case"


def measure(seed: int) -> Iterator[Ratio]:
    with tempfile.TemporaryDirectory() as scratch:
        seconds = {}
        for size in (2, 20):
            folder = Path(scratch, str(size))
            phigate("corpus", folder / "corpus", "--suite", "clinical", "--cases-per-track", size, "--seed", seed)
            flat, batch = _flat_and_batch(folder, f"{7 * size} masked clinical cases")
            seconds[size] = flat.ours
            yield from (flat, batch)
        yield Ratio("`score`, flat: ten times the cases", seconds[20], "14 cases", seconds[2], target=12)
        if find_spec("pynetdicom"):
            yield _gateway(Path(scratch), seed)


def _flat_and_batch(folder: Path, what: str) -> tuple[Ratio, Ratio]:
    corpus, exports, flat = folder / "corpus", folder / "exports", folder / "flat"
    fill_boxes(corpus, exports)
    flat.mkdir()
    for path in exports.rglob("*.png"):
        shutil.copy(path, flat / f"{hashlib.sha256(bytes(path)).hexdigest()[:12]}.png")
    in_folders = timed("score", corpus, exports, "--out", folder / "in-folders")
    scoring = timed("score", corpus, flat, "--out", folder / "scored")
    tool = f"""sh -c 'cp -R "$0"/. "$2"' {exports} {{input_dir}} {{output_dir}}"""
    running = timed("run", "--batch", tool, "--corpus", corpus, "--out", folder / "batch")
    return (
        Ratio(f"`score`, flat and renamed: {what}", scoring, _AGAINST, in_folders),
        Ratio(f"`run --batch`: {what}", running, _AGAINST, in_folders),
    )


def _gateway(folder: Path, seed: int) -> Ratio:
    """It writes out what it is sent, and its own time is counted too."""
    import pynetdicom

    corpus, collected = folder / "corpus", folder / "collected"
    phigate(
        "corpus", corpus, "--suite", "clinical", "--tracks", "dicom_preview", "--cases-per-track", 40, "--seed", seed
    )
    collected.mkdir()

    def store(event: pynetdicom.evt.Event) -> int:
        (collected / f"{len(list(collected.iterdir()))}.dcm").write_bytes(event.encoded_dataset())
        return 0

    entity = pynetdicom.AE("BENCH")
    entity.maximum_pdu_size = 2**17
    # Only those in use: pynetdicom copies them all for each association.
    for meta in map(read_file_meta_info, corpus.glob("inputs/*/*")):
        entity.add_supported_context(meta.MediaStorageSOPClassUID, meta.TransferSyntaxUID)
    server = entity.start_server(("127.0.0.1", 0), block=False, evt_handlers=[(pynetdicom.evt.EVT_C_STORE, store)])
    try:
        gateway = "--dicom-to", f"BENCH@127.0.0.1:{server.server_address[1]}", "--collect", collected
        running = timed("run", *gateway, "--corpus", corpus, "--out", folder / "gateway")
    finally:
        entity.shutdown()
    in_folders = timed("score", corpus, corpus / "inputs", "--out", folder / "in-folders")
    return Ratio("`run --dicom-to`: 40 unredacted DICOM cases", running, _AGAINST, in_folders)
