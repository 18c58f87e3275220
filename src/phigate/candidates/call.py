"""Calling a candidate, so that its faults become a failed case and not the end of the run."""

import dataclasses
import traceback

from phigate.model.errors import VisionGateError
from phigate.model.exchange import VisionCandidate, VisionInput, VisionOutput
from phigate.model.litter import is_litter

_FIELDS = tuple(field.name for field in dataclasses.fields(VisionOutput))


def call_candidate(candidate: VisionCandidate, request: VisionInput, *, show_errors: bool = False) -> VisionOutput:
    """The candidate's output, or one with `failure` set. A traceback may hold PHI, so it is printed only on request."""
    try:
        output = candidate.process(request)
    except KeyboardInterrupt:
        raise
    except BaseException:  # tools written as scripts call sys.exit
        if show_errors:
            traceback.print_exc()
        return VisionOutput(failure="candidate_crashed")
    return _checked(output)


def _checked(output: object) -> VisionOutput:
    """Build the output again, since a subclass or an edited instance may break its rules."""
    if not isinstance(output, VisionOutput):
        return VisionOutput(failure="invalid_output")
    try:
        checked = VisionOutput(**{name: getattr(output, name) for name in _FIELDS})
    except (VisionGateError, AttributeError):
        return VisionOutput(failure="invalid_output")
    # Side files are only searched, so a candidate may pass nothing else off as one.
    if all(file.origin == "litter" and is_litter(file.name, file.payload) for file in checked.side_files):
        return checked
    return dataclasses.replace(checked, failure="invalid_output")
