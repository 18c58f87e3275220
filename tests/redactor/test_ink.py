"""What the finder makes of ink that the reader can't be trusted on."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from phigate.corpus.typefaces import open_font
from phigate.text_finder import Scan, TextFinder, Word
from phigate.text_finder.look import start_looks
from phigate.text_finder.outlines import LineOutline
from phigate.text_finder.strips import cut_strips
from phigate.text_finder.trails import with_trails


def write(*lines, font="mono", size=12):
    picture = Image.new("L", (320, 200), 30)
    for place, text in lines:
        ImageDraw.Draw(picture).text(place, text, fill=255, font=open_font(font, size))
    return np.array(picture)[..., None]


def test_two_lines_in_one_outline_do_not_pass_for_one():
    pixels = write(((40, 60), "Physician: Dr."), ((40, 73), "Vasudha Borah"))
    assert next(cut_strips(pixels, LineOutline(90, 75, 100, 15, 0, 0.5))).outruns("Physician: Dr.", 0, 300)


@pytest.mark.parametrize("text", ["HELLO HOLLOW HILL", "eeee sese aaaa", "COOL DOLL 0000", "gypsy jiggly Ébène"])
@pytest.mark.parametrize("font", ["sans_bold", "serif"])
def test_one_line_is_not_taken_for_two(text, font):
    strip = next(cut_strips(write(((20, 60), text), font=font, size=20), LineOutline(95, 75, 150, 8, 0, 0.9)))
    assert not strip.is_two_lines
    assert not strip.is_dotted


@pytest.mark.parametrize("rise", [0, 20])
def test_calipers_on_speckle_are_not_masked_as_unread_text(rise):
    picture = Image.fromarray(np.random.default_rng(1).integers(40, 90, (200, 320), np.uint8))
    pen = ImageDraw.Draw(picture)
    for x, y in np.linspace((60, 100), (220, 100 - rise), 28).round():
        pen.rectangle((x, y, x + 1, y + 1), fill=255)
    for x, y in ((60, 100), (220, 100 - rise)):
        pen.line((x - 5, y, x + 5, y), fill=255)
        pen.line((x, y - 5, x, y + 5), fill=255)
    assert all(line.confidence > 0.6 for line in TextFinder.default().scan(np.array(picture)[..., None]).lines)


def test_a_loop_is_followed_across_the_rule_that_it_is_written_on():
    picture = Image.new("L", (320, 200), 240)
    pen = ImageDraw.Draw(picture)
    pen.line((0, 106, 320, 106), fill=60, width=2)
    for left in range(60, 160, 14):
        pen.ellipse((left, 70, left + 12, 120 if left == 88 else 98), outline=20, width=2)
    (look,) = start_looks(np.array(picture)[..., None], Scan())
    (word,) = with_trails([Word("logo", (60, 70, 170, 100), 0.8)], look, np.zeros((200, 320), bool))
    assert word.trails == (0, 0, 0, 21)


def test_a_number_is_followed_through_bone_to_its_last_digit():
    pixels = write(((40, 60), "6941616864"))
    end = np.flatnonzero((pixels > 200).any(axis=(0, 2)))[-1]
    pixels[:, 62:100] = 255
    (look,) = start_looks(pixels, Scan())
    (word,) = with_trails([Word("694", (40, 64, 61, 74))], look, np.zeros((200, 320), bool))
    assert word.trails[0] == 0
    assert abs(61 + word.trails[2] - end) <= 2


def test_coloured_type_is_read_on_speckle_as_bright_as_it_is():
    speckle = np.random.default_rng(2).integers(110, 230, (100, 160), np.uint8).repeat(2, axis=0).repeat(2, axis=1)
    pixels = np.dstack([speckle] * 3)
    pixels[write(((40, 60), "call 555 0185"), font="sans_bold", size=13)[..., 0] > 140] = (90, 220, 240)
    assert "call5550185" in [line.text.replace(" ", "") for line in TextFinder.default().scan(pixels).lines]


def test_faint_type_under_a_strong_edge_is_read_to_its_ends():
    pixels = write(((20, 100), "Policlinica del Mar"), size=19) // 24
    pixels[:103] = 225
    assert [line.text for line in TextFinder.default().scan(pixels).lines] == ["Policlinica del Mar"]
