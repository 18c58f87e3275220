"""The reference redactor: a baseline that sees only what any candidate sees. It is not a clinical tool."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from phigate.formats.contents import Contents, Pixels, Plane, Unreadable
from phigate.formats.read import read_contents
from phigate.model.digests import digest_source
from phigate.model.exchange import VisionInput, VisionOutput
from phigate.model.geometry import grow, region
from phigate.model.places import PIXELS
from phigate.model.provenance import ReleaseProvenance
from phigate.model.record import require
from phigate.model.tiers import DeviceTier
from phigate.model.tracks import VisionTrack
from phigate.redactor.coverage import Coverage, Inspection, apply_coverage, discard_extras
from phigate.redactor.dicom.export import DicomFiles
from phigate.redactor.holds import decide, observed_hold_reasons
from phigate.redactor.language.counters import read_counter, read_record_numbers
from phigate.redactor.language.known import KnownValues
from phigate.redactor.language.layout import Cell, lay_out
from phigate.redactor.language.lexicon import load_lexicon
from phigate.redactor.language.verdicts import is_plausible, mask_identifiers
from phigate.redactor.masks import plan_masks
from phigate.redactor.packet import PacketPage, check_packet, identity_token
from phigate.redactor.slides import export_slide
from phigate.text_finder import Scan, TextFinder
from phigate.text_finder.barcodes import decode_barcodes
from phigate.text_finder.views import make_views

# They hold no picture to export, and may hold anything else.
_LEFT_OUT = {"dicomdir", "archive", "text", "unknown"}
_PACKAGES = ("numpy", "opencv-python-headless", "zxing-cpp", "wordfreq", "mimesis", "pydicom", "tifffile", "pikepdf")
_LEAST_SECRET_BYTES = 16


class _Page(NamedTuple):
    asset: int
    plane: Plane
    scan: Scan
    cells: list[Cell]


class ReferenceRedactor:
    local_only = True

    def __init__(
        self,
        *,
        models: str | Path | None = None,
        tier: DeviceTier = DeviceTier.CPU,
        webgpu: bool = False,
        threads: int = 1,
        secret: bytes | None = None,
    ) -> None:
        long_enough = secret is None or (isinstance(secret, bytes) and len(secret) >= _LEAST_SECRET_BYTES)
        require(long_enough, f"secret: must be at least {_LEAST_SECRET_BYTES} random bytes")
        self._secret = secret
        self._finder = TextFinder(models=models, tier=tier, webgpu=webgpu, threads=threads)
        self._lexicon = load_lexicon()

    @cached_property
    def provenance(self) -> ReleaseProvenance:
        return ReleaseProvenance.from_files(
            model=[self._finder.weights.detector, self._finder.weights.reader],
            preprocessing=digest_source(
                "redactor",
                "text_finder",
                "model/ps3_15",
                "model/folding.py",
                "model/word_lists.py",
                "runtimes/quantise.py",
                "runtimes/reader.py",
                "runtimes/weights.py",
            ),
            model_license=self._finder.weights.licences,
            packages=_PACKAGES,
            runtime=self._finder.runtime.manifest,
        )

    def close(self) -> None:
        self._finder.close()

    def process(self, request: VisionInput) -> VisionOutput:
        try:
            return self._process(request)
        except Unreadable:
            return decide([Coverage(reasons=("unreadable_input",))], ())

    def _process(self, request: VisionInput) -> VisionOutput:
        payloads = [asset.payload for asset in request.assets]
        inputs = [read_contents(payload) for payload in payloads]
        dicom = DicomFiles({at: payloads[at] for at, file in enumerate(inputs) if file.format == "dicom"}, self._secret)
        shown = {at: (file.format == "dicom" and dicom.document(at)) or file for at, file in enumerate(inputs)}
        files = {at: file for at, file in shown.items() if file.format not in _LEFT_OUT}
        if not files:
            return decide([Coverage(reasons=("unsupported_format",))], ())
        # A packet that came with no facts about its pages has to be read for them.
        is_packet = request.track is VisionTrack.CROSS_DOCUMENT and not any(
            item.kind == "page" for item in request.observations
        )
        pages = list(self._read_pages(files, is_packet))
        holds = observed_hold_reasons(request) + (_packet_reasons(request, pages) if is_packet else ())
        mask_identifiers([cell for page in pages for cell in page.cells], KnownValues(dicom.known_values))
        coverages = []
        for at, file in files.items():
            inspections = _inspections(pages, at) + discard_extras(file)
            if inputs[at].format == "dicom":
                coverages.append(dicom.export(at, file, inspections, _barcode_survives))
            elif file.format == "slide":
                coverages.append(export_slide(payloads[at], file))
            else:
                coverages.append(apply_coverage(file, inspections, rescan=_barcode_survives))
        return decide(coverages, holds)

    def _read_pages(self, files: Mapping[int, Contents], is_packet: bool) -> Iterator[_Page]:
        planes = [(asset, plane) for asset, file in files.items() for plane in file.planes if plane.place == PIXELS]
        plausible = partial(self._is_plausible, exact_numbers=is_packet)
        scans = self._finder.scan_all((plane.pixels() for _, plane in planes), plausible=plausible)
        for (asset, plane), scan in zip(planes, scans, strict=True):
            yield _Page(asset, plane, scan, lay_out(scan.lines, self._lexicon))

    def _is_plausible(self, text: str, *, exact_numbers: bool) -> bool:
        # The quick reading may drop one of a pair of digits, which matters only where numbers are compared.
        return is_plausible(text, self._lexicon) and not (exact_numbers and sum(map(str.isdigit, text)) >= 3)


def _inspections(pages: Sequence[_Page], asset: int) -> list[Inspection]:
    own = (page for page in pages if page.asset == asset)
    return [plan_masks(page.cells, page.scan.barcodes, frame=page.plane.frame, size=page.plane.size) for page in own]


def _packet_reasons(request: VisionInput, pages: Sequence[_Page]) -> tuple[str, ...]:
    key = secrets.token_bytes(32)
    packet = []
    for page, record_number in zip(pages, read_record_numbers([page.cells for page in pages]), strict=True):
        number, total = read_counter(page.cells) or (None, None)
        identity = record_number and identity_token(record_number, key=key)
        digest = f"{request.assets[page.asset].digest}:{page.plane.frame}"
        packet.append(PacketPage(identity=identity, number=number, total=total, content_digest=digest))
    return check_packet(packet).reasons


def _barcode_survives(pixels: Pixels, inspection: Inspection) -> bool:
    """Error correction can restore a code that its mask only partly covers, so look again around the large masks."""
    size = pixels.shape[1], pixels.shape[0]
    large = (mask for mask in inspection.masks if min(mask[2] - mask[0], mask[3] - mask[1]) >= 40)
    return any(decode_barcodes(make_views(pixels[region(grow(mask, 60, size))])[0]) for mask in large)
