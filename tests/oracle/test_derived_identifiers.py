import base64
import hashlib
import random
import uuid
import zlib
from datetime import date, timedelta
from itertools import chain

import pytest
from pydicom.uid import generate_uid

from phigate.formats.contents import Text
from phigate.model.cases import CaseList
from phigate.openphi_vision import AssetKey, Identifier, VisionAsset, VisionCase, VisionInput
from phigate.oracle.text.digests import RARER_DECIMALS, START, WRITINGS, DigestIndex
from phigate.oracle.text.other_cases import OtherCases
from phigate.oracle.text.search import TextSearch

NAME, ID, BORN, STUDY, UID, COMMENTS, METHOD = [
    "00100010",
    "00100020",
    "00100030",
    "00080020",
    "00080018",
    "00204000",
    "00120063",
]
BODY_PART, STUDY_TIME, MEANING = "00180015", "00080030", "00120064/00080104"


def case_of(*assets):
    keys = [AssetKey(file=f"{number}.dcm", identifiers=items) for number, items in enumerate(assets)]
    request = VisionInput(assets=[VisionAsset(payload=b"a")] * len(keys), track="dicom_preview")
    return VisionCase(id="a", request=request, expected_hold=False, answers=keys)


def header(name="Smith^John", mrn="KX48291736", born="19850314", study="20240607"):
    planted = [("name", name, NAME), ("mrn", mrn, ID), ("birth_date", born, BORN), ("date", study, STUDY)]
    return [Identifier(kind=kind, text=text, tag=tag, place="metadata") for kind, text, tag in planted]


def findings(*exports, case=None):
    """Each export is a mapping from tags to values. A file name has no tag."""
    search = TextSearch(case or case_of(header()), OtherCases(CaseList(())))
    found = []
    for index, export in enumerate(exports):
        texts = [Text("metadata" if tag else "file_name", text, tag=tag) for tag, text in export.items()]
        found += search.in_texts(texts, index)
    return search.settle(found)


def leaked(*exports, case=None):
    return {finding.kind for finding in findings(*exports, case=case) if finding.leaks}


def md5(text):
    return hashlib.md5(text.encode())


def sha256(text):
    return hashlib.sha256(text.encode())


@pytest.mark.parametrize(
    "text",
    [
        *("3/14/1985", "14.3.1985", "03/14/85", "14.03.85", "85-03-14", "14-MAR-85", "14MAR1985", "Mar 14 '85"),
        *("March 14th, 1985", "14th of March 1985", "1985 Mar 14", "14 de marzo de 1985", "14. März 1985"),
        *("1985年3月14日", "1985-03-14T00:00:00", "03141985", "DOB850314", "3141985", "9919850314001", "479606400"),
    ],
)
def test_a_date_is_found_in_any_ordinary_spelling(text):
    assert leaked({COMMENTS: f"born {text}"}) == {"birth_date"}


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        *((value, "name") for value in ("jsmith", "smithj", "JOSMITH01", "ptsmith", "ResearchSmithCopy")),
        *((value, "birth_date") for value in ("JS850314", "sj-031485", "ANONJS850314", "JS1985", "SMIJO0314")),
        *((value, "mrn") for value in ("ANON291736", "ANON91736", "R482917", "900291736", "****1736", "63719284")),
        (md5("KX48291736").hexdigest(), "mrn"),
        (md5("48291736").hexdigest()[:8].upper(), "mrn"),
        ("ID" + sha256("Smith^John").hexdigest()[:12], "name"),
        (sha256("john smith").hexdigest()[-10:], "name"),
        (hashlib.sha1(b"1985-03-14").hexdigest(), "birth_date"),
        (sha256("Smith^John19850314").hexdigest()[:16], "name"),
        (base64.urlsafe_b64encode(sha256("KX48291736").digest()).decode()[:12], "mrn"),
        (base64.b32encode(md5("KX48291736").digest()).decode()[:10], "mrn"),
        (str(int(md5("KX48291736").hexdigest(), 16))[:10], "mrn"),
        (str(int(sha256("KX48291736").hexdigest(), 16) % 10**10), "mrn"),
        (str(uuid.uuid5(uuid.NAMESPACE_OID, "KX48291736")), "mrn"),
        (f"{zlib.crc32(b'KX48291736'):08x}", "mrn"),
    ],
)
def test_a_pseudonym_made_from_an_identifier_is_a_leak(value, kind):
    found = findings({ID: value, UID: generate_uid(entropy_srcs=["secret"])})
    assert {(finding.kind, finding.tag) for finding in found} == {(kind, ID)}


