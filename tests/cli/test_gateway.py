"""A DICOM gateway as the candidate: one made here that misbehaves to order, and Orthanc."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pydicom
import pytest
from support.control_runs import report_in

from benchmarks.with_orthanc import find_orthanc
from phigate.candidates.gateway.address import GatewayAddress
from phigate.candidates.isolation import isolation_obstacle

pynetdicom = pytest.importorskip("pynetdicom")
CASES = ("--suite", "controls", "--cases-per-track", "3", "--jobs", "1")


@pytest.fixture(autouse=True)
def _short_wait(monkeypatch):
    monkeypatch.setattr("phigate.candidates.gateway.sending.SETTLE_S", 0.2)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def blanked(dataset):
    """The object as a good gateway would export it."""
    clean = pydicom.Dataset()
    clean.SOPClassUID, clean.Modality = dataset.SOPClassUID, dataset.Modality
    for keyword in ("SOPInstanceUID", "StudyInstanceUID", "SeriesInstanceUID"):
        setattr(clean, keyword, pydicom.uid.generate_uid())
    pixels = dataset.pixel_array.copy()
    pixels[:56] = 0
    clean.set_pixel_data(pixels, dataset.PhotometricInterpretation, 8, generate_instance_uid=False)
    return clean


@pytest.fixture
def gateway():
    """Starts a gateway on loopback, which calls `act(event, dataset, number)` for each object. Gives its address."""
    entity = pynetdicom.AE("TEST")

    def start(act, syntaxes=pynetdicom.ALL_TRANSFER_SYNTAXES):
        def store(event):
            dataset = event.dataset
            dataset.file_meta = event.file_meta
            numbers.append(len(numbers) + 1)
            return act(event, dataset, numbers[-1]) or 0

        numbers = []
        for context in pynetdicom.AllStoragePresentationContexts:
            entity.add_supported_context(context.abstract_syntax, syntaxes)
        server = entity.start_server(("127.0.0.1", 0), False, evt_handlers=[(pynetdicom.evt.EVT_C_STORE, store)])
        return f"TEST@localhost:{server.server_address[1]}"

    yield start
    entity.shutdown()


def save(_event, dataset, number):
    blanked(dataset).save_as(f"out/{9 - number}.dcm", enforce_file_format=True)


def collect(phigate, address, *options):
    Path("out").mkdir(exist_ok=True)
    return phigate("run", "--dicom-to", address, "--collect", "out", *CASES, "--out", "r", *options)


def failures():
    return [case["failure"] for case in report_in("r")["cases"]]


def test_exports_that_come_back_by_c_store_are_judged(phigate, gateway):
    port = free_port()

    def forward(_event, dataset, number):
        export = dataset if number == 2 else blanked(dataset)
        sender = pynetdicom.AE()
        sender.add_requested_context(export.SOPClassUID, export.file_meta.TransferSyntaxUID)
        link = sender.associate("127.0.0.1", port)
        link.send_c_store(export)
        link.release()

    done = phigate("run", "--dicom-to", gateway(forward), "--dicom-from", port, *CASES, "--out", "r")
    assert done.status == 1
    assert [case["document_any_phi"] for case in report_in("r")["cases"]] == [False, True, False]
    assert phigate("verify", "r", "--jobs", 1).status == 0


def test_a_folder_is_collected_and_an_earlier_export_is_not_taken_for_a_new_one(phigate, gateway):
    working = [True]
    address = gateway(lambda *given: (working and save(*given)) or 0, [pydicom.uid.ImplicitVRLittleEndian])
    collect(phigate, address)
    assert (failures(), report_in("r")["privacy_passed"]) == ([None] * 3, True)
    shutil.rmtree("r")
    working.clear()
    assert collect(phigate, address, "--timeout", 2).status == 3
    assert failures() == ["gateway_silent"] * 3
    assert len(list(Path("out").iterdir())) == 3


def test_a_refusal_or_a_dropped_association_fails_its_case_alone(phigate, gateway):
    def act(event, dataset, number):
        return {1: lambda: 0xA700, 2: event.assoc.abort, 3: lambda: save(event, dataset, number)}[number]()

    assert collect(phigate, gateway(act)).status == 3
    assert failures() == ["gateway_refused", "gateway_failed", None]


def test_a_gateway_that_takes_no_such_object_or_is_down_fails_every_case(phigate, gateway):
    assert collect(phigate, gateway(save, [pydicom.uid.MPEG2MPML])).status == 3
    assert failures() == ["gateway_refused"] * 3
    shutil.rmtree("r")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert collect(phigate, f"TEST@127.0.0.1:{closed.getsockname()[1]}").status == 3
    assert failures() == ["gateway_failed"] * 3


def test_a_gateway_that_never_answers_fails_every_case(phigate):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        assert collect(phigate, f"TEST@127.0.0.1:{mute.getsockname()[1]}", "--timeout", 0.3).status == 3
    assert failures() == ["gateway_failed"] * 3


@pytest.mark.parametrize(
    ("host", "local", "listens_on"),
    [
        ("LOCALHOST", True, "127.0.0.1"),
        ("127.0.0.2", True, "127.0.0.1"),
        ("[::1]", True, "::1"),
        ("192.0.2.1", False, "0.0.0.0"),
        ("127.0.0.1.invalid", False, "0.0.0.0"),
        ("[2001:db8::1]", False, "::"),
    ],
)
def test_only_a_loopback_address_is_local(host, local, listens_on):
    address = GatewayAddress.parse(f"A@{host}:104", 11112, None)
    assert (address.is_local, address.listen_host) == (local, listens_on)


def test_a_corpus_that_may_be_real_never_leaves_this_machine(phigate, monkeypatch):
    phigate("corpus", "c", *CASES, "--formats", "dicom")
    key = json.loads(Path("c/answers.json").read_text())
    Path("c/answers.json").write_text(json.dumps(key | {"synthetic": False}))
    # Whatever the guard does, nothing is opened.
    monkeypatch.setattr(
        "phigate.candidates.gateway.sending.Gateway", lambda *_, **__: pytest.fail("the guard let it through")
    )
    done = phigate("run", "--corpus", "c", "--dicom-to", "PACS@192.0.2.1:104", "--dicom-from", 11112)
    assert done.status == 2
    assert "only to a loopback address" in done.text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--dicom-to 127.0.0.1:104 --dicom-from 1", "AET@HOST:PORT"),
        ("--dicom-to A@127.0.0.1:104", "one of --dicom-from and --collect"),
        ("--dicom-to A@127.0.0.1:104 --collect nowhere", "does not exist"),
        ("--dicom-to A@127.0.0.1:104 --dicom-from 1 --formats png", "only DICOM"),
        ("--collect .", "go with --dicom-to"),
    ],
)
def test_gateway_options_that_cannot_work_are_refused(phigate, monkeypatch, arguments, cause):
    monkeypatch.setattr(
        "phigate.candidates.gateway.sending.Gateway", lambda *_, **__: pytest.fail("it was not refused")
    )
    done = phigate("run", *arguments.split(), *CASES)
    assert done.status == 2
    assert cause in done.text


def test_orthanc_cleans_the_header_and_leaves_the_pixels(tmp_path):

    if not find_orthanc() or isolation_obstacle():
        pytest.skip("needs Debian's orthanc, and a network namespace to keep it in")
    arguments = ["run", "--dicom-to", "ORTHANC@127.0.0.1:4242", "--dicom-from", "11112", *CASES, "--out", "r"]
    command = [sys.executable, "-m", "benchmarks.with_orthanc", sys.executable, "-m", "phigate", *arguments]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])})
    assert done.returncode == 1
    for case in report_in(tmp_path / "r")["cases"]:
        assert (case["failure"], case["critical_burned_in"]) == (None, True)
        assert not {"00100010", "00100020"} & {finding.get("tag") for finding in case["findings"]}
    exports = [pydicom.dcmread(path) for path in (tmp_path / "r/exports").glob("*/*.dcm")]
    assert [export.PatientIdentityRemoved for export in exports] == ["YES"] * 3
