"""What the screen before OCR misses: python -m benchmarks.audit_screen [--seed N] [CT_FILE ...]

One word of 7 to 24 px is drawn anywhere on a real CT slice, in any typeface. The files join two that pydicom ships.
"""

import argparse
from collections import Counter
from pathlib import Path
from random import Random

import numpy as np
from pydicom.data import get_testdata_file

from phigate.cli.app import use_one_thread
from phigate.corpus.lettering import Pen, letter
from phigate.corpus.people import make_patient
from phigate.corpus.typefaces import FACES
from phigate.formats.read import read_contents
from phigate.text_finder.screen import may_hold_text

_TRIALS = 3000
# Ink that is nearer than this to its ground, in HU, is no more to be seen than the noise.
_LEAST_CONTRAST = 50


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    use_one_thread()
    paths = [*options.files, *map(get_testdata_file, ("CT_small.dcm", "J2K_pixelrep_mismatch.dcm"))]
    slices = [read_contents(Path(path).read_bytes()).planes[0].pixels() for path in paths]
    blank = [pixels for pixels in slices if not may_hold_text(pixels)]
    print(f"Slices that pass the screen with no text: {len(blank)} of {len(slices)}")
    rng, tried, missed = Random(options.seed), Counter[str](), Counter[str]()
    for _ in range(_TRIALS):
        pixels, patient = rng.choice(blank), make_patient(rng, "en", str(rng.randrange(10**6, 10**8)))
        text = rng.choice((patient.name.family, patient.mrn, patient.spell(patient.born)))
        size_px = rng.choice((*range(7, 13), 16, 24))
        mask = letter(text, Pen(rng.choice(sorted(FACES)), size_px, 255)).mask
        mask = mask.T if rng.random() < 0.1 else mask
        if min(np.subtract(pixels.shape[:2], mask.shape)) <= 0:
            continue
        top, left = (rng.randrange(room) for room in np.subtract(pixels.shape[:2], mask.shape))
        marked = pixels.astype(float)
        ground = marked[top : top + mask.shape[0], left : left + mask.shape[1], 0]
        inks = {"white": pixels.max(), "black": pixels.min()} | {f"+{n} HU": ground.mean() + n for n in (200, 100)}
        ink = rng.choice(list(inks))
        if np.median(np.abs(inks[ink] - ground)) >= _LEAST_CONTRAST:
            ground += (inks[ink] - ground) * mask / 255
            tried[ink] += 1
            missed[ink] += not may_hold_text(marked.round().astype(np.int32))
    for ink in sorted(tried):
        print(f"{ink}: missed {missed[ink]} of {tried[ink]}")


if __name__ == "__main__":
    main()
