"""wordfreq's files are read as wordfreq reads them."""

import pytest
import wordfreq

from phigate.model.tracks import LANGUAGES
from phigate.model.word_lists import frequency_bands


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_bands_are_wordfreqs_own(language):
    small = frequency_bands(language, "small")
    assert small == wordfreq.get_frequency_list(language, "small") == frequency_bands(language, "large")[:600]
