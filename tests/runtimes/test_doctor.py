import sys

import pytest
from support.tiers import need_browser

from phigate.candidates.registry import CandidateStatus
from phigate.cli.app import invoke
from phigate.model.tiers import DeviceTier
from phigate.runtimes import availability, hardware


def rows(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_it_lists_what_works_here(capsys):
    need_browser()
    assert invoke(["doctor", "--install", "browser"]) == 0
    shown = rows(capsys.readouterr().out)
    for start in ("reference yes", "cpu yes onnxruntime", "browser yes onnxruntime-web", "process memory yes"):
        assert any(row.startswith(start) for row in shown)
    for name in (*DeviceTier, "browser --webgpu", "network isolation"):
        assert any(row.startswith((f"{name} yes ", f"{name} no ")) for row in shown)


def test_it_loads_no_gpu_library_where_there_is_no_gpu(monkeypatch):
    monkeypatch.setattr(hardware, "has_nvidia_driver", lambda: False)
    monkeypatch.setattr(hardware, "_LINUX_GPU_DEVICES", ())
    monkeypatch.setattr(sys, "platform", "linux")
    opened = []
    monkeypatch.setattr(availability, "describe_tier", lambda tier, **_: opened.append(tier) or "")
    works = {status.name: status.works for status in availability.list_tiers()}
    assert opened == [DeviceTier.CPU, DeviceTier.CORE_ML]
    assert not any(works[name] for name in ("mlx", "optional_accelerator", "browser --webgpu"))


@pytest.fixture
def no_extras(monkeypatch):
    for module in ("playwright", "playwright.sync_api", "torch", "mlx", "mlx.core", "pynvml"):
        monkeypatch.setitem(sys.modules, module, None)


def test_missing_extras_are_no_error_and_name_their_install(no_extras, capsys):
    assert invoke(["doctor"]) == 0
    shown = capsys.readouterr().out
    assert all(f"pip install '.[{extra}]'" in shown for extra in ("browser", "cuda", "mlx"))


def test_installing_needs_the_extra(no_extras, capsys):
    assert invoke(["doctor", "--install", "browser"]) == 2
    assert "pip install '.[browser]'" in capsys.readouterr().err


def test_a_broken_plug_in_is_an_error_and_its_name_stays_text(no_extras, monkeypatch, capsys):
    broken = CandidateStatus("[red]mine\x1b", available=False, remedy="it is broken", broken=True)
    monkeypatch.setattr("phigate.candidates.registry.list_candidates", lambda: [broken])
    assert invoke(["doctor"]) == 2
    assert "[red]mine? no it is broken" in rows(capsys.readouterr().out)
