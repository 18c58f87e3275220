"""A DICOM gateway as the candidate: inputs go to it by C-STORE, and exports come back by C-STORE or in a folder."""

import itertools
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Literal

import pydicom
import pynetdicom
from pydicom.uid import DeflatedExplicitVRLittleEndian, ExplicitVRLittleEndian, ImplicitVRLittleEndian
from pynetdicom.dul import DULServiceProvider
from pynetdicom.status import code_to_category

from phigate.candidates.gateway.address import GatewayAddress
from phigate.candidates.gateway.arrivals import Arrivals, collecting, is_object, listening
from phigate.candidates.listing import reading_order
from phigate.candidates.whole_corpus import Delivery
from phigate.formats.quiet import quietly
from phigate.model.exchange import CandidateFailure
from phigate.model.provenance import ReleaseProvenance
from phigate.pool import Progress

OUR_TITLE = "PHIGATE"
# Once as many objects have come back as were taken, this is how long any more are waited for.
SETTLE_S = 5.0
_POLL_S = 0.1
_MOST_CONTEXTS = 128
# After this many cases in a row got no answer, the others are not made to wait for theirs.
_MOST_UNANSWERED = 3
_PDU_BYTES = 2**17


class Gateway:
    label = "gateway"

    def __init__(self, address: GatewayAddress, *, timeout_s: float) -> None:
        self._address = address
        self._timeout_s = timeout_s
        self.tool_name = address.title

    def start(self) -> tuple[ReleaseProvenance, Literal["unknown"]]:
        """The address is all that is known of a gateway."""
        where = [self._address.title, self._address.host, self._address.port]
        return ReleaseProvenance.from_files(model=[], preprocessing=where, packages=["pynetdicom"]), "unknown"

    def deliver(self, cases: Mapping[str, Path], scratch: Path, progress: Progress) -> Delivery:
        failures: dict[str, CandidateFailure] = dict.fromkeys(cases, "gateway_failed")
        taken = unanswered = 0
        with self._arrivals(scratch) as arrivals:
            for done, (case_id, folder) in enumerate(cases.items()):
                progress(done, len(cases))
                started = time.monotonic()
                answers = list(self._send(_objects_in(folder)))
                taken += answers.count(None)
                del failures[case_id]
                if failure := next(filter(None, answers), None):
                    failures[case_id] = failure
                timed_out = "gateway_failed" in answers and time.monotonic() - started >= self._timeout_s
                unanswered = unanswered + 1 if timed_out else 0
                if unanswered == _MOST_UNANSWERED:
                    break
            self._wait(arrivals, taken)
        return Delivery(scratch, failures, silence="gateway_silent")

    def close(self) -> None:
        """After Ctrl-C, the thread of an association that was under way would keep phigate from exiting."""
        for thread in threading.enumerate():
            if isinstance(thread, DULServiceProvider) and thread.assoc.ae.ae_title == OUR_TITLE:
                thread.kill_dul()

    def _entity(self) -> pynetdicom.AE:
        entity = pynetdicom.AE(OUR_TITLE)
        entity.connection_timeout = entity.acse_timeout = entity.dimse_timeout = self._timeout_s
        entity.network_timeout = self._timeout_s
        entity.maximum_pdu_size = _PDU_BYTES
        return entity

    def _send(self, objects: Sequence[pydicom.Dataset]) -> Iterator[CandidateFailure | None]:
        """One association for a case. Yields None for each object that was taken, or why it was not."""
        contexts = dict.fromkeys(context for item in objects for context in _contexts(item))
        if not contexts:
            yield "gateway_refused"
            return
        entity = self._entity()
        for sop_class, syntax in itertools.islice(contexts, _MOST_CONTEXTS):
            entity.add_requested_context(sop_class, syntax)
        try:
            link = entity.associate(self._address.host, self._address.port, ae_title=self._address.title)
        except OSError:  # the host's name is not known
            yield "gateway_failed"
            return
        if not link.is_established:
            yield "gateway_refused" if link.is_rejected or link.rejected_contexts else "gateway_failed"
            return
        yield from (_store(link, item) for item in objects)
        link.release()

    def _arrivals(self, scratch: Path) -> AbstractContextManager[Arrivals]:
        address = self._address
        if address.collect:
            return collecting(address.collect, scratch)
        return listening(self._entity(), (address.listen_host, address.listen_port or 0), scratch)

    def _wait(self, arrivals: Arrivals, expected: int) -> None:
        """Until the gateway has been quiet for long enough. One that never is gets a timeout for each object."""
        started = quiet_since = time.monotonic()
        seen = arrivals()
        while time.monotonic() - started < self._timeout_s * (expected + 1):
            patience_s = self._timeout_s if seen[0] < expected else min(SETTLE_S, self._timeout_s)
            if not expected or time.monotonic() - quiet_since >= patience_s:
                return
            time.sleep(_POLL_S)
            if (now := arrivals()) != seen:
                seen, quiet_since = now, time.monotonic()


def _objects_in(folder: Path) -> list[pydicom.Dataset]:
    """A DICOMDIR or a note is no object that can be stored."""
    paths = sorted(filter(is_object, folder.rglob("*")), key=lambda path: reading_order(path.as_posix()))
    with quietly():
        objects: list[pydicom.Dataset] = [pydicom.dcmread(path, force=True) for path in paths]
    for item in objects:
        implicit = item.original_encoding[0]
        item.file_meta.setdefault("TransferSyntaxUID", ImplicitVRLittleEndian if implicit else ExplicitVRLittleEndian)
    return objects


def _contexts(item: pydicom.Dataset) -> Iterator[tuple[str, str]]:
    """Its own transfer syntax, and the one that every gateway must take if it converts to that without loss."""
    if sop_class := item.get("SOPClassUID"):
        syntax = item.file_meta.TransferSyntaxUID
        yield sop_class, syntax
        if syntax in {ExplicitVRLittleEndian, DeflatedExplicitVRLittleEndian}:
            yield sop_class, ImplicitVRLittleEndian


def _store(link: Any, item: pydicom.Dataset) -> CandidateFailure | None:
    try:
        with quietly():
            answer = link.send_c_store(item)
    except RuntimeError:  # the association is gone
        return "gateway_failed"
    except (ValueError, AttributeError):  # no context for it was accepted, or it has no UID to be stored under
        return "gateway_refused"
    if "Status" not in answer:
        return "gateway_failed"
    return None if code_to_category(answer.Status) in {"Success", "Warning"} else "gateway_refused"
