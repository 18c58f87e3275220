"""Native DICOM, PDF, JPEG, TIFF and slide files, with a different identifier in each hiding place."""

from importlib import import_module

from phigate.corpus.recipe import CaseRecipe
from phigate.corpus.suites.containers.secrets import Secrets
from phigate.model.cases import VisionCase
from phigate.model.tracks import VisionTrack

# Each is imported only when its track is asked for, since each needs its format's library.
_MAKERS = {
    VisionTrack.DOCUMENT: "pdf",
    VisionTrack.IMAGE: "photos",
    VisionTrack.DICOM: "dicom",
    VisionTrack.WSI: "slides",
}
TRACKS = tuple(_MAKERS)


def make_case(recipe: CaseRecipe) -> VisionCase:
    maker = import_module(f"{__name__}.{_MAKERS[recipe.track]}")
    return recipe.case(maker.make_files(recipe, Secrets(recipe)), languages=[recipe.language])