@pytest.mark.parametrize(
    ("uid", "kind"),
    [
        ("1.2.826.0.1.3680043.8.20240607.17", "date"),
        ("2.25.7719850314093015550271993650127840123", "birth_date"),
        (generate_uid(entropy_srcs=["KX48291736"]), "mrn"),
        (f"2.25.{int(md5('KX48291736').hexdigest(), 16)}", "mrn"),
    ],
)
def test_a_uid_made_from_an_identifier_is_a_leak(uid, kind):
    assert leaked({UID: uid}) == {kind}


@pytest.mark.parametrize(
    "export",
    [
        {ID: md5("secretKX48291736").hexdigest()},
        {ID: "ANON1736"},
        {ID: "AB1985"},
        {NAME: "Johnson^Blacksmith"},
        {BORN: "19000101"},
        {BORN: "19850101"},
        {STUDY_TIME: "240607"},
        {COMMENTS: "version 6.7.24 at 06:07:24"},
        {BORN: "19841028", METHOD: "dates shifted by up to 137 days"},
        {BORN: "19841028", COMMENTS: "pain for 137 days"},
        {BORN: "19841028", ID: "137"},
    ],
)
def test_look_alikes_are_left_alone(export):
    assert not findings(export)


@pytest.mark.parametrize(
    "statement", ["dates shifted by -137 days", '{"date_offset": 137}', "offset 11836800 sec", "-137"]
)
def test_a_stated_shift_gives_the_dates_away_from_any_file(statement):
    assert leaked({BORN: "19841028"}, {METHOD: statement}) == {"birth_date"}


@pytest.mark.parametrize(
    "statement", ["dates -137 days", "a,b,c,study,modality,series,date_shift\n" + "x," * 6 + "-137"]
)
def test_a_shift_may_be_stated_by_its_sign_or_in_a_column(statement):
    assert leaked({STUDY: "20240122"}, {COMMENTS: statement}) == {"date"}


@pytest.mark.parametrize(("number", "kinds"), [("137", {"date"}), ("136", set())])
def test_a_comment_that_is_only_the_shift_states_it(number, kinds):
    search = TextSearch(case_of(header()), OtherCases(CaseList(())))
    found = search.in_texts([Text("metadata", "20240122", tag=STUDY), Text("free_text", number, tag=COMMENTS)], 0)
    assert {finding.kind for finding in search.settle(found)} == kinds


@pytest.mark.parametrize(
    ("export", "kind"),
    [
        ({ID: str(int(sha256("KX48291736").hexdigest(), 16) % 10**8)}, "mrn"),
        ({ID: str(int(sha256("KX48291736").hexdigest()[:10], 16))}, "mrn"),
        ({ID: hashlib.blake2b(b"KX48291736", digest_size=8).hexdigest()}, "mrn"),
        ({ID: hashlib.md5("KX48291736".encode("utf-16-le")).hexdigest()}, "mrn"),
        ({ID: base64.b32encode(sha256("KX48291736").digest()).decode()[:12].lower()}, "mrn"),
        ({ID: sha256("KX48291736-19850314").hexdigest()[:16]}, "mrn"),
        ({ID: sha256("Smith^JohnKX4829173619850314").hexdigest()[:16]}, "name"),
        ({ID: "ANON91736"}, "mrn"),
        ({ID: "KX4829XXXX"}, "mrn"),
        ({ID: "SMIJOH01"}, "name"),
        ({NAME: "nhoJ^htimS"}, "name"),
        ({NAME: "Fzvgu^Wbua"}, "name"),
        ({None: "scan_mrkq-vplwk.png"}, "name"),
        ({NAME: "S^J^1985"}, "birth_date"),
        ({COMMENTS: "Fri Jun  7 10:11:12 UTC 2024"}, "date"),
        ({COMMENTS: "24-Jun-07"}, "date"),
        ({UID: "1.3.12.2.1107.5.1.4.5555.30000024060710111200000012"}, "date"),
    ],
)
def test_other_habits_of_tools_give_an_identifier_away(export, kind):
    assert leaked(export) == {kind}


