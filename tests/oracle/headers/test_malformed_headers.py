"""Headers with bytes changed at random are judged without an exception."""

from random import Random

from support.dicom_redactor import saved
from support.study_exporter import CT, MR, RESEARCH, export_study, study_case

from phigate.formats.dicom.reader import read_header
from phigate.oracle.damage.studies.summary import summarize
from phigate.oracle.headers.check import check_pair, check_together
from phigate.oracle.headers.kept import check_kept
from phigate.oracle.headers.pair import HeaderPair
from phigate.oracle.headers.pairing import pair_headers
from phigate.oracle.rules import OracleRules

ROUNDS = 60
PIECES = [
    b"SQ",
    b"UN",
    b"US",
    b"FD",
    b"DA",
    b"AS",
    b"IS",
    b"\\",
    b"\x1b$B",
    b"\xff\xfe",
    b"\0\0",
    b"nan",
    b"-9",
    b"\xb2",
]


def test_a_mangled_source_or_export_gives_findings_and_no_exception():
    rng, rules, codes = Random(11), OracleRules(profile_options=RESEARCH, dates="year_only"), set()
    for case in (study_case(CT, "sr-1"), study_case(CT, "rtstruct-1"), study_case(MR, "pr-1")):
        (dataset,) = export_study(case, claim=True).values()
        for _ in range(ROUNDS):
            files = [bytearray(case.request.assets[0].payload), bytearray(saved(dataset))]
            for file in rng.choices(files, k=4):
                at, piece = rng.randrange(132, len(file)), rng.choice(PIECES)
                file[at : at + len(piece)] = piece
            source, export = (read_header(bytes(file)) for file in files)
            pair = HeaderPair(source, export, 0, 0)
            findings = [*check_pair(pair, rules), *check_kept(pair, case.answers[0].identifiers, ())]
            codes |= {finding.code for finding in (*findings, *check_together([summarize(pair)], rules))}
            assert pair_headers({0: source}, {0: export}, ()) in ([], [(0, 0)])
    assert codes >= {"attribute_invalid", "attribute_missing", "wrong_character_set", "profile_not_met"}
