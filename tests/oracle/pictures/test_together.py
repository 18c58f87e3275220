"""What the lines of one picture say about each other."""

import pytest

from phigate.oracle.in_place.clearing import NOT_CLEARED, Fill, Ruling
from phigate.oracle.in_place.together import Together, code_of

NOISE = Ruling(None, Fill.FILLER)
LIKE_NOISE = Ruling(NOT_CLEARED, resembles=lambda fill: fill is Fill.FILLER)


def codes(*rulings):
    return [Together(rulings).settle(ruling).code for ruling in rulings]


def test_a_doubtful_line_is_cleared_by_the_fill_that_most_of_its_page_has():
    rulings = NOISE, NOISE, LIKE_NOISE
    assert Together(rulings).settle(LIKE_NOISE) == NOISE


@pytest.mark.parametrize(
    "others",
    [[], [NOISE], [NOISE, NOISE, LIKE_NOISE], [Ruling(None, Fill.PAINT)] * 5],
    ids=["alone", "one other", "as many in doubt", "another fill"],
)
def test_a_doubtful_line_stays_so_without_that(others):
    assert codes(LIKE_NOISE, *others)[0] == NOT_CLEARED


def test_no_page_excuses_a_leak():
    assert codes(Ruling("ink_legible"), *[NOISE] * 20)[0] == "ink_legible"


def test_faint_shadows_on_every_line_add_up_to_a_leak_and_one_does_not():
    faint, none = NOISE._replace(shadow_z=2.4), NOISE._replace(shadow_z=0)
    assert codes(*[faint] * 6, none) == [*["ink_recoverable"] * 6, None]
    assert codes(faint, *[none] * 6) == [None] * 7


def test_an_identifier_takes_its_worst_line():
    assert code_of([NOISE, LIKE_NOISE, Ruling("ink_legible")]) == "ink_legible"
    assert code_of([NOISE, LIKE_NOISE]) == NOT_CLEARED
    assert code_of([NOISE]) is None
