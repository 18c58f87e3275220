"""Each line is written with the words that must be masked, and no others, in «guillemets»."""

import re
from random import Random

import pytest

from phigate.redactor.language.counters import read_counter, read_record_numbers
from phigate.redactor.language.known import KnownValues
from phigate.redactor.language.layout import lay_out
from phigate.redactor.language.lexicon import load_lexicon
from phigate.redactor.language.verdicts import mask_identifiers
from phigate.text_finder.results import TextLine, Word


def cells_of(page):
    """Rows are parted by newlines, and the phrases of a row by bars. A word that ends in ~ was read with doubt."""
    phrases = []
    for row, line in enumerate(re.sub("[«»]", "", page).split("\n")):
        for column, text in enumerate(line.split(" | ")):
            lefts = range(250 * column, 10_000, 30)
            boxes = [(left, 24 * row, left + 26, 24 * row + 14) for left in lefts]
            confidences = [0.4 if word.endswith("~") else 1 for word in text.split()]
            phrases.append(TextLine(tuple(map(Word, text.replace("~", "").split(), boxes, confidences))))
    return lay_out(phrases, load_lexicon())


def check(page, hints=()):
    cells = cells_of(page)
    mask_identifiers(cells, KnownValues(hints))
    words = re.sub("[«»~]", "", page).replace(" | ", " ").split()
    tokens = [token for cell in cells for token in cell.tokens]
    masked = [word for word, token in zip(words, tokens, strict=True) if token.masked]
    assert masked == " ".join(re.findall("«(.*?)»", page.replace("~", ""))).split()


@pytest.mark.parametrize(
    "page",
    [
        "«OKAFOR^CHIDI»",
        "«Rose Hill»",
        "«YOUNG, GRACE» F",
        "«Petit, Pierre»",
        "«Luz Blanco Iglesias»",
        "«john kowalski»",
        "«PAT HILL»",
        "«MARINO SALINAS BRÍGIDA»",
        "Validé par le Dr «A naï Dupré» le soir",
        "«FRENCH. MARIA»",
        "«crosby Hospital»",
        "«J0SETTE P0Z0»",
        "Seen by Dr. «Hand» in clinic today.",
        "Dr «Pat Long»",
        "Estimado Dr. «Bueno:»",
        "Merci de revoir «M. Parent» rapidement.",
        "Patient: «Summer Day» Sex: F",
        "Name | «Sunny Field»",
        "«Mercy General»",
        "«Summit Medical Center»",
        "«Hôpital de la Source»",
        "«BAPTIST MED CTR»",
        "«Northfield clinic»",
        "«Petit_François»",
        "pt is «Lyric Pant»",
        "«Johann Vaca Prieto» Im 87/133",
        "«DRUM, PAT» | KIDNEY, LEFT",
        "«Carreño, íñigo»",
        "«C/ Mayor 110»",
        "«cía Verdú»",
        "«Hôpital du Va1 Fleuri»",
        "«15006 A Coruña»",
        "«MAS AROCA,. PELAYO»",
        "«96 allée es Acacias, 37300 Tours»",
        "«163 bis tue des Tilleuls, 89700 Sens»",
        "«Green Pant» | White Matter | Long Axis",
        "P: «BOND-HOPE» | NON-CONTRAST",
        "Performed by «van Engeland Lisa»",
        "«SISTER GILL»",
        "«Bello 28-MAR-72»",
        "Printed «28-MAR-72»",
        "«Clínica Virgen de1 Valle»",
        "«12 Station Road, Reading RG1 1AA»",
        "«4 bis rue des Fleurs, 69003 Lyon»",
        "«C/ Mayor 12, 28013 Madrid»",
        "She lives at «80 Main Street, Normal, IL 61761» with her son.",
    ],
)
def test_names_and_places(page):
    check(page)


@pytest.mark.parametrize(
    "page",
    [
        "DOB «07/22/1961» M",
        "«2024-03-14» 14:32:07",
        "«23-0CT-2025»",
        "«21-Ju|-84»",
        "née le «1er août 1978»",
        "el «5 de marzo de 2022» a las 10",
        "on «May 3, 2019» she had 5 mg",
        "«18/1 1/2013»",
        "«US380B3 046»",
        "«10- JU L-2016»",
        "«May 28; 1994.» | au «01 99 oo] 76 27.»",
        "«200 -07-05»",
        "«25 dejulio de 1946» | call «505.555:0112»",
        "DOB: «16 September 1960»\nS5-1",
        "«RN4G 983 068» M | RECIBIDO «21//17»",
        "«G/23/188» | «03./07/1978» | «08/2440» | 40/1500",
        "F.nac.: «28/451M» | «14 a90 7942»",
        "call «(614) 555~0126» with questions",
        "«1993_08_12» | «1990 MAY 14» | «1972-01»",
        "Exam No «F6695» | PatID «4134» | Study: «SPA879» | Study: CT Head",
        "Te1. «912 13 S1 02»",
        "call «(611) 555-0114» or «01.23.45.67.89»",
        "NIR «1 85 05 78 006 084 36»",
        "«12.345.678-Z»",
        "«QQ 12 34 56 C»",
        "MRN: «4711»",
        "Record no.\n«4711»",
        "«S24-1234» A1",
        "«j.doe@example.org»",
        "Age «94 years»",
    ],
)
def test_dates_and_numbers(page):
    check(page)


