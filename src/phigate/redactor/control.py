"""The privileged control: it knows the layout of the `controls` suite, so it proves the wiring and nothing else."""

from functools import cached_property
from importlib import metadata
from pathlib import Path

from phigate.formats.contents import Contents, Level, Pixels, Plane
from phigate.formats.read import read_contents
from phigate.formats.tiles import plan_tiles
from phigate.model.exchange import VisionInput, VisionOutput
from phigate.model.geometry import Box
from phigate.model.places import PIXELS
from phigate.model.provenance import ReleaseProvenance
from phigate.model.tracks import VisionTrack
from phigate.redactor.coverage import Coverage, Inspection, apply_coverage, discard_extras
from phigate.redactor.holds import decide, observed_hold_reasons

_MASKED_ROWS = 56
_CARRIER_LEVEL = 250
_TILE_PX = 128


class SyntheticVisionControl:
    local_only = True

    @cached_property
    def provenance(self) -> ReleaseProvenance:
        here = Path(__file__).parent
        return ReleaseProvenance.from_files(
            model=[here / f"{name}.py" for name in ("control", "coverage", "holds", "packet", "router")],
            preprocessing={"masked_rows": _MASKED_ROWS, "carrier_level": _CARRIER_LEVEL},
            model_license=[Path(file.locate()) for file in metadata.files("phigate") or () if file.name == "LICENSE"],
            packages=["phigate", "numpy", "imagecodecs", "pydicom"],
        )

    def process(self, request: VisionInput) -> VisionOutput:
        tiled = request.track is VisionTrack.WSI
        coverages = [_redact(read_contents(asset.payload), tiled) for asset in request.assets]
        return decide(coverages, observed_hold_reasons(request))


def _redact(contents: Contents, tiled: bool) -> Coverage:
    inspections = [_inspect(plane, tiled) for plane in contents.planes if plane.place == PIXELS]
    return apply_coverage(contents, inspections + discard_extras(contents), rescan=_shows_carrier, rgb=True)


def _inspect(plane: Plane, tiled: bool) -> Inspection:
    width, height = plane.size
    banner = (0, 0, width, min(_MASKED_ROWS, height))
    return Inspection(frame=plane.frame, detections=(banner,), masks=_tile_masks(plane, banner) if tiled else (banner,))


def _tile_masks(plane: Plane, banner: Box) -> tuple[Box, ...]:
    """The banner, tile by tile. A refused plan gives no masks, and the coverage gate then withholds the page."""
    plan = plan_tiles([Level(*plane.size, _TILE_PX, _TILE_PX)], tile_size=_TILE_PX)
    boxes = () if plan.refusals else (tile.box for batch in plan.batches() for tile in batch)
    return tuple((left, top, right, min(bottom, banner[3])) for left, top, right, bottom in boxes if top < banner[3])


def _shows_carrier(pixels: Pixels, _: Inspection) -> bool:
    red, green, blue = (pixels[..., channel] > _CARRIER_LEVEL for channel in range(3))
    return bool((red & green & blue).any())
