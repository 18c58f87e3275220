"""What became of each patient's dates: their intervals, and the policy's rule."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import date

from phigate.model.findings import Finding
from phigate.oracle.damage.studies.summary import BIRTH_DATE, STUDY, DateChange, PairSummary
from phigate.oracle.headers.kept import OLDEST_AGE_YEARS
from phigate.oracle.rules import OracleRules

# What tools write where they keep only the year.
_YEAR_ONLY_DAYS = {(1, 1), (7, 1)}
_USUAL_DUMMIES = {date(1999, 11, 11).toordinal(), date(1999, 12, 31).toordinal()}
# Outside these years a date is a dummy.
_REAL_YEARS = range(1801, 3000)
_DAYS_IN_A_YEAR = 365.25

_Dated = list[tuple[PairSummary, DateChange]]


def check_dates(summaries: Sequence[PairSummary], rules: OracleRules) -> Iterator[Finding]:
    patients: dict[str, _Dated] = defaultdict(list)
    for summary in summaries:
        patients[summary.patient or summary.identity(STUDY)[0]] += [(summary, change) for change in summary.dates]
    # A tool writes the same dummy for a patient who has only one date.
    dummies = _USUAL_DUMMIES.union(*map(_given_to_several, patients.values()))
    for dated in patients.values():
        whole = _whole_dates([(summary, change) for summary, change in dated if change.new not in dummies])
        yield from _changed_intervals([(summary, change) for summary, change in whole if not _is_birth(change)])
        yield from _broken_rules(whole, rules)
        if rules.dates == "year_only":
            yield from _telling_birth_years(dated)
        elif "retain_patient_characteristics" not in (rules.profile_options or ()):
            yield from _telling_ages(whole)


def _given_to_several(dated: _Dated) -> set[int]:
    origins = Counter(new for _, new in {(change.old, change.new) for _, change in dated})
    return {new for new, count in origins.items() if count > 1}


def _whole_dates(dated: _Dated) -> _Dated:
    """Leave out dummies and bare years, which remove a date and don't shift it."""
    origins = defaultdict(set)
    for _, change in dated:
        origins[_month_and_day(change.new)].add(_month_and_day(change.old))
    dummies = _YEAR_ONLY_DAYS | {new for new, olds in origins.items() if len(olds) > 1}
    return [
        (summary, change)
        for summary, change in dated
        if _month_and_day(change.new) not in dummies and date.fromordinal(change.new).year in _REAL_YEARS
    ]


def _changed_intervals(dated: _Dated) -> Iterator[Finding]:
    if not dated:
        return
    usual = Counter(change.new - change.old for _, change in dated).most_common(1)[0][0]
    # A shift that is no whole number of days takes some times past midnight and not others.
    slack = any(summary.times_changed for summary, _ in dated)
    for summary, change in dated:
        if abs(change.new - change.old - usual) > slack:
            yield summary.finding("interval_changed", change.tags, "not shifted as the patient's other dates were")


def _broken_rules(dated: _Dated, rules: OracleRules) -> Iterator[Finding]:
    """A date that was not changed at all is a leak of its own."""
    for summary, change in dated:
        shift_days, kind = abs(change.new - change.old), "birth_date" if _is_birth(change) else "date"
        if shift_days and rules.dates == "year_only":
            yield summary.finding("date_rule_broken", change.tags, "it has more than a year", kind)
        elif rules.dates == "shifted" and 0 < shift_days < rules.minimum_date_shift_days:
            yield summary.finding("date_rule_broken", change.tags, "it moved by less than the least shift", kind)


def _telling_birth_years(dated: _Dated) -> Iterator[Finding]:
    """Safe Harbor takes away even the year of birth where it shows an age over 89."""
    latest = max((date.fromordinal(change.old).year for _, change in dated), default=0)
    for summary, change in dated:
        year = date.fromordinal(change.old).year
        if _is_birth(change) and date.fromordinal(change.new).year == year < latest - OLDEST_AGE_YEARS:
            yield summary.finding("date_rule_broken", change.tags, "the year of birth shows an age over 89", "age")


def _telling_ages(dated: _Dated) -> Iterator[Finding]:
    """A birth date that moved with the others gives the age as exactly as Patient's Age does."""
    others = [change for _, change in dated if not _is_birth(change)]
    latest = max(others, key=lambda change: change.old, default=None)
    for summary, birth in dated:
        if latest and _is_birth(birth) and birth.new != birth.old:
            shown, true = (
                (new - born) // _DAYS_IN_A_YEAR for new, born in ((latest.new, birth.new), (latest.old, birth.old))
            )
            if shown > OLDEST_AGE_YEARS and abs(shown - true) <= 1:
                yield summary.finding("date_rule_broken", birth.tags, "the shifted dates show an age over 89", "age")


def _is_birth(change: DateChange) -> bool:
    return change.tags[-1] == BIRTH_DATE


def _month_and_day(day: int) -> tuple[int, int]:
    return date.fromordinal(day).timetuple()[1:3]
