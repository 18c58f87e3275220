"""OpenPHI-Vision: run a redactor on planted identifiers, and gate on what it really exported."""

from phigate.model.answers import AssetKey, Identifier, Keep
from phigate.model.cases import VisionCase
from phigate.model.errors import VisionGateError
from phigate.model.exchange import VisionAsset, VisionCandidate, VisionInput, VisionOutput
from phigate.model.observations import FieldReading, PageFacts
from phigate.model.provenance import ReleaseProvenance
from phigate.model.tracks import VisionTrack
from phigate.openphi_vision.library import load_vision_cases, run_openphi_vision, synthetic_vision_cases
from phigate.openphi_vision.policy import VisionGatePolicy
from phigate.redactor.control import SyntheticVisionControl

__all__ = [
    "AssetKey",
    "FieldReading",
    "Identifier",
    "Keep",
    "PageFacts",
    "ReleaseProvenance",
    "SyntheticVisionControl",
    "VisionAsset",
    "VisionCandidate",
    "VisionCase",
    "VisionGateError",
    "VisionGatePolicy",
    "VisionInput",
    "VisionOutput",
    "VisionTrack",
    "load_vision_cases",
    "run_openphi_vision",
    "synthetic_vision_cases",
]
