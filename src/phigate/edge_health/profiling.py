"""`phigate profile`: a pinned workload, measured in a fresh worker process."""

import time
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import NamedTuple

from phigate.candidates.worker import Worker
from phigate.corpus.folder import FolderCorpus
from phigate.edge_health.evidence import DeviceEvidence, Setting, Stop, describe_device
from phigate.edge_health.harness import CANCELLED, Harness
from phigate.edge_health.profile_file import ProfileFile
from phigate.edge_health.report import DeviceReport, build_report
from phigate.edge_health.worker_workload import WorkerWorkload
from phigate.model.errors import Unavailable, VisionGateError
from phigate.pool import Progress

_NOT_OPENED = Stop(cause="fault", sentence="The pinned candidate or corpus could not be loaded.")


class Profiled(NamedTuple):
    report: DeviceReport
    # Why the workload could not be loaded. A candidate may have worded it, so it stays out of the report.
    load_error: str | None = None


def measure_profile(pinned: ProfileFile, *, show_output: bool, progress: Progress) -> Profiled:
    """Always ends in a report: after Ctrl-C, and when the tier or the workload can't be had, too."""
    profile, spec = pinned.device_profile(), pinned.candidate_spec()
    evidence = DeviceEvidence(setting=Setting(candidate=spec.label, device=describe_device()))
    harness, load_error = None, None
    try:
        with ExitStack() as stack:
            worker = stack.enter_context(Worker(spec, threads=pinned.threads, show_output=show_output))
            workload = WorkerWorkload(
                worker,
                FolderCorpus(pinned.corpus),
                pinned.vision_policy(),
                parity=pinned.parity,
                threads=pinned.threads,
            )
            stack.enter_context(closing(workload))
            workload.show_progress(progress, runs=profile.warmups + profile.trials)
            clocks = time.perf_counter, workload.monitor.cpu_seconds
            harness = Harness(profile, workload, workload.observe, *clocks, setting=workload.setting)
            evidence = harness.measure()
    except KeyboardInterrupt:
        evidence = replace(harness.evidence() if harness else evidence, stop=CANCELLED)
    except Unavailable as error:
        evidence = replace(evidence, stop=Stop(cause="not_run", sentence=str(error)))
    except VisionGateError as error:
        evidence, load_error = replace(evidence, stop=_NOT_OPENED), str(error)
    return Profiled(build_report(profile, evidence), load_error)