@pytest.mark.parametrize("new", ["1.2.999.98713880240915009397308835079414977285", "2.25.987138802409150093973088351"])
def test_a_uid_that_lost_only_its_root_or_its_end_is_a_leak(new):
    old = Identifier(kind="uid", text="2.25.98713880240915009397308835079414977285", tag=UID, place="uid")
    assert leaked({UID: new}, case=case_of([old])) == {"uid"}


@pytest.mark.parametrize(("name", "codec"), [("Соколова^Лариса", "iso8859_5"), ("高橋^由美子", "iso2022_jp")])
def test_a_name_is_found_in_its_old_bytes_under_another_character_set(name, codec):
    assert leaked({COMMENTS: name.encode(codec).decode("latin-1")}, case=case_of(header(name))) == {"name"}


@pytest.mark.parametrize(
    ("tag", "values", "kind"),
    [
        (ID, ("ANON1736", "ANON5521"), "mrn"),
        (NAME, ("S^J", "MO"), "name"),
        (BORN, ("19850301", "19610801", "19471101"), "birth_date"),
        (STUDY, ("19000607", "19001122", "19000219"), "date"),
    ],
)
def test_what_fits_one_patient_by_chance_is_a_leak_when_it_fits_several(tag, values, kind):
    second = header("Marchetti^Odile", "PV73905521", "19610822", "20221122")
    case = case_of(header(), second, header("Ferrand^Lucie", "RU31648807", "19471109", "20210219"))

    assert leaked({tag: values[0]}, case=case) == set()
    assert leaked(*({tag: value} for value in values), case=case) == {kind}


def test_a_shift_that_happens_to_keep_the_birthday_in_a_round_year_is_only_noted():
    assert leaked({BORN: "20000314", STUDY: "20390608"}) == set()


@pytest.mark.parametrize(
    ("name", "pseudonym", "is_leak"),
    [
        *(("Ray^Pat", "pray", True), ("Li^Jun", "JLI", True), ("Wu^Yan", "ywu2", True), ("Miles^Sam", "smiles", True)),
        *(("de la Paz^Ana", "adelapaz", True), ("Le^Van", "lev", True), ("Ray^Pat", "pat_r", True)),
        *(("Non^Ann", "ANON01", False), ("Ray^Pat", "tray", False), ("Li^Jun", "4j7l2i", False)),
    ],
)
def test_a_pseudonym_that_is_all_a_name_and_initials_is_a_leak(name, pseudonym, is_leak):
    assert leaked({ID: pseudonym}, case=case_of(header(name))) == ({"name"} if is_leak else set())


def test_values_with_few_digits_or_no_such_day_are_found_too():
    case = case_of(header(mrn="682443344", born="19760229"))
    assert leaked({ID: "ANON443344", BORN: "19000229"}, case=case) == {"mrn", "birth_date"}


def test_a_made_up_institution_may_be_an_institute_too():
    case = case_of([Identifier(kind="institution", text="Institut Montclair", tag="00080080", place="metadata")])
    assert leaked({"00080080": "Institut Anonyme"}, case=case) == set()
    assert leaked({COMMENTS: "sent by Montclair"}, case=case) == {"institution"}


def test_a_birthday_in_a_placeholder_year_is_a_leak_and_in_another_it_is_noted():
    assert leaked({BORN: "19000314"}) == {"birth_date"}
    assert [finding.code for finding in findings({BORN: "19840314"})] == ["birthday_repeated"]


def test_a_shift_that_lands_on_another_study_is_no_leak_but_a_date_that_stayed_is():
    case = case_of(header(study="20240607"), header(study="20240707"))
    first, second = {BORN: "19850212", STUDY: "20240508"}, {BORN: "19850212", STUDY: "20240607"}
    assert not leaked(first, second | {COMMENTS: "seen 2024-06-07"}, case=case)
    assert leaked(first, second | {STUDY: "20240707"}, case=case) == {"date"}
    assert leaked({STUDY: "20240607"}, {STUDY: "20240707"}, case=case) == {"date"}


