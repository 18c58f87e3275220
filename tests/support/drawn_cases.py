"""Looking at generated cases from the outside."""

import io
from functools import cache

import numpy as np
import pydicom
from PIL import Image

from phigate.corpus.generated import GeneratedCorpus


@cache
def drawn(suite, cases_per_track, track=None, seed=11):
    corpus = GeneratedCorpus(suite=suite, seed=seed, tracks=track and (track,), cases_per_track=cases_per_track)
    return [corpus.case(index) for index in range(len(corpus.entries))]


def header(asset):
    return pydicom.dcmread(io.BytesIO(asset.payload))


def pixels_of(asset):
    return header(asset).pixel_array if asset.kind == "dicom" else np.array(Image.open(io.BytesIO(asset.payload)))


def ink_of(identifier):
    return np.array(Image.open(io.BytesIO(identifier.ink)))


def pages(cases):
    """Each input's pixels, in grey, with its key."""
    for case in cases:
        for asset, key in zip(case.request.assets, case.answers, strict=True):
            pixels = pixels_of(asset)
            yield (np.array(Image.fromarray(pixels).convert("L")) if pixels.ndim == 3 else pixels), key


def burned_in(key):
    return [item for item in key.identifiers if item.box]
