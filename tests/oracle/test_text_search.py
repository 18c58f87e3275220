import base64
import random
from dataclasses import replace
from urllib.parse import quote

import numpy as np
import pytest

from phigate.formats.contents import Blob, Text
from phigate.model.cases import CaseList
from phigate.openphi_vision import AssetKey, Identifier, Keep, VisionAsset, VisionCase, VisionInput
from phigate.oracle.text.other_cases import OtherCases
from phigate.oracle.text.search import TextSearch

VALUES = {
    "name": "José García-White",
    "clinician": "Li Wu",
    "mrn": "KX-48291736",
    "date": "14 mars 2024",
    "phone": "+33 6 12 34 56 78",
    "institution": "Mercy General Hospital",
    "address": "12 rue Łukasiewicz, Lyon",
}
CASE = VisionCase(
    id="a",
    request=VisionInput(assets=[VisionAsset(payload=b"a")], track="image"),
    expected_hold=False,
    private_markers=[VALUES["mrn"]],
    answers=[
        AssetKey(
            file="a.png",
            identifiers=[Identifier(kind=kind, text=text, box=(0, 0, 1, 1)) for kind, text in VALUES.items()],
            keep=[Keep(text="White cell count", box=(0, 0, 1, 1))],
        )
    ],
)
OTHER = replace(
    CASE,
    id="b",
    private_markers=["ZQ55510072"],
    answers=[AssetKey(file="b.png", identifiers=[Identifier(kind="mrn", text="ZQ55510072", place="metadata")])],
)


def search(case=CASE):
    return TextSearch(case, OtherCases(CaseList((case, OTHER))))


def kinds_in(*texts):
    one = search()
    return {finding.kind for finding in one.settle(one.in_texts([Text("metadata", text) for text in texts], 0))}


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("GARCIA-WHITE^JOSE", "name"),
        ("Jose\u0301", "name"),
        ("scan_garcia01.png", "name"),
        ("josegarciawhite", "name"),
        ("Jos? Garc?a-White", "name"),
        ("Mrs White", "name"),
        ("García".encode().decode("latin-1") + " White Jos\xc3\xa9", "name"),
        ("seen by Dr. Li today", "clinician"),
        ("48291736", "mrn"),
        ("1.2.840.48291736.7", "mrn"),
        ("kx 4829 1736", "mrn"),
        ("KX4829173", "mrn"),
        ("20240314", "date"),
        ("1.2.840.10008.120240314", "date"),
        ("20240314093000.5", "date"),
        ("2024:03:14 09:30:00", "date"),
        ("March 14, 2024", "date"),
        ("06.12.34.56.78", "phone"),
        ("MERCY GENERAL", "institution"),
        ("12 rue Lukasiewicz", "address"),
    ],
)
def test_other_spellings_are_found(text, kind):
    assert kinds_in(text) == {kind}


@pytest.mark.parametrize(
    "text",
    [
        "Little Endian, lithium, Wuhan",
        "White cell count 7.2",
        "General Electric",
        "Hospital",
        "20240315",
        "4829",
        "a3li9f0wu4",
        "REDACTED",
    ],
)
def test_look_alikes_are_left_alone(text):
    assert kinds_in(text) == set()


def test_a_match_does_not_run_from_one_string_into_the_next():
    assert kinds_in("4829", "1736") == set()


ENCODINGS = {
    "base64": lambda data: base64.b64encode(data).decode(),
    "base64 after a prefix": lambda data: "v1" + base64.urlsafe_b64encode(b"x " + data).decode(),
    "base64 in lines": lambda data: base64.encodebytes(b"." * 55 + data).decode(),
    "hex": lambda data: data.hex(),
    "spaced hex": lambda data: data.hex(" ").upper(),
    "hex of base64": lambda data: base64.b64encode(data).hex(),
}


@pytest.mark.parametrize("encode", ENCODINGS.values(), ids=ENCODINGS)
@pytest.mark.parametrize("charset", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("kind", ["name", "mrn", "address"])
def test_encoded_values_are_found(encode, charset, kind):
    assert kinds_in(encode(VALUES[kind].encode(charset))) == {kind}


@pytest.mark.parametrize("kind", VALUES)
def test_short_and_escaped_values_are_found(kind):
    value = VALUES[kind]
    for text in (base64.b64encode(value.encode()).decode(), quote(value), "".join(f"&#{ord(c)};" for c in value)):
        assert kinds_in(text) == {kind}


@pytest.mark.parametrize("charset", ["utf-8", "latin-1", "utf-16-le", "utf-16-be", "utf-32"])
def test_values_are_found_among_other_bytes(charset):
    noise = random.Random(0).randbytes(5001)
    blob = Blob("trailing_bytes", noise + VALUES["name"].upper().encode(charset) + noise)
    assert {(f.kind, f.channel) for f in search().in_blobs([blob], 0)} == {("name", "trailing_bytes")}


def test_random_bytes_hold_nothing():
    noise = random.Random(1).randbytes(300_000)
    assert not list(search().in_blobs([Blob("private_chunk", noise)], 0))
    assert kinds_in(base64.b64encode(noise[:60_000]).decode(), noise[:20_000].hex()) == set()


def test_raw_bytes_are_searched_but_tissue_that_spells_a_number_is_not_a_leak():
    digits = replace(CASE, private_markers=["45544554"])
    tissue = np.random.default_rng(0).integers(52, 54, 100_000, np.uint8).tobytes()
    assert b"45544554" in tissue
    assert not list(search(digits).in_raw_bytes(tissue, 0))
    assert {f.channel for f in search(digits).in_raw_bytes(b"\0\x0845544554\0\0", 0)} == {"raw_bytes"}


def test_another_cases_id_points_into_that_cases_key():
    (finding,) = set(search().in_texts([Text("metadata", "previous: zq-55510072")], 0))
    assert (finding.source_case, finding.asset, finding.identifier) == ("b", 0, 0)
    assert kinds_in("ZQ555100729") == set()


def test_a_shared_first_name_does_not_blame_another_hiding_place():
    planted = [
        Identifier(kind="name", text="Marie Dupont", place="sequence"),
        Identifier(kind="name", text="Marie Martin", place="preamble"),
    ]
    case = replace(CASE, answers=[AssetKey(file="a.png", identifiers=planted)], private_markers=())
    assert {f.identifier for f in search(case).in_texts([Text("sequence", "Dupont^Marie")], 0)} == {0}


@pytest.mark.parametrize("before", range(5))
@pytest.mark.parametrize("after", range(4))
def test_raw_bytes_are_searched_at_every_alignment(before, after):
    data = b"\xfe" * before + b"Kx-48291736" + b"\xfe" * after
    assert {finding.kind for finding in search().in_raw_bytes(data, 0)} == {"mrn"}


def test_the_header_settles_which_date_is_burned_in():
    def found(*planted):
        case = replace(CASE, answers=[AssetKey(file="a.dcm", identifiers=planted)])
        return bool(list(search(case).in_texts([Text("metadata", "20130709")], 0)))

    shown = Identifier(kind="date", text="07/09/2013", box=(0, 0, 1, 1))
    assert found(shown)
    assert not found(shown, Identifier(kind="date", text="20130907", place="metadata"))