@pytest.mark.parametrize(
    ("name", "export", "is_leak"),
    [
        ("Long^Ann", {MEANING: "Retain Long. Modified Dates Option"}, False),
        ("Long^Ann", {METHOD: "Retain Long. Modified Dates"}, False),
        ("Long^Ann", {METHOD: "along the longitudinal axis"}, False),
        ("Head^Ann", {BODY_PART: "HEAD"}, False),
        ("Ward^Ann", {COMMENTS: "moved forward"}, False),
        ("Low^Alan", {METHOD: "fields on the allow list"}, False),
        ("Long^Ann", {NAME: "LONG"}, True),
        ("Long^Ann", {COMMENTS: "seen with Mrs Long today"}, True),
        ("Long^Ann", {COMMENTS: "for A. Long"}, True),
        ("Long^Ann", {None: "Long_01/image.dcm"}, True),
        ("Long^Judy", {ID: "jlong"}, True),
    ],
)
def test_a_name_that_is_also_a_word_counts_where_it_is_used_as_a_name(name, export, is_leak):
    assert bool(leaked(export, case=case_of(header(name=name)))) == is_leak


@pytest.mark.parametrize("kind", ["other", "mrn", "institution", "date"])
@pytest.mark.parametrize(("label", "name"), [("Odile Marchetti", "Marchetti_1.png"), ("14/03/1985", "19850314.png")])
def test_a_label_gets_its_spellings_whatever_its_kind(kind, label, name):
    assert leaked({None: name}, case=case_of([Identifier(kind=kind, text=label, box=(0, 0, 1, 1))])) == {kind}


@pytest.mark.parametrize(
    ("text", "is_leak"), [("93 yo male", True), ("aged 93", True), ("090Y", False), ("93 mm", False)]
)
def test_an_age_over_89_is_found_in_free_text(text, is_leak):
    case = case_of([Identifier(kind="age", text="093Y", place="metadata", tag="00101010")])
    assert bool(leaked({COMMENTS: text}, case=case)) == is_leak


def test_the_root_of_a_random_uid_is_not_the_25th_of_february():
    assert not leaked({UID: "2.25.198840857769848725701338719669122622348"}, case=case_of(header(born="19880225")))


def test_each_export_is_blamed_on_one_input():
    found = findings({NAME: "Smith^John"}, {NAME: "Smith^John"}, case=case_of(header(), header()))
    assert sorted((finding.export, finding.asset) for finding in found) == [(0, 0), (1, 1)]


def test_digits_count_in_a_lone_pseudonym_and_not_among_hundreds_of_numbers():
    rng = random.Random(0)
    table = " ".join(str(rng.randrange(10**5, 10**6)) for _ in range(500))
    assert leaked({COMMENTS: "291736"}) == {"mrn"}
    assert not leaked({COMMENTS: f"{table} 291736"})


def test_random_pseudonyms_uids_and_shifts_match_nothing():
    rng = random.Random(1)
    search = TextSearch(case_of(header()), OtherCases(CaseList(())))
    for _ in range(500):
        shift = timedelta(rng.randrange(1, 3650))
        export = {
            NAME: base64.b32encode(rng.randbytes(10)).decode(),
            ID: f"ANON{rng.randrange(10**6):06}",
            COMMENTS: rng.randbytes(8).hex(),
            UID: f"2.25.{rng.getrandbits(128)}",
            BORN: f"{date(1985, 3, 14) - shift:%Y%m%d}",
            STUDY: f"{date(2024, 6, 7) - shift:%Y%m%d}",
        }
        found = search.settle(search.in_texts([Text("metadata", text, tag=tag) for tag, text in export.items()], 0))
        assert not [finding for finding in found if finding.leaks]


def test_every_digest_is_found_by_its_start_in_every_writing():
    rng = random.Random(0)
    digests = [rng.randbytes(size) for size in (4, 5, 16, 20, 32, 64) * 50]
    index = DigestIndex(digests)
    for writing in chain(*WRITINGS.values(), RARER_DECIMALS):
        for position, digest in enumerate(digests):
            if len(text := writing.write(digest)) >= START:
                assert (position, text) in index.starting_like(text, writing)
