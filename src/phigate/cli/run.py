"""`phigate run`"""

from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from phigate.cli import options
from phigate.cli.corpus_options import CorpusOptions, open_corpus
from phigate.cli.options import CandidateOptions
from phigate.model.errors import VisionGateError, install_hint

if TYPE_CHECKING:
    from phigate.candidates.gateway.address import GatewayAddress
    from phigate.candidates.spec import CandidateSpec


@Parameter(name="*", group="Candidate")
@dataclass(frozen=True, kw_only=True)
class DeploymentOptions:
    batch: Annotated[
        str | None, Parameter(help="A tool to run once on the whole corpus: 'TOOL {input_dir} {output_dir}'.")
    ] = None
    network: Annotated[
        Literal["none", "host"], Parameter(help="host lets the tool reach a service that is already running.")
    ] = "none"
    dicom_to: Annotated[str | None, Parameter(help="A DICOM gateway to send the corpus to: AET@HOST:PORT.")] = None
    dicom_from: Annotated[int | None, Parameter(help="The port on which the gateway's exports come back.")] = None
    collect: Annotated[Path | None, Parameter(help="The folder in which the gateway writes its exports.")] = None

    def choose(self, tool: CandidateOptions, candidate: str | None) -> "CandidateSpec | GatewayAddress":
        from phigate.candidates.gateway.address import GatewayAddress

        if self.dicom_to is None and (self.dicom_from is not None or self.collect):
            raise VisionGateError("--dicom-from and --collect go with --dicom-to")
        if self.dicom_to is None and self.batch is None:
            return replace(tool.spec(candidate), network=self.network)
        if sum(given is not None for given in (candidate, tool.command, self.batch, self.dicom_to)) > 1:
            raise VisionGateError("give only one of a candidate's name, --command, --batch and --dicom-to")
        if self.dicom_to is None:
            return replace(replace(tool, command=self.batch).spec(None), batch=True, network=self.network)
        if tool != CandidateOptions(timeout=tool.timeout):
            raise VisionGateError("--dicom-to: a gateway can't be given --models, --tier or --webgpu")
        return GatewayAddress.parse(self.dicom_to, self.dicom_from, self.collect)


def run(
    candidate: options.Candidate = None,
    /,
    *,
    tool: CandidateOptions = CandidateOptions(),
    deployment: DeploymentOptions = DeploymentOptions(),
    corpus: options.CorpusFolder = None,
    cases: CorpusOptions = CorpusOptions(),
    name: options.Name = None,
    out: options.RunOut = None,
    policy: options.PolicyFile = None,
    jobs: options.Jobs = None,
    resume: options.Resume = False,
    scheduler: options.Scheduler = None,
    show_output: options.ShowOutput = False,
    show_pictures: options.ShowPictures = False,
) -> int:
    from phigate.candidates.batch import BatchTool
    from phigate.candidates.gateway.address import GatewayAddress
    from phigate.candidates.whole_corpus import WholeCorpusTool
    from phigate.cli.judging import judge_and_report
    from phigate.model.folders import require_outside
    from phigate.model.record import require
    from phigate.openphi_vision.policy import load_policy
    from phigate.openphi_vision.runner import Plan

    folder, chosen, rules = options.run_folder(out, resume), deployment.choose(tool, candidate), load_policy(policy)
    require(not (scheduler and (deployment.batch or deployment.dicom_to)), "--scheduler takes no --batch or gateway")
    source = (replace(cases, formats=cases.formats or "dicom") if deployment.dicom_to else cases).source(corpus)
    if resume and folder.started and (cases.seed or "").lower() == "random":
        source = replace(source, seed=folder.manifest().corpus.seed)
    opened = open_corpus(source)
    origin: CandidateSpec | WholeCorpusTool
    if isinstance(chosen, GatewayAddress):
        require(source.formats == ("dicom",), "--dicom-to sends only DICOM; leave out --formats")
        require_outside(folder.path, filter(None, [chosen.collect]), role="the run folder")
        chosen.require_allowed(synthetic=opened.synthetic)
        require(find_spec("pynetdicom"), f"--dicom-to needs pynetdicom; {install_hint('gateway')}")
        from phigate.candidates.gateway.sending import Gateway

        origin = Gateway(chosen, timeout_s=tool.timeout)
    else:
        origin = BatchTool(chosen, show_output=show_output) if chosen.batch else chosen
    rules = rules.scoped(opened.tracks, source.tracks, source.formats)
    plan = Plan(source, opened, rules, origin, jobs, scheduler, show_output, name, tool.timeout)
    return judge_and_report(plan, folder, resume=resume, show_pictures=show_pictures)
