"""Native DICOM, PDF, JPEG, TIFF and slide files, with a different identifier in each hiding place."""

from importlib import import_module

from phigate.corpus.recipe import CaseRecipe
from phigate.model.cases import VisionCase
from phigate.model.tracks import VisionTrack

# Each track's module and format. A module is imported only when a case is drawn, since it needs its format's library.
_MAKERS = {
    VisionTrack.DOCUMENT: ("pdf", "pdf"),
    VisionTrack.IMAGE: ("photos", "jpeg"),
    VisionTrack.DICOM: ("dicom", "dicom"),
    VisionTrack.WSI: ("slides", "slide"),
}
TRACKS = tuple(_MAKERS)


def formats_of(recipe: CaseRecipe) -> tuple[str, ...]:
    with_tiff = recipe.track == VisionTrack.IMAGE and recipe.index % 2
    return tuple(recipe.pinned.get("formats", ("jpeg", "tiff") if with_tiff else _MAKERS[recipe.track][1:]))


def make_case(recipe: CaseRecipe) -> VisionCase:
    maker = import_module(f"{__name__}.{_MAKERS[recipe.track][0]}")
    return recipe.case(maker.make_files(recipe), languages=[recipe.language])