@pytest.mark.parametrize(
    "page",
    [
        "RT KIDNEY LONG | C5-1 3.5MHz | TIS0.4 MI 1.4",
        "W 1500 L -600 | 512 x 512 | Im: 34/120 | TR 2000 TE 80",
        "Sodium 140 135-145 mmol/L",
        "Platelets 250000 /uL",
        "BP 130/84 mmHg, age 45 years",
        "White Blood Cells | 7.2 | 4.0 - 11.0",
        "Hospital Course\nHistory of Present Illness\nOutpatient Clinic",
        "Small left effusion. Known Crohn's disease. Continue Xarelto 20 mg.",
        "Maladie de Crohn connue. Cholécystectomie par cœlioscopie.",
        "Cirugía General\nRIÑÓN DERECHO\nSin adenopatías mediastínicas.",
        "Patient position: supine\nPage 1 of 2",
        "MR BRAIN",
        "TR3737TE102 | TR 4245TE114",
        "4.5\n0.67",
        "Prélèvement àjeun. El dolor interrumpeel sueño.",
        "Aplcal 4 Chamber",
        "the patient wil folow up",
    ],
)
def test_clinical_text_is_kept(page):
    check(page)


@pytest.mark.parametrize(
    "page",
    [
        "Exam date: «Jan 13,»\n«1977»\nModality: CT",
        "Birth Date: «14»\n«September 2008»",
        "Physician: Dr. «Meghan»\n«Long»\nCT ABDOMEN",
        "Institution: «North Valley»\n«Clinic»",
        "Address: «12 Mill Pass,»\n«Normal, IL»\n«61761»\n2.5 mm",
        "PatientName: «Short Spine»",
        "Patient Narne: «wing»",
        "Exam date: «ppr 09, 1985»",
        "Signature\n«B Can»",
        "Op: «C. Long»",
        "Paciente: «Primitivo Cámara»\nTalla: 170 cm\n«Cámara Primitivo»",
        "«Apellidios» | «Espejo»",
        "NIR: «2 98 03 46 583 723.38»",
        "Name: «Brzezinski,»\n«308~»",
        "Signature\n«Unto»",
        "Patient Name:\n«JEAN»\n«DEEP»\nMRN: «4711»",
        "«Patient Romain»\n«close»",
        "Té1. «01 99 00 G4~ 39»",
        "Firma\n«Primitiva Valenciano»",
        "Établissement «Polyclisque du Val Fleuri»",
        "appeler «+33 2 01»",
    ],
)
def test_a_labelled_value_is_masked_however_it_is_wrapped_or_misread(page):
    check(page)


@pytest.mark.parametrize(
    "page", ["«12 y~ 2001»", "«Brend~ Long»", "«413/68~»", "110/70", "150 -~ 400", "120 kV~ 2300 mA"]
)
def test_a_line_that_was_read_badly_is_masked_but_for_its_measurements(page):
    check(page)


def test_a_long_number_is_masked_whatever_scraps_surround_it():
    scraps = "Address: Name: Tel. DOB Dr de C/ Signature Rose HILL, left 12 4.5 mm 1960 May ı ł x: Röt: # : | ( - 1 …"
    rng = Random(0)
    for _ in range(400):
        lines = [
            [(rng.choice(["", *scraps.split()]), rng.choice([0, 0.4, 0.7, 1, 1])) for _ in range(rng.randint(1, 4))]
            for _ in range(3)
        ]
        phrases = [
            TextLine(
                tuple(
                    Word(text, (30 * at, 20 * row, 30 * at + 26, 20 * row + 14), sure)
                    for at, (text, sure) in enumerate(line)
                )
            )
            for row, line in enumerate([*lines, [("48213907", 1)]])
        ]
        cells = lay_out(phrases, load_lexicon())
        mask_identifiers(cells, KnownValues(()))
        assert cells[-1].tokens[0].masked


def test_clinical_terms_that_ran_together_are_kept():
    check("CTHEAD\nPrevious reactiontocontrast")


def test_a_header_value_is_found_when_it_is_broken_up_and_misread():
    check("«ab c 1O4 7»", hints=["ABC1047"])


def test_an_unknown_word_is_masked_in_any_case():
    check("reviewed by «zxqwvbnmkl» today")


def test_a_name_is_remembered_but_not_where_it_is_a_word():
    check("Patient: «Mark White»\n«Mark» was well.\nWhite cell count is normal.")


def test_the_header_gives_names_and_numbers_away():
    check("Hope to follow\n4711")
    check("«Hope» to follow\n«4711»", hints=["HOPE^ANN", "4711"])


@pytest.mark.parametrize("text", ["Page 2 of 3", "page 2 sur 3", "Página 2 de 3", "Page | 2/3"])
def test_counters(text):
    assert read_counter(cells_of(text)) == (2, 3)


def test_record_numbers_are_told_from_other_numbers():
    pages = ["Tel: 555 0100\nMRN: AB-1005", "N.º de historia\nAB1OO5", "Ref AB-1005", "IPP : AB1006", "Acc: 99887766"]
    assert read_record_numbers([cells_of(page) for page in pages]) == ["ab1005", "ab1005", "ab1005", "ab1006", None]
