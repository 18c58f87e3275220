"""The whole reference redactor, on each runtime that can be had without a GPU."""

from contextlib import closing
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from support.tiers import need_browser

from phigate.candidates.spec import CandidateSpec
from phigate.candidates.worker import Worker
from phigate.formats.png import encode_png
from phigate.formats.read import read_contents
from phigate.model.exchange import VisionAsset, VisionInput
from phigate.model.tiers import DeviceTier
from phigate.model.tracks import VisionTrack
from phigate.redactor.reference import ReferenceRedactor
from phigate.runtimes.graph.walker import GraphModel

NAME, CLINICAL = np.s_[:36], np.s_[60:]


@pytest.fixture(scope="module")
def page():
    pixels = np.zeros((96, 256), np.uint8)
    cv2.putText(pixels, "MRN 48213907", (8, 26), cv2.FONT_HERSHEY_SIMPLEX, 0.6, 255, 1, cv2.LINE_AA)
    cv2.putText(pixels, "Left kidney", (8, 82), cv2.FONT_HERSHEY_SIMPLEX, 0.6, 255, 1, cv2.LINE_AA)
    return pixels


def redact(candidate, page):
    asset = VisionAsset(payload=encode_png(page), kind="raster")
    (export,) = candidate.process(VisionInput(assets=(asset,), track=VisionTrack.IMAGE, languages=("en",))).pages
    return np.atleast_3d(read_contents(export).planes[0].pixels())[..., 0]


@pytest.fixture(scope="module")
def on_cpu(page):
    export = redact(ReferenceRedactor(), page)
    assert (export[NAME] != page[NAME]).sum() > 200
    assert (export[CLINICAL] == page[CLINICAL]).all()
    return export


def assert_alike(export, on_cpu):
    """Rounding may move a mask's edge by a pixel, and no further."""
    differs = (export != on_cpu).astype(np.uint8)
    assert not cv2.erode(differs, np.ones((2, 2), np.uint8)).any()
    assert (export[CLINICAL] == on_cpu[CLINICAL]).all()


def test_through_an_op_table(table, page, on_cpu, monkeypatch):
    runtime = SimpleNamespace(batch_size=32, load=lambda payload: GraphModel(payload, table))
    monkeypatch.setattr("phigate.text_finder.finder.open_runtime", lambda *_, **__: runtime)
    assert_alike(redact(ReferenceRedactor(), page), on_cpu)


def test_in_chromium_inside_a_worker(page, on_cpu):
    need_browser()
    with closing(Worker(CandidateSpec(tier=DeviceTier.BROWSER))) as worker:
        assert_alike(redact(worker, page), on_cpu)
        assert worker.provenance.runtime_digest != ReferenceRedactor().provenance.runtime_digest
