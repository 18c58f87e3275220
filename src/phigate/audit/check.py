"""Judging one released file: pair it, search it, read its pictures and compare it with its originals."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path, PurePosixPath

from phigate.audit.groups import TextGroup, doubtful_names
from phigate.audit.in_step import Steps
from phigate.audit.index import Originals
from phigate.audit.ink import Drawn, around_frame, has_the_same_planes, judge_ink, read_drawn
from phigate.audit.known_text import KnownText
from phigate.audit.listing import is_empty_folder
from phigate.audit.originals import is_one_slice
from phigate.audit.other_patients import OtherPatients
from phigate.audit.own_values import OwnValues, search_files_own, shared_values
from phigate.audit.pictures import PictureText
from phigate.audit.scanning import PictureReader
from phigate.corpus.file_key import HeaderValue, distinct
from phigate.corpus.user_images import Unusable, read_file
from phigate.formats.contents import Blob, Contents, Problem, Text
from phigate.formats.read import Export, unpack
from phigate.model.digests import digest_bytes
from phigate.model.findings import Finding
from phigate.model.folding import fold, squeeze
from phigate.model.litter import is_litter
from phigate.model.places import PIXELS
from phigate.oracle.assess import problem_findings, settled
from phigate.oracle.damage.studies.summary import PairSummary, summarize
from phigate.oracle.headers.check import check_pair
from phigate.oracle.headers.excuses import excuse
from phigate.oracle.headers.kept import check_kept
from phigate.oracle.headers.pair import HeaderPair
from phigate.oracle.matching.by_content import Matched
from phigate.oracle.rules import OracleRules
from phigate.oracle.stages import stage
from phigate.oracle.text.dates import date_spellings

_MOST_TWINS = 8
_DESCRIBED_BY_A_SIDECAR = (".nii.gz", ".nii", ".npy", ".png", ".jpg", ".tif", ".dcm")
# The patient's name, ID and birth date, and the study's date and accession number.
_REPLACED = (0x00100010, 0x00100020, 0x00100030, 0x00080020, 0x00080050)
_KEYS_IN_MEMORY = 8
_UNREAD = {"unreadable_export", "over_limit"}


@dataclass
class Checked:
    """What was found in one released file, with all that is in it if it is an archive. It holds private values."""

    file: int
    # None for a folder, and for a file that could not be opened.
    digest: str | None = None
    originals: list[int] = field(default_factory=list)
    patient: bytes | None = None
    findings: list[Finding] = field(default_factory=list)
    groups: list[tuple[TextGroup, Finding | None]] = field(default_factory=list)
    summaries: list[PairSummary] = field(default_factory=list)
    pictures: int = 0
    pictures_read: int = 0
    # How many identifiers its originals' pictures showed.
    drawn: int = 0


class Checker:
    def __init__(self, release: Path, originals: Originals, rules: OracleRules, chance: float) -> None:
        """`chance` is that of an accidental match, which each file may run."""
        self._release, self.originals, self._rules = release, originals, rules
        self._others = OtherPatients(originals)
        self._reader = PictureReader()
        self._own = lru_cache(_KEYS_IN_MEMORY)(lambda values: OwnValues(values, chance))
        self._known = lru_cache(_KEYS_IN_MEMORY)(lambda own: KnownText(own.values))

    def check(self, file: int, name: str) -> Steps[Checked]:
        result, path = Checked(file), self._release / name
        names = [Text("file_name", name)]
        if path.is_symlink():
            names.append(Text("file_name", str(path.readlink())))
            result.findings.append(Finding(code="linked_export", channel="case"))
        try:
            payload = read_file(path)
        except Unusable as error:
            if not is_empty_folder(path):
                result.findings.append(Finding(code="unreadable_export", channel="case", detail=str(error)))
            result.findings += self._other_patients(names, Contents("unknown"), self._own(()), result)
            yield result
            return
        result.digest = digest_bytes(payload)
        yield None
        with stage(result.findings):
            for part in unpack(name, payload):
                is_the_file = part.payload is payload
                for is_light in self._check_part(
                    part, names if is_the_file else [Text("file_name", part.name)], result
                ):
                    if is_light and is_the_file:
                        yield None
        yield result

    def _check_part(self, part: Export, names: Sequence[Text], result: Checked) -> Iterator[bool]:
        """Between its steps, it gives whether it holds so little memory that it may wait."""
        contents, findings = part.contents, result.findings
        yield is_one_slice(contents)
        start = len(findings)
        matched = Matched()
        sources: list[Contents] = []
        unchanged: list[Contents] = []
        with stage(findings):
            matched = self.originals.matcher.match(contents, part.name)
            if not matched.originals and contents.format == "text":
                matched = self._described_by(part.name)
            unchanged = self._if_unchanged(contents, matched)
            sources = unchanged or list(map(self.originals.contents, matched.originals))
            if len(contents.planes) == len(sources) == 1 and not contents.pyramid:
                sources = [around_frame(sources[0], matched.plane, exact=matched.identical)]
        result.originals += matched.originals
        result.patient = result.patient or next(map(self.originals.patient, matched.originals), None)
        values = self._key(matched)
        own = self._own(shared_values(values))
        if not is_litter(part.name, part.payload):
            findings += problem_findings([contents], self._rules)
            if not sources and contents.format != "archive":
                findings.append(Finding(code="no_original", channel="case"))
        is_light = bool(unchanged) and is_one_slice(contents)
        yield is_light
        if contents.planes or contents.pyramid:
            own = self._check_pictures(contents, sources, own, result, may_differ=not unchanged)
        yield is_light
        with stage(findings):
            findings += own.search(part, [*contents.texts, *names])
            findings += search_files_own(values, part)
        yield is_light
        with stage(findings):
            findings += self._other_patients(names, contents, own, result)
            doubts = (group for group in doubtful_names(contents) if not own.holds(squeeze(fold(group.wording))))
            result.groups += [(group, None) for group in doubts]
        yield is_light
        with stage(findings):
            if sources and contents.format == "dicom":
                twins = map(self.originals.contents, matched.twins[:_MOST_TWINS])
                findings += self._check_header(sources, list(twins), contents, own, findings[start:], result)
        excused = (excuse(item, own.case, [contents], self._rules) for item in findings[start:])
        findings[start:] = settled(excused, [contents])

    def _described_by(self, name: str) -> Matched:
        """A converter's sidecar has the originals of the picture whose name it shares."""
        for suffix in _DESCRIBED_BY_A_SIDECAR:
            other = str(PurePosixPath(name).with_suffix(suffix))
            with suppress(Unusable):
                part = next(unpack(other, read_file(self._release / other)))
                return self.originals.matcher.match(part.contents, part.name)
        return Matched()

    def _if_unchanged(self, export: Contents, matched: Matched) -> list[Contents]:
        """The original's header, if the file has all of its pictures as they were and no other."""
        if matched.identical and len(matched.originals) == 1 and all(plane.place == PIXELS for plane in export.planes):
            # Removing a private attribute is never a fault.
            held: tuple[Text | Blob | Problem, ...] = (*export.texts, *export.blobs, *export.problems)
            private = any(item.place == "private_attribute" for item in held)
            header = self.originals.header_alone(matched.originals[0], len(export.planes), private=private)
            return [header] if header else []
        return []

    def _key(self, matched: Matched) -> list[HeaderValue]:
        numbers = (*matched.originals, *matched.twins[:_MOST_TWINS])
        values = [value for number in numbers for value in self.originals.key(number)]
        for patient in dict.fromkeys(map(self.originals.patient, numbers)):
            values += self.originals.values_of(patient)
        # A value that is in the path and in the header too is the header's.
        return distinct(sorted(values, key=lambda value: value.place == "file_name"))

    def _check_pictures(
        self, export: Contents, sources: Sequence[Contents], own: OwnValues, result: Checked, *, may_differ: bool
    ) -> OwnValues:
        """Gives the key, with what the originals' pictures add to it."""
        found, drawn = PictureText(export, sources), Drawn()
        with stage(found.findings):
            if sources and may_differ and not has_the_same_planes(export, sources):
                drawn = read_drawn(sources, export, self._reader, self._known(own))
        with stage(found.findings):
            found.read(self._reader, self._known(own), self._others, _StandIns(export, sources), drawn)
        with stage(found.findings):
            if drawn.keys:
                found.add_ink(judge_ink(export, sources, drawn, self._rules), drawn)
        result.findings += found.findings
        result.pictures += len(export.planes)
        result.pictures_read += len(found.boxes)
        result.drawn += len(drawn.identifiers)
        for group, leak in dict.fromkeys(found.groups):
            if leak and (leak := excuse(leak, own.case, [export], self._rules)).exempt:
                result.findings.append(leak)
            else:
                result.groups.append((group, leak))
        return self._own(tuple(distinct([*own.values, *values]))) if (values := drawn.values) else own

    def _other_patients(
        self, names: Sequence[Text], contents: Contents, own: OwnValues, result: Checked
    ) -> Iterator[Finding]:
        """And the file's own UIDs, which differ from file to file and so are not in `own`."""
        found = [(marker, text.place, text.tag) for marker, text in self._others.in_texts((*contents.texts, *names))]
        for blob in contents.blobs:
            found += [(marker, blob.place, blob.tag) for marker in self._others.in_blob(blob)]
        for marker, place, tag in found:
            if marker.kind == "uid" or not own.holds(marker.text):
                # Patients who were scanned together may share a UID.
                is_anothers = result.patient not in {None, marker.patient} and marker.kind != "uid"
                whose = "another patient's" if is_anothers else None
                result.patient = result.patient or marker.patient
                yield Finding(code="text_found", channel=place, kind=marker.kind, export=0, tag=tag, detail=whose)

    def _check_header(
        self,
        sources: Sequence[Contents],
        twins: Sequence[Contents],
        export: Contents,
        own: OwnValues,
        found: Sequence[Finding],
        result: Checked,
    ) -> list[Finding]:
        """Any of the twins may be its original, so damage counts only if it shows against them all."""
        candidates = [one for one in (sources[0], *twins) if one.format == "dicom"]
        pairs = [HeaderPair(one.header, export.header, 0, 0) for one in candidates if one.header and export.header]
        kept = [item for pair in pairs for item in check_kept(pair, own.identifiers, found)]
        # A header that could not be read is a failure already, and says nothing about damage.
        problems = (problem for one in (*candidates, export) for problem in one.problems)
        if not pairs or len(sources) > 1 or any(item.code in _UNREAD and item.tag is None for item in problems):
            return kept
        if len(summaries := set(map(summarize, pairs))) == 1:
            result.summaries.append(summaries.pop()._replace(export=result.file))
        return kept + min((list(check_pair(pair, self._rules)) for pair in pairs), key=len)


class _StandIns:
    """What a tool wrote into the header, and so may have drawn in place of an identifier."""

    def __init__(self, export: Contents, sources: Sequence[Contents]) -> None:
        self._export, self._sources = export, sources

    def __contains__(self, squeezed: object) -> bool:
        before, after = self._sources[0].header if self._sources else None, self._export.header
        new = (after.text(tag) for tag in _REPLACED if before and after and after.text(tag) != before.text(tag))
        return any(squeezed in _spellings(value) for value in new)


def _spellings(value: str) -> set[str]:
    return {squeeze(fold(value)), *date_spellings(value, set())}
