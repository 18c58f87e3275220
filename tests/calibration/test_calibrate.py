import pytest

from phigate.calibration import run
from phigate.calibration.sheets import Redactor, every_text
from phigate.corpus.generated import GeneratedCorpus

SMALL = "--tracks", "image", "--cases-per-track", "2", "--jobs", "1"


def test_rates_are_printed_with_intervals(phigate):
    result = phigate("calibrate", *SMALL, "--redactors", "dimmed, in_comment, original_appended, black_box")
    assert result.status == 0
    assert "Leaky cases caught: 6/6" in result.text
    assert "False alarms in honest cases: 0/2, 0% (0%–65.8%)" in result.text
    assert "Identifier kind" in result.text


def test_a_miss_fails_the_command(phigate, monkeypatch):
    monkeypatch.setitem(run.REDACTORS, "dimmed", Redactor(run.HONEST["black_box"].edit, every_text))
    result = phigate("calibrate", *SMALL, "--redactors", "dimmed")
    assert result.status == 3
    assert "missed 2 leaky cases" in result.text
    assert "image-0002, dimmed: missed" in result.text


def test_a_false_alarm_fails_the_command(phigate, monkeypatch):
    monkeypatch.setitem(run.REDACTORS, "black_box", Redactor(run.LEAKY["dimmed"].edit))
    result = phigate("calibrate", *SMALL, "--redactors", "black_box")
    assert result.status == 3
    assert "2 false alarms" in result.text


@pytest.mark.parametrize(
    ("arguments", "message"), [(("--suite", "controls"), "controls suite"), (("--redactors", "none"), "choose from")]
)
def test_wrong_usage_is_refused(phigate, arguments, message):
    result = phigate("calibrate", *arguments)
    assert result.status == 2
    assert message in result.text


def test_hard_cases_are_broken_down_by_condition_and_jobs_do_not_matter():
    corpus = GeneratedCorpus(suite="hard", seed=3, tracks=["image", "dicom_preview"], cases_per_track=1)
    alone, pooled = (run.calibrate(corpus, redactors=["inverted", "noise_fill"], jobs=jobs) for jobs in (1, 2))
    assert alone == pooled
    assert alone.rates("condition")
    assert (alone.missed, alone.false_alarms) == (0, 0)


def test_the_floor_runs_only_when_asked_for():
    assert not run.FLOOR.keys() & set(run.choose_redactors("leaky,honest"))
    corpus = GeneratedCorpus(suite="clinical", seed=3, tracks=["image"], cases_per_track=1)
    assert run.calibrate(corpus, redactors=run.choose_redactors("Floor")).rates("leaky").keys() == run.FLOOR.keys()
