import pytest

from phigate.audit import task


@pytest.fixture
def no_eyesight(monkeypatch):
    monkeypatch.setattr(task, "_FEWEST_TRIALS", 0)
