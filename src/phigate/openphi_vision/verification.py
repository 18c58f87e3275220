"""What is checked in a folder of any kind of run. A digest shows an edit; it is not a signature."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from phigate.model.digests import digest_json
from phigate.model.errors import VisionGateError
from phigate.model.record import Record
from phigate.openphi_vision.run_folder import REPORT, RunFolder

AnyReport = TypeVar("AnyReport", bound=Record)


@dataclass
class Verification:
    """Whether a folder is intact, and apart from that, what this version of phigate makes of it."""

    # What doesn't add up, a sentence each.
    problems: list[str] = field(default_factory=list)
    # The ids of the cases whose verdicts could not be repeated, under each reason.
    not_repeated: dict[str, list[str]] = field(default_factory=dict)
    # The verdicts that this version would change, a sentence each.
    changes: list[str] = field(default_factory=list)
    new_leak: bool = False

    def compare(self, stated: Mapping[str, Any], derived: Mapping[str, Any], keys: Iterable[str], source: str) -> None:
        """Note each of the report's `keys` that is not what was derived again from `source`."""
        self.problems += [
            f"`{key}` does not follow from {source}" for key in keys if stated.get(key) != derived.get(key)
        ]

    def add(self, other: "Verification") -> None:
        self.problems += other.problems
        self.changes += other.changes
        self.new_leak |= other.new_leak
        for reason, cases in other.not_repeated.items():
            self.not_repeated.setdefault(reason, []).extend(cases)


def verify_folder(
    folder: RunFolder,
    kind: type[AnyReport],
    follows: Callable[[Verification, AnyReport, Mapping[str, Any]], None],
    digest: Callable[[Any], str] = digest_json,
) -> Verification:
    """Check the seal and the report's form and digest.

    `follows` is then given what was found so far, the report and its JSON, and adds what only its kind of run has.
    """
    found = Verification()
    try:
        found.problems += folder.seal_problems()
    except VisionGateError as error:
        found.problems.append(str(error))
    try:
        written = folder.report_json()
        report = kind.from_json(written, source=REPORT)
    except VisionGateError as error:
        found.problems.append(str(error))
        return found
    if digest({key: value for key, value in written.items() if key != "report_digest"}) != written["report_digest"]:
        found.problems.append("report_digest does not match the report's contents")
    follows(found, report, written)
    return found
