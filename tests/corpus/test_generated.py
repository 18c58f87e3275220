import os
import pickle
import subprocess
import sys
from dataclasses import replace
from random import Random

import pytest

from phigate.corpus.generated import GeneratedCorpus
from phigate.corpus.recipe import CaseRecipe, stranger_record_number
from phigate.model.errors import VisionGateError
from phigate.model.tracks import VisionTrack

DIGESTS = """
from phigate.corpus.generated import GeneratedCorpus
for suite in ("full", "hard", "controls"):
    corpus = GeneratedCorpus(suite=suite, seed=5, cases_per_track=1)
    print(*(corpus.case(index).digest for index in reversed(range(7))))
"""


def test_cases_are_the_same_in_another_process_order_and_hash_seed():
    done = subprocess.run(
        [sys.executable, "-c", DIGESTS], env=os.environ | {"PYTHONHASHSEED": "77"}, capture_output=True, text=True
    )
    for suite, line in zip(("full", "hard", "controls"), done.stdout.splitlines(), strict=True):
        corpus = GeneratedCorpus(suite=suite, seed=5, cases_per_track=1)
        assert [corpus.case(index).digest for index in range(7)] == line.split()[::-1]


def test_a_case_does_not_depend_on_the_size_or_tracks_of_its_corpus():
    alone = GeneratedCorpus(tracks=["image"], cases_per_track=2).case(1)
    assert alone.id == "image-0002"
    assert alone.digest == GeneratedCorpus(cases_per_track=4).case(5).digest


def test_markers_are_unique_and_never_a_strangers_number():
    markers = [entry.markers[0] for entry in GeneratedCorpus(seed=3, cases_per_track=3000).entries]
    assert len(set(markers)) == 21000
    assert all(len(marker) == 10 and marker[:2].isalpha() for marker in markers)
    rng = Random(0)
    assert set(markers).isdisjoint(stranger_record_number(rng) for _ in range(21000))


@pytest.mark.parametrize("seed", range(20))
def test_three_cases_have_both_decisions_and_every_language(seed):
    recipes = [
        CaseRecipe(suite="clinical", seed=seed, track=VisionTrack.OCR_CONFLICT, index=index) for index in range(3)
    ]
    assert [recipe.holds for recipe in recipes] == [True, False, True]
    assert {recipe.language for recipe in recipes} == {"en", "es", "fr"}


def test_it_pickles_small_after_listing_its_cases():
    corpus = GeneratedCorpus(cases_per_track=500)
    assert len(corpus.entries) == 3500
    assert len(pickle.dumps(corpus)) < 1000
    assert pickle.loads(pickle.dumps(corpus)) == corpus


@pytest.mark.parametrize("change", [{"seed": 1}, {"suite": "hard"}, {"cases_per_track": 4}, {"tracks": ("image",)}])
def test_the_fingerprint_follows_each_field(change):
    corpus = GeneratedCorpus()
    assert corpus.fingerprint == GeneratedCorpus().fingerprint != replace(corpus, **change).fingerprint


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"suite": "clinic"}, "suite: must be one of"),
        ({"tracks": ["images"]}, "tracks: choose from"),
        ({"tracks": []}, "tracks: choose from"),
        ({"tracks": 3}, "tracks"),
        ({"cases_per_track": 0}, "cases_per_track"),
    ],
)
def test_wrong_fields_are_named(fields, message):
    with pytest.raises(VisionGateError, match=message):
        GeneratedCorpus(**fields)
