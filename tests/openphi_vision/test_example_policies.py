"""Each example policy passes the release that it describes, and fails the others."""

from functools import cache
from pathlib import Path

import pytest
from support.container_exports import judge
from support.study_exporter import MR, RESEARCH, counted, export_study, files_of, sources_of, study_case

from phigate.openphi_vision.policy import load_policy

POLICIES = Path(__file__).parents[2] / "policies"
CLEANED = ("clean_descriptors", "clean_structured_content")


@cache
def release(name):
    case = study_case(MR)
    if name == "research":
        return files_of(export_study(case, RESEARCH))
    if name == "safe-harbor":
        return files_of(export_study(case, CLEANED))
    datasets = export_study(case, ("retain_longitudinal_full_dates", *CLEANED))
    for stem, source in sources_of(case).items():
        datasets[stem].PatientBirthDate = source.PatientBirthDate
    return files_of(datasets)


@pytest.mark.parametrize(
    ("policy", "released", "passes"),
    [
        *((path.stem, path.stem, True) for path in sorted(POLICIES.glob("*.toml"))),
        ("safe-harbor", "research", False),
        ("research", "limited-data-set", False),
    ],
)
def test_a_policy_passes_its_own_kind_of_release(policy, released, passes):
    assessment = judge(study_case(MR), release(released), rules=load_policy(POLICIES / f"{policy}.toml"))
    assert (not counted(assessment)) == passes, counted(assessment)


def test_a_limited_data_set_still_may_hold_no_name():
    case = study_case(MR)
    found = judge(case, files_of(sources_of(case)), rules=load_policy(POLICIES / "limited-data-set.toml")).findings
    assert {"name", "mrn"} <= {finding.kind for finding in found if finding.leaks}
    assert {finding.kind for finding in found if finding.exempt} >= {"date", "birth_date"}
