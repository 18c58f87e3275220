"""An audit's report. It holds counts, codes and digests, and has nowhere to put a value, a path or a picture."""

import json
from collections.abc import Iterator, Mapping
from typing import Literal

from phigate.model.findings import Finding
from phigate.model.record import Count, Digest, Flag, Record, Term
from phigate.openphi_vision.policy import VisionGatePolicy
from phigate.openphi_vision.report import GateResult
from phigate.openphi_vision.run_folder import BaseManifest
from phigate.stats import Rate


class Total(Record):
    """The files that have one sort of finding."""

    finding: Finding
    kinds: tuple[Term, ...]
    # A few of their causes, in our own words.
    details: tuple[str, ...]
    files: Count
    patients: Count


class OriginalCounts(Record):
    files: Count = 0
    patients: Count = 0
    # Counted in each file that has them.
    identifiers: Count = 0
    withheld: Count = 0
    unreadable: Count = 0


class ReleaseCounts(Record):
    files: Count = 0
    # Files that have yet to be checked have no verdict.
    verdicts: Mapping[Term, Count]
    patients: Count = 0
    without_original: Count = 0
    pictures: Count = 0
    # The rest were flat, or were slices in which the screen saw nothing like text.
    pictures_read: Count = 0
    # CT, MR and PET series whose header names a part of the head.
    head_scans: Count = 0


class ReviewCounts(Record):
    """Groups of text, by what was decided."""

    undecided: Count = 0
    kept: Count = 0
    pulled: Count = 0


class PatientRates(Record):
    """The leak rates are over patients who leak or whose files were all assessed, and utility over those paired."""

    critical_burned_in: Rate
    document_any_phi: Rate
    utility: Rate


class AuditReport(Record):
    schema: Literal["phigate.audit.v1"] = "phigate.audit.v1"
    passed: Flag
    privacy_passed: Flag
    interrupted: Flag
    requires_review: Literal[True] = True
    clinical_readiness: Literal[False] = False
    faces_checked: Literal[False] = False
    originals: OriginalCounts
    release: ReleaseCounts
    review: ReviewCounts
    patients: PatientRates
    # The share of identifiers planted on this release's pictures that were found.
    eyesight: Rate
    eyesight_pictures: Count
    gates: tuple[GateResult, ...]
    # By code and place, and by code and attribute.
    causes: tuple[Total, ...]
    attributes: tuple[Total, ...]
    policy: VisionGatePolicy
    harness_digest: Digest
    policy_digest: Digest
    decisions_digest: Digest
    # Over the hashes of the released files.
    release_digest: Digest
    report_digest: Digest

    @property
    def leaked(self) -> bool:
        return self.release.verdicts["leak"] > 0

    def json_pieces(self) -> Iterator[str]:
        yield json.dumps(self.to_json(), indent=1) + "\n"


class AuditManifest(BaseManifest):
    """It holds no path, since a folder may be named for a patient."""

    schema: Literal["phigate.audit_run.v1"] = "phigate.audit_run.v1"
    harness_digest: Digest
    policy_digest: Digest
    # Over the files' names, sizes and times.
    originals_listing: Digest
    release_listing: Digest

    def bindings(self) -> Mapping[str, object]:
        """Not the decisions, so that a resumed audit can apply new ones without reading the release again."""
        return {
            "the version of phigate": self.harness_digest,
            "the policy": self.policy_digest,
            "the folder of originals": self.originals_listing,
            "the release": self.release_listing,
        }
