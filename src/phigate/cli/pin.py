"""`phigate pin`"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter, validators

from phigate.cli import options, status
from phigate.cli.corpus_options import CorpusOptions, open_corpus
from phigate.cli.options import CandidateOptions
from phigate.model.errors import Unavailable
from phigate.model.tiers import DeviceTier

if TYPE_CHECKING:
    from phigate.candidates.spec import CandidateSpec
    from phigate.edge_health.profile_file import ProfileFile


def pin(
    candidate: options.Candidate = None,
    /,
    *,
    out: Annotated[Path, Parameter(help="The profile to write, such as laptop.toml.")],
    tool: CandidateOptions | None = None,
    corpus: Annotated[Path | None, Parameter(help="A corpus folder. [default: a new one beside the profile]")] = None,
    cases: CorpusOptions = CorpusOptions(),
    policy: options.PolicyFile = None,
    threads: Annotated[
        int | None, Parameter(help="Threads for the candidate. [default: 1]", validator=validators.Number(gte=1))
    ] = None,
    parity: Annotated[
        Literal["pixels", "decisions"] | None,
        Parameter(help="What must match: pixels and decisions, or decisions and verdicts. [default: pixels]"),
    ] = None,
    reference: Annotated[
        Path | None, Parameter(help="A profile from another device or runtime, whose output this one must match.")
    ] = None,
    show_output: options.ShowOutput = False,
) -> int:
    from phigate.edge_health.pinning import PinRequest, pin_profile
    from phigate.edge_health.profile_file import read_profile
    from phigate.openphi_vision.policy import load_policy
    from phigate.views.console import note, progress_bar
    from phigate.views.device_terminal import show_pinned

    carried = read_profile(reference) if reference else None
    request = PinRequest(
        spec=_spec(candidate, tool, carried),
        source=cases.source(corpus or (carried.corpus if carried else None), default_suite="clinical"),
        policy=carried.vision_policy() if carried and not policy else load_policy(policy),
        threads=threads or (carried.threads if carried else 1),
        parity=parity or (carried.parity if carried else "pixels"),
        reference=carried,
        out=out,
    )
    try:
        with progress_bar("Reference run") as progress:
            pinned = pin_profile(request, open_corpus, show_output=show_output, progress=progress)
    except Unavailable as error:
        if request.spec.tier == DeviceTier.CPU:  # a missing tool, and not a missing device
            raise
        note(f"phigate: not run, and nothing was pinned: {error}")
        return status.NOT_RUN
    show_pinned(pinned, out, carried)
    return status.for_verdict(passed=pinned.profile is not None and not pinned.problems, leaked=pinned.leaked)


def _spec(name: str | None, tool: CandidateOptions | None, carried: "ProfileFile | None") -> "CandidateSpec":
    """A carried profile's candidate, unless another is named. Any option of the group sets the tier anew."""
    if carried is None or name or (tool and tool.command):
        return (tool or CandidateOptions()).spec(name)
    if tool is None:
        return carried.candidate_spec()
    return replace(tool, command=carried.command, models=tool.models or carried.models).spec(carried.candidate)
