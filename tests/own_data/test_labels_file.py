"""The labels file, as people save it."""

import pytest
from support.own_images import HEADER, NAME, NAME_BOX, named_scan
from support.tiff_redactor import encoded

from phigate.corpus.labelled import LabelledCorpus
from phigate.model.errors import VisionGateError

FILE = "échos/Quillfeather.png"
ROW = f"{FILE},{NAME},{NAME_BOX}\n"


@pytest.fixture
def corpus_from(tmp_path):
    (tmp_path / "échos").mkdir()
    (tmp_path / FILE).write_bytes(encoded(named_scan(), "PNG"))

    def read(text):
        (tmp_path / "labels.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return LabelledCorpus(tmp_path, tmp_path / "labels.csv")

    return read


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + (HEADER + ROW).replace("\n", "\r\n"),
        "sep=;\n" + (HEADER + ROW).replace(",", ";"),
        (HEADER + ROW).replace(",", "\t"),
        (HEADER + ROW).replace(",", " , "),
        f"Boxes, first pass\n\n{HEADER},,,,,\n{ROW}\n\n",
        HEADER + ROW + HEADER + ROW,
        "File name,TEXT,X,Y,Width (px),Height (px)\n" + ROW,
        f'height,width,note,top,left,text,file,\n20,110,"a, b",4,6,"{NAME}",{FILE},\n',
        f"{HEADER}{FILE},{NAME},6.0e+00,4.4,110.000,19.5\n",
        f"{HEADER.replace(',', ';')}{FILE};{NAME};6,0;4,4;110;19,5\n",
        f"{HEADER}.\\E\u0301CHOS\\quillfeather.PNG,{NAME},{NAME_BOX}\n",
        f"file,text,left,top,width,height,kind,frame\n{ROW}",
    ],
)
def test_other_spellings_give_the_same_corpus(corpus_from, text):
    clean = corpus_from(HEADER + ROW)
    assert [(item.text, item.box) for item in clean.case(0).answers[0].identifiers] == [(NAME, (6, 4, 116, 24))]
    assert corpus_from(text).fingerprint == clean.fingerprint


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no column for file, text"),
        (ROW, "has no column for file, text"),
        ("file,text,left,top,right,bottom\n" + ROW, "has no column for width, height"),
        ("file,text,left,top,width,height,x\n" + ROW, "line 1: two columns stand for left"),
        (HEADER, "has no rows"),
        ((HEADER + ROW).encode("utf-16"), "is not UTF-8"),
        (f"{HEADER}\n{FILE},Marchetti, Odile,{NAME_BOX}\n", "line 3: has more cells"),
        (f'{HEADER}{FILE},"{NAME},{NAME_BOX}\n{ROW}', "line 2: has a quote that is not closed"),
        (f'{HEADER}{FILE},"Marchetti, Odile,{NAME_BOX}\n{FILE},"4829",{NAME_BOX}\n', "line 2: has a quote that is not"),
        (f'{HEADER.strip()},note\n{ROW.strip()},"see Odile\n{ROW}', "line 2: has a quote that is not closed"),
        (f"{HEADER}{ROW},{NAME},{NAME_BOX}\n", "line 3: file is empty"),
        (f"{HEADER}{FILE},,{NAME_BOX}\n", "line 2: text is empty"),
        (f"{HEADER}{FILE},{NAME},,,,\n", "line 2: left is empty"),
        (f"{HEADER}{FILE},{NAME},6,Odile,110,20\n", "line 2: top is not a number"),
        (f"{HEADER}{FILE},{NAME},6,4,1.100,20\n", "line 2: width may hold a thousands separator"),
        (f"{HEADER}{FILE},{NAME},0.02,0.01,0.3,0.1\n", "line 2: width and height must be more than 1"),
        (f"{HEADER}{FILE},{NAME},300,4,110,20\n", "line 2: the box is outside the image, which is 320×240"),
        (f"{HEADER}{FILE},{NAME},-50,4,20,20\n", "line 2: the box is outside the image"),
        (f"{HEADER}{FILE},{NAME},200,4,110,20\n", "line 2: the box is blank"),
        (f"{HEADER}{ROW}Marchetti.png,{NAME},{NAME_BOX}\n", "line 3: no file in the images folder"),
        (f"{HEADER}../Quillfeather.png,{NAME},{NAME_BOX}\n", "line 2: no file in the images folder"),
        (f"{HEADER}labels.csv,{NAME},{NAME_BOX}\n", "line 2: its file is not a DICOM image"),
        (f"{HEADER.strip()},frame\n{ROW.strip()},1\n", "line 2: frame is past the last one"),
        (f"{HEADER.strip()},place\n{ROW.strip()},Odile's\n", "line 2: place is not known"),
        (f"{HEADER.strip()},place\n{ROW.strip()},label\n", "line 2: the file has no such picture"),
    ],
)
def test_a_mistake_is_named_by_line_and_cause_and_never_by_value(corpus_from, text, message):
    with pytest.raises(VisionGateError, match=message) as raised:
        corpus_from(text)
    assert not any(word in str(raised.value).lower() for word in ("odile", "marchetti", "quillfeather"))
    assert raised.value.__context__ is None
