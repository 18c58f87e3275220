import sys

import pytest
from support import candidates_on_trial as trial

from phigate.candidates.load import load_candidate
from phigate.candidates.registry import CandidateStatus, list_candidates
from phigate.candidates.spec import CandidateSpec
from phigate.model.errors import Unavailable, VisionGateError

TRIAL = trial.__name__


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


def load(name, **options):
    return load_candidate(CandidateSpec(name=name, **options))


def install_plug_in(folder, distribution, entries):
    (info := folder / f"{distribution}-1.0.dist-info").mkdir()
    (info / "METADATA").write_text(f"Name: {distribution}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[phigate.candidates]\n" + "\n".join(entries))
    sys.path.append(str(folder))


@pytest.mark.parametrize("name", ["Obedient", "instance", "factory"])
def test_a_class_an_instance_or_a_factory(name):
    assert isinstance(load(f"{TRIAL}:{name}"), trial.Obedient)


@pytest.mark.parametrize(("module", "name"), [("nearby_tool", "nearby_tool"), ("sub/far_tool", "sub/far_tool.py")])
def test_a_function_is_found_from_the_current_folder(tmp_path, module, name):
    (tmp_path / "sub").mkdir()
    (tmp_path / f"{module}.py").write_text("def redact(image):\n    return image\n")
    before = load(f"{name}:redact").provenance
    (tmp_path / f"{module}.py").write_text("def redact(image):\n    return image.copy()\n")
    assert load(f"{name}:redact").provenance.model_digest != before.model_digest


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("nonesuch", "choose from .*reference"),
        ("no_such.module:x", "module was found neither"),
        (":x", "module:object"),
        (f"{TRIAL}:nothing", "no object of that name"),
        (f"{TRIAL}:SECRET", "method process"),
        (f"{TRIAL}:Remote", "local_only"),
        (f"{TRIAL}:Anonymous", "provenance"),
        (f"{TRIAL}:Broken", r"\(RuntimeError\); --show-output"),
    ],
)
def test_refusals(name, cause):
    with pytest.raises(VisionGateError, match=cause):
        load(name)


def test_a_missing_dependency_is_named(tmp_path):
    (tmp_path / "needy_tool.py").write_text("import absent_library\n")
    with pytest.raises(VisionGateError, match="needs the module absent_library"):
        load("needy_tool:redact")


def test_an_option_is_never_ignored(tmp_path):
    with pytest.raises(VisionGateError, match="--models"):
        load(f"{TRIAL}:Obedient", models=tmp_path)
    with pytest.raises(Unavailable, match="--tier cpu"):
        load(f"{TRIAL}:Obedient", tier="mlx")
    with pytest.raises(Unavailable, match="--tier cpu"):
        load(None, command="true {input}", tier="browser")


@pytest.mark.parametrize("fields", [{"name": "a", "command": "b"}, {"command": " "}, {"name": ""}, {"timeout_s": 0}])
def test_a_spec_is_checked(fields):
    with pytest.raises(VisionGateError):
        CandidateSpec(**fields)


def test_a_label_holds_no_folder_or_argument():
    specs = [CandidateSpec(), CandidateSpec(name="rose/tool.py:redact"), CandidateSpec(command="tool rose {input}")]
    assert [spec.label for spec in specs] == ["reference", "tool.py:redact", "command"]


def test_plug_ins(tmp_path):
    entries = [f"sound = {TRIAL}:Obedient", f"bare = {TRIAL}:Uninstalled", "rotten = no_such_module:X"]
    install_plug_in(tmp_path, "plug", entries)
    statuses = {status.name: status for status in list_candidates()}
    assert statuses["sound"] == CandidateStatus("sound", available=True)
    assert statuses["bare"] == CandidateStatus("bare", available=False, remedy="pip install something")
    assert [name for name, status in statuses.items() if status.broken] == ["rotten"]
    assert isinstance(load("sound"), trial.Obedient)
    with pytest.raises(Unavailable, match="pip install something"):
        load("bare")
    with pytest.raises(VisionGateError, match="rotten is broken"):
        load("rotten")


def test_a_plug_in_cannot_quietly_replace_another(tmp_path):
    install_plug_in(tmp_path, "usurper", [f"reference = {TRIAL}:Obedient"])
    with pytest.raises(VisionGateError, match="both register"):
        load("reference")
