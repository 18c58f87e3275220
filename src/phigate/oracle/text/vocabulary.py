"""Words that are in an export for other reasons than that somebody is called so."""

from functools import cache
from itertools import chain

from phigate.model.folding import words
from phigate.model.tracks import LANGUAGES
from phigate.model.word_lists import frequency_bands

# What stands before a name, or is glued to one.
TITLES = frozenset(
    words(
        "dr dra dre doctor docteur prof pr md rn phd jr sr sra ii iii mr mrs ms miss mme mlle "
        "patient paciente pat pt name nom nombre anon anonymous anonymized subject id"
    )
)
PARTICLES = frozenset(words("de del der den la le du des van von da di el al bin ibn and"))
# A made-up institution or address has these too.
PLACE_WORDS = frozenset(
    words(
        "institut institute instituto infirmary memorial regional community clinique polyclinique hopital hospitalier "
        "cabinet imagerie radiologie clinica policlinica centro sanatorio universitario medico rue avenue boulevard "
        "chemin calle avenida plaza paseo"
    )
)
FILE_WORDS = frozenset(
    words("page image img frame label scan slide file dcm png jpg jpeg tif tiff pdf svs nii gz json")
)
# DICOM's own dictionary has most of what tools write. These are the rest, and the anatomy of descriptions.
_MORE = """
    retain option clean basic profile modified full dates shifted removed redacted blank dummy fake hidden safe harbor
    unknown none null nobody person private public final draft copy new old best good done pass free open close strong
    hash salt seed key mask box black white gray grey red green blue brown dark light small large big little long short
    low high left right upper lower front back top side north south east west day week month year early late young
    head brain face eye ear nose neck chin jaw chest heart lung lungs breast back spine arm hand wrist finger hip leg
    knee shin foot heel bone skin liver colon blood child baby man male female mass cyst pain normal plain routine
    general medical hospital clinic health center centre university street road saint siemens philips canon toshiba
    hologic agfa fuji kodak samsung aperio leica adobe apple pillow python ghost march april may june august will can
    case mark grand gdcmanon dcmodify dicognito pixelmed orthanc karnak presidio
"""


@cache
def technical_words() -> frozenset[str]:
    from pydicom.datadict import DicomDictionary  # type: ignore[attr-defined]
    from pydicom.uid import UID_dictionary  # type: ignore[attr-defined]

    names = [entry[2] for entry in DicomDictionary.values()] + [entry[0] for entry in UID_dictionary.values()]
    return frozenset(words(" ".join([*names, _MORE]))) | FILE_WORDS


def is_ordinary_word(word: str, *, common: bool = False) -> bool:
    """Whether a word stands in its own right, as "forward" does, though it holds the name Ward.

    A `common` one is used once in a million words. Rarer ones include people's user names.
    """
    return word in technical_words() or any(word in _listed(language, common) for language in LANGUAGES)


@cache
def _listed(language: str, common: bool) -> frozenset[str]:
    return frozenset(chain.from_iterable(frequency_bands(language, "small" if common else "large")))
