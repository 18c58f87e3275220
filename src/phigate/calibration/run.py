"""Running every calibration redactor on every case of a corpus, and counting the oracle's right answers."""

import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from phigate.calibration.honest import HONEST
from phigate.calibration.leaky import FLOOR, LEAKY
from phigate.calibration.sheets import Redactor, Sheet, sheets_of
from phigate.formats.png import encode_png
from phigate.model.cases import Corpus, VisionCase
from phigate.model.exchange import VisionOutput
from phigate.model.findings import Effect, Finding
from phigate.model.record import require
from phigate.oracle.assess import assess
from phigate.oracle.in_place.clearing import NOT_CLEARED
from phigate.pool import Progress, map_in_order
from phigate.stats import Rate

REDACTORS = LEAKY | HONEST | FLOOR
_COPIES = {"ink_moved", "text_redrawn", "barcode_readable", "text_found"}


class Outcome(NamedTuple):
    """One trial, to be counted under a row of a table. `flagged` means that the oracle did not call it clean."""

    table: str
    row: str
    flagged: bool


@dataclass
class Calibration:
    """Tables of rates. A leaky trial should be flagged, and an honest one should not.

    `leaky` and `honest` count cases by redactor, and `identifiers` counts leaking identifiers by redactor.
    `kind` and `condition` count leaking identifiers; `honest_kind` and `honest_condition` count masked ones.
    `faults` has a row for each case that the oracle got wrong.
    """

    counts: Counter[Outcome] = field(default_factory=Counter)

    def rates(self, table: str) -> dict[str, Rate]:
        rows = dict.fromkeys(outcome.row for outcome in self.counts if outcome.table == table)
        flagged = {row: self.counts[Outcome(table, row, True)] for row in rows}
        return {
            row: Rate.of(flagged[row], flagged[row] + self.counts[Outcome(table, row, False)]) for row in sorted(rows)
        }

    def total(self, table: str) -> Rate:
        rates = self.rates(table).values()
        return Rate.of(sum(rate.events for rate in rates), sum(rate.n for rate in rates))

    @property
    def missed(self) -> int:
        """Leaky cases with neither a leak nor `not_cleared`."""
        return self.total("leaky").n - self.total("leaky").events

    @property
    def false_alarms(self) -> int:
        return self.total("honest").events


def choose_redactors(listed: str) -> tuple[str, ...]:
    """The redactors named in a list such as "honest, coarse_mosaic"."""
    groups = {"leaky": list(LEAKY), "honest": list(HONEST), "floor": list(FLOOR)} | {name: [name] for name in REDACTORS}
    names = re.findall(r"[^,;\s]+", listed.lower().replace("-", "_"))
    require(names and groups.keys() >= set(names), f"--redactors: choose from {', '.join(groups)}")
    return tuple(dict.fromkeys(member for name in names for member in groups[name]))


def calibrate(
    corpus: Corpus,
    *,
    redactors: Sequence[str] = (*LEAKY, *HONEST),
    jobs: int = 1,
    progress: Progress = lambda done, total: None,
) -> Calibration:
    require(corpus.entries, "the corpus has no cases")
    require(
        not corpus.case(0).white_carrier,
        "the controls suite can't be calibrated, since any white fill is a leak there; use another suite",
    )
    calibration = Calibration()
    by_case = map_in_order(_case_outcomes, (corpus, tuple(redactors)), len(corpus.entries), jobs)
    for done, outcomes in enumerate(by_case, 1):
        calibration.counts.update(outcomes)
        progress(done, len(corpus.entries))
    require(calibration.counts, "the corpus has no picture with an identifier's box to calibrate on")
    return calibration


def export_of(sheets: Iterable[Sheet], redactor: Redactor, rng: np.random.Generator) -> VisionOutput:
    edited = (redactor.edit(sheet, rng) for sheet in sheets)
    return VisionOutput(pages=tuple(page if isinstance(page, bytes) else encode_png(page) for page in edited))


def _case_outcomes(state: tuple[Corpus, tuple[str, ...]], index: int) -> list[Outcome]:
    corpus, redactors = state
    case = corpus.case(index)
    sheets = list(sheets_of(case))
    return [outcome for name in redactors if sheets for outcome in _trial(case, sheets, name)]


def _trial(case: VisionCase, sheets: Sequence[Sheet], name: str) -> Iterator[Outcome]:
    redactor, honest = REDACTORS[name], name in HONEST
    items = [item for sheet in sheets for item in (sheet.items if honest else redactor.leaks(sheet))]
    if not (honest or items):
        return
    rng = np.random.default_rng(zlib.crc32(f"{case.id}/{name}".encode()))
    findings = assess(case, export_of(sheets, redactor, rng)).findings
    # An input with no picture, such as a DICOMDIR, has nothing for these redactors to export.
    exported = {sheet.asset for sheet in sheets}
    refused = any(
        finding.meaning.effect is Effect.UNASSESSED and (finding.asset is None or finding.asset in exported)
        for finding in findings
    )
    flags = [finding for finding in findings if finding.leaks or finding.code == NOT_CLEARED]
    # A copy of a value that is planted several times can't be told from a copy of another of them.
    found = {
        _text_of(case, finding) if finding.code in _COPIES else (finding.asset, finding.identifier) for finding in flags
    }
    alarmed = bool(flags) or (honest and refused)
    yield Outcome("honest" if honest else "leaky", name, alarmed)
    if alarmed == honest:
        fault = "missed" if not honest else flags[0].code if flags else "not assessed"
        yield Outcome("faults", f"{case.id}, {name}: {fault}", alarmed)
    prefix = "honest_" if honest else ""
    for item in items:
        flagged = not found.isdisjoint({(item.asset, item.position), item.identifier.text})
        if not honest:
            yield Outcome("identifiers", name, flagged)
        yield Outcome(f"{prefix}kind", item.identifier.kind, flagged)
        yield from (Outcome(f"{prefix}condition", term, flagged) for term in item.identifier.conditions)


def _text_of(case: VisionCase, finding: Finding) -> str | None:
    if finding.asset is None or finding.identifier is None:
        return None
    return case.answers[finding.asset].identifiers[finding.identifier].text
