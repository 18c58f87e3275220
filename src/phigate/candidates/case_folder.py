"""A case laid out on disk for a tool that works on files, and the gathering of all that the tool wrote there."""

import json
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from phigate.candidates.exports import DECISION_FILE, can_share_folder, output_of, read_decision
from phigate.candidates.inputs import main_assets
from phigate.candidates.listing import Listing, unused_name
from phigate.model.exchange import CandidateFailure, VisionInput, VisionOutput
from phigate.model.payloads import Payload, chunks, write_payload

_INPUTS = "in"
_OUTPUTS = "out"
_REQUEST = "request.json"
# Where files that were written outside the export folder appear among the exports.
_ELSEWHERE = "written-elsewhere"


class CaseFolder:
    """Copies of the inputs in one folder and room for the exports in another, both inside `root`."""

    def __init__(self, root: Path, request: VisionInput) -> None:
        self.root = root
        self.input_dir = root / _INPUTS
        self.output_dir = root / _OUTPUTS
        self.request_file = root / _REQUEST
        self.names = distinct_names([asset.name for asset in request.assets])
        needed = {id(asset) for asset in main_assets(request)}
        self.optional = {
            name for name, asset in zip(self.names, request.assets, strict=True) if id(asset) not in needed
        }
        self._given: dict[str, Payload] = {_REQUEST: _request_json(request, self.names)}
        self._given |= {f"{_INPUTS}/{n}": asset.payload for n, asset in zip(self.names, request.assets, strict=True)}
        for name, payload in self._given.items():
            write_payload(root / name, payload)
        self.output_dir.mkdir()
        parents = {parent for name in self.names for parent in PurePosixPath(name).parents}
        self._our_folders = {str(top / parent) for parent in parents for top in map(PurePosixPath, (_INPUTS, _OUTPUTS))}

    def output_file(self, name: str) -> Path:
        path = self.output_dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def collect(self, *, in_place: bool, failure: CandidateFailure | None) -> VisionOutput:
        """Everything that the tool wrote or changed, wherever in `root` it lies."""
        found = Listing.of(self.root)
        home = f"{_INPUTS if in_place else _OUTPUTS}/"
        decision = read_decision(found.files.get(home + DECISION_FILE, b"{}")) or {}
        # Leaving its copy alone is an in-place tool's way to export it, unless the tool gave up.
        exports_untouched = in_place and not failure and not decision.get("abstain")

        def is_export(name: str, payload: Payload) -> bool:
            return (exports_untouched and name.startswith(home)) or not _same(self._given.get(name), payload)

        files: dict[str, Payload] = {}
        for name, payload in found.files.items():
            if is_export(name, payload):
                files[unused_name(_export_name(name, home), files)] = payload
        other_names = [_export_name(name, home) for name in found.other_names if name not in self._our_folders]
        return output_of(Listing(files, other_names, failure or found.failure))


def _export_name(name: str, home: str) -> str:
    return name.removeprefix(home) if name.startswith(home) else f"{_ELSEWHERE}/{name}"


def distinct_names(given: Iterable[str]) -> list[str]:
    """The assets' own names, numbered if they clash, as those built in memory do."""
    names = [str(PurePosixPath(name)) for name in given]
    if can_share_folder(names):
        return names
    return [f"{number}-{name}" for number, name in enumerate(names, start=1)]


def _request_json(request: VisionInput, names: list[str]) -> bytes:
    observations = [observation.to_json() for observation in request.observations]
    fields = {"track": request.track, "files": names, "languages": request.languages, "observations": observations}
    return json.dumps(fields).encode()


def _same(given: Payload | None, found: Payload) -> bool:
    if given is None or len(given) != len(found):
        return False
    return all(ours == theirs for ours, theirs in zip(chunks(given), chunks(found), strict=True))
