"""The loop over cases: they stream through a pool into a run folder, where each is journalled as it finishes."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from operator import methodcaller
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from phigate.model.folders import require_outside
from phigate.model.record import Record, require
from phigate.openphi_vision.run_folder import BaseManifest, Report, RunFolder
from phigate.pool import Pool, ProcessPool, Progress, default_jobs

# On resuming: the first finished case, the last, and one between them.
_REPEATED_CASES = 3


Row = TypeVar("Row", bound=Record)
AnyReport = TypeVar("AnyReport", bound=Report)


class Job(Protocol):
    """The part of a task that each process of the pool has a copy of."""

    def setup(self) -> Hashable:
        """Get ready, and give what all the processes must agree on."""

    def do_case(self, item: Any) -> Any: ...

    def close(self) -> None: ...


class Task(ABC, Generic[Row, AnyReport]):
    """A source of cases, and the report on them. A row is one line of the journal, and has the case's `index`."""

    row_type: type[Row]
    # No more processes than this are started.
    most_jobs: int | None = None

    @abstractmethod
    def job(self, shared_disk: bool) -> Job:
        """`shared_disk` says whether the pool's processes can write to the run folder."""

    @abstractmethod
    def inputs(self) -> Iterable[Path]:
        """The user's folders, outside which the run folder must lie."""

    @abstractmethod
    def manifest(self, setup: Any) -> BaseManifest: ...

    @abstractmethod
    def prepare(self, pool: Pool[Any], progress: Progress) -> Sequence[int]:
        """Do what must come before the cases, once the folder is there, and give the indexes of all the cases."""

    def item(self, index: int) -> object:
        """What `Job.do_case` is given."""
        return index

    @abstractmethod
    def accept(self, index: int, result: Any) -> Row:
        """The row for what `Job.do_case` gave, or for a `Lost`."""

    def worth_repeating(self, earlier: Row) -> bool:
        return True

    def repeated_item(self, index: int) -> object:
        """What `Job.do_case` is given for a finished case that a resumed run tries again."""
        return self.item(index)

    def same_verdict(self, earlier: Row, again: Any) -> bool:
        return self.accept(_index(earlier), again) == earlier

    @abstractmethod
    def report(self, rows: Iterator[Row], *, interrupted: bool) -> AnyReport:
        """Report on the rows, which come in the order of their indexes. It may be called before `prepare`."""

    def close(self) -> None:
        """Called when the pool has ended, however the run went, and before the last report."""


@dataclass(frozen=True)
class Ending(Generic[AnyReport]):
    report: AnyReport
    # What stopped the run early: Ctrl-C, a full disk, or an input that can't be read.
    stopped_by: BaseException | None


def open_pool(job: Any, jobs: int | None, scheduler: str | None = None) -> AbstractContextManager[Pool[Any]]:
    if scheduler:
        from phigate.openphi_vision.cluster import ClusterPool  # Dask is an extra

        return ClusterPool(job, scheduler)
    return ProcessPool(job, jobs or default_jobs())


def require_usable(task: Task[Any, Any], folder: RunFolder, *, resume: bool) -> None:
    require_outside(folder.path, task.inputs(), role="the run folder")
    require(resume or not folder.started, "the run folder holds an earlier run; choose a new one, or add --resume")


def execute(
    task: Task[Row, AnyReport],
    folder: RunFolder,
    *,
    resume: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress,
) -> Ending[AnyReport]:
    """Do the cases that the journal lacks, and write the report however the run ends. The folder must be locked."""
    require_usable(task, folder, resume=resume)
    jobs = min(jobs or default_jobs(), task.most_jobs or 2**31)
    resuming, begun = folder.started, False
    stopped_by = None
    try:
        with open_pool(task.job(shared_disk=not scheduler), jobs, scheduler) as pool:
            manifest = task.manifest(_agreed_setup(pool))
            if resuming:
                _require_unchanged(folder.manifest(type(manifest)), manifest)
                folder.mend_journal()
                wanted = task.prepare(pool, progress)
                _repeat_some(task, folder, pool)
                folder.amend(**({"name": manifest.name} if manifest.name else {}))
                begun = True
            else:
                folder.create(manifest)
                # A run that is killed outright still leaves a report, which says that it is incomplete.
                folder.write_report(task.report(iter(()), interrupted=True))
                begun = True
                wanted = task.prepare(pool, progress)
            _work_through(task, folder, pool, wanted, progress)
            pool.each(methodcaller("close"))
    except (KeyboardInterrupt, Exception) as error:
        if not begun:
            raise
        stopped_by = error
    finally:
        task.close()
    report = task.report(folder.rows(task.row_type), interrupted=stopped_by is not None)
    folder.write_report(report)
    return Ending(report, stopped_by)


def _agreed_setup(pool: Pool[Job]) -> Hashable:
    setups: list[Hashable] = pool.each(methodcaller("setup"))
    require(setups, "the processes that run the cases died as they started; is memory short?")
    require(len(set(setups)) == 1, "the cluster's workers differ in hardware, libraries or phigate version")
    return setups[0]


def _require_unchanged(earlier: BaseManifest, now: BaseManifest) -> None:
    for what, value in now.bindings().items():
        require(earlier.bindings()[what] == value, f"--resume: {what} has changed since the run began; start a new run")


def _repeat_some(task: Task[Row, Any], folder: RunFolder, pool: Pool[Job]) -> None:
    """No digest covers all that a tool imports or reads, so see that it still does what it did."""
    indexes = [_index(row) for row in folder.rows(task.row_type) if task.worth_repeating(row)]
    steps = range(_REPEATED_CASES if indexes else 0)
    chosen = {indexes[step * (len(indexes) - 1) // (_REPEATED_CASES - 1)] for step in steps}
    earlier = {_index(row): row for row in folder.rows(task.row_type) if _index(row) in chosen}
    for (index, _), again in pool.map(_do_case, ((index, task.repeated_item(index)) for index in earlier)):
        require(
            task.same_verdict(earlier[index], again),
            "--resume: a finished case now gets another verdict, so the tool or its files changed; start a new run",
        )


def _work_through(
    task: Task[Row, Any], folder: RunFolder, pool: Pool[Job], wanted: Sequence[int], progress: Progress
) -> None:
    finished = {_index(row) for row in folder.rows(task.row_type)}
    progress(len(finished), len(wanted))
    items = ((index, task.item(index)) for index in wanted if index not in finished)
    for done, ((index, _), result) in enumerate(pool.map(_do_case, items), len(finished) + 1):
        folder.append(task.accept(index, result))
        progress(done, len(wanted))


def _do_case(job: Job, numbered: tuple[int, object]) -> object:
    return job.do_case(numbered[1])


def _index(row: Any) -> int:
    return int(row.index)
