"""What joins the key from an original's other parts, and that one file's values never reach another's."""

import io

from PIL import Image, ImageCms
from pydicom.dataset import Dataset
from support.series import ct_dataset, encoded_dataset

from phigate.audit.originals import read_originals
from phigate.formats.dicom.dictionary import is_private
from phigate.formats.dicom.elements import PIXEL_TAGS
from phigate.formats.dicom.reader import public_part, read_header
from phigate.formats.read import read_contents


def test_a_number_in_a_colour_profile_joins_the_key_and_its_makers_words_do_not(tmp_path):
    stock = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    marked = stock.replace("sRGB built-in".encode("utf-16-be"), "Y95805864    ".encode("utf-16-be"))
    keys = []
    for profile in (stock, marked):
        Image.new("RGB", (8, 8)).save(saved := io.BytesIO(), "PNG", icc_profile=profile)
        (tmp_path / "a.png").write_bytes(saved.getvalue())
        keys.append([value.text for value in next(filter(None, read_originals(tmp_path, 0, "a.png"))).values])
    assert keys == [[], ["Y95805864"]]


def test_the_same_bytes_are_read_afresh_in_another_character_set_or_sequence():
    def texts(**attributes):
        contents = read_contents(encoded_dataset(ct_dataset(0, 0, **attributes)))
        return {(text.tag, text.value) for text in contents.texts}

    latin, cyrillic = "Иванов".encode("iso8859_5").decode("latin-1"), "Иванов"
    assert ("00204000", latin) in texts(SpecificCharacterSet="ISO_IR 100", ImageComments=latin)
    assert ("00204000", cyrillic) in texts(SpecificCharacterSet="ISO_IR 144", ImageComments=cyrillic)
    item = Dataset()
    item.ImageComments = "again"
    assert texts(ImageComments="again", RequestAttributesSequence=[item]) >= {
        ("00204000", "again"),
        ("00400275/00204000", "again"),
    }


def test_a_headers_public_part_reads_as_the_header_does(samples):
    for path in sorted((samples / "dicom").iterdir()):
        whole = read_header(payload := path.read_bytes())
        if whole.data is payload:
            public = [one for one in whole if not is_private(one.tag) and one.tag not in PIXEL_TAGS]
            short = read_header(public_part(whole))
            assert [one.tag for one in short] == [one.tag for one in public], path.name
            assert [one.text for one in short] == [one.text for one in public], path.name
