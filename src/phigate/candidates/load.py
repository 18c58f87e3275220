"""Building the candidate that a spec names. This runs the user's code, so it belongs in a worker."""

import importlib
import inspect
import operator
import sys
import traceback
from pathlib import Path
from typing import Any

from phigate.candidates.command import CommandCandidate
from phigate.candidates.registry import find_registered
from phigate.candidates.spec import DEFAULT_CANDIDATE, CandidateSpec
from phigate.model.errors import Unavailable, VisionGateError
from phigate.model.exchange import VisionCandidate
from phigate.model.provenance import ReleaseProvenance
from phigate.model.record import require
from phigate.model.tiers import DeviceTier


def load_candidate(spec: CandidateSpec, *, threads: int = 1) -> VisionCandidate:
    """Another's exception goes to stderr, which a worker hides, and only its type enters our error."""
    require(spec.models is None or spec.models.exists(), "--models: the folder does not exist")
    try:
        return _checked(_build(spec, threads))
    except VisionGateError:
        raise
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        cause = type(error).__name__
        if isinstance(error, ModuleNotFoundError) and error.name:
            cause = f"it needs the module {error.name}, which is not installed beside phigate"
    raise VisionGateError(f"the candidate could not be loaded ({cause}); --show-output shows why")


def _build(spec: CandidateSpec, threads: int) -> Any:
    if spec.command is not None:
        _refuse_unused(spec, taken={"models"})
        return CommandCandidate(spec.command, timeout_s=spec.timeout_s, models=spec.models, batch=spec.batch)
    name = spec.name or DEFAULT_CANDIDATE
    found = _import_object(name) if ":" in name else find_registered(name, show_errors=True)
    if inspect.isclass(found) or _is_factory(found):
        options = {"models": spec.models, "tier": spec.tier, "webgpu": spec.webgpu, "threads": threads}
        taken = options.keys() & inspect.signature(found).parameters.keys()
        _refuse_unused(spec, taken=taken)
        found = found(**{key: options[key] for key in taken if options[key] is not None})
    else:
        _refuse_unused(spec, taken=set())
    if callable(found) and not hasattr(found, "process"):
        from phigate.candidates.function import from_function

        return from_function(found)
    return found


def _is_factory(found: object) -> bool:
    """A function that takes no image makes a candidate, as a class does."""
    if not inspect.isfunction(found):
        return False
    return inspect.signature(found).parameters.keys() <= {"models", "tier", "webgpu", "threads"}


def _refuse_unused(spec: CandidateSpec, *, taken: set[str]) -> None:
    # Ignoring one would give a report about a model or a device that never ran.
    require("models" in taken or spec.models is None, "this candidate does not take --models; leave it out")
    if (spec.tier != DeviceTier.CPU and "tier" not in taken) or (spec.webgpu and "webgpu" not in taken):
        raise Unavailable("this candidate can't be told which device to use, so it runs only with --tier cpu")


def _import_object(name: str) -> Any:
    module_name, _, attribute = name.rpartition(":")
    folder = Path.cwd()
    if module_name.endswith(".py"):
        path = Path(module_name).expanduser().absolute()
        folder, module_name = path.parent, path.stem
    require(module_name and attribute, "name a candidate as module:object, such as my_tool:redact")
    sys.path.insert(0, str(folder))
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        if not f"{module_name}.".startswith(f"{error.name}."):
            raise
        module = None
    require(module, "the candidate's module was found neither in the current folder nor among installed packages")
    try:
        return operator.attrgetter(attribute)(module)
    except AttributeError:
        pass
    raise VisionGateError("the candidate's module has no object of that name")


def _checked(candidate: Any) -> VisionCandidate:
    require(
        callable(getattr(candidate, "process", None)),
        "the candidate must be a function of an image, or have a method process(request)",
    )
    require(getattr(candidate, "local_only", None) is True, "local_only: a candidate is refused unless this is True")
    require(
        type(getattr(candidate, "provenance", None)) is ReleaseProvenance,
        "provenance: the candidate must have a ReleaseProvenance; ReleaseProvenance.from_files makes one",
    )
    checked: VisionCandidate = candidate
    return checked
