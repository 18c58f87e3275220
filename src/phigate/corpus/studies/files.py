"""A study's object as an input file. Its key is read back from what it holds, so that nothing is left out."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from pydicom.dataset import Dataset

from phigate.corpus.canvas import Canvas
from phigate.corpus.dicom_file import attribute_texts, encode_dataset
from phigate.corpus.people import plain_letters
from phigate.model.answers import AssetKey, Identifier
from phigate.model.exchange import VisionAsset
from phigate.model.ps3_15 import rule_for
from phigate.model.tags import tag_path

_CONTENT_SEQUENCE = 0x0040A730
_CHARACTER_SETS = {
    "ISO_IR 100": "latin_1",
    "ISO_IR 192": "utf_8",
    "ISO_IR 144": "cyrillic",
    "ISO 2022 IR 87": "iso_2022",
}


@dataclass
class Instance:
    dataset: Dataset
    frames: Sequence[Canvas] = ()
    # Identifiers that the attributes' text doesn't show: in an overlay, an icon or a document.
    others: list[Identifier] = field(default_factory=list)

    def file(self, name: str, kinds: Mapping[str, str]) -> tuple[VisionAsset, AssetKey]:
        """`kinds` has the kind of each identifying value of the case, by its text."""
        self.dataset.file_meta.MediaStorageSOPInstanceUID = self.dataset.SOPInstanceUID
        drawn = [item for frame in self.frames for item in frame.identifiers]
        key = AssetKey(
            file=name,
            identifiers=tuple(dict.fromkeys((*drawn, *self.others, *self._written(kinds)))),
            keep=tuple(keep for frame in self.frames for keep in frame.keeps),
        )
        return VisionAsset(payload=encode_dataset(self.dataset), kind="dicom", name=name), key

    def innocent_words(self, kinds: Mapping[str, str]) -> set[str]:
        """The words that a redactor may leave, which must therefore be in nobody's name."""
        texts = [mark.span.text for frame in self.frames for mark in frame.marks if not mark.is_identifier]
        joined = " ".join([*texts, *(text for _, _, text in attribute_texts(self.dataset))])
        for value in sorted(kinds, key=len, reverse=True):
            joined = joined.replace(value, " ")
        return set(re.findall("[a-z]+", plain_letters(joined)))

    def _written(self, kinds: Mapping[str, str]) -> Iterator[Identifier]:
        declared = self.dataset["SpecificCharacterSet"]
        character_set = _CHARACTER_SETS[declared.value[-1] if declared.VM > 1 else declared.value]
        for tags, vr, text in attribute_texts(self.dataset):
            if vr == "TM":
                held = dict.fromkeys(text.split("\\"), "time") if rule_for(tags[-1]) else {}
            elif vr == "UI":
                held = {value: kinds[value] for value in text.split("\\") if value in kinds}
            else:
                held = {value: kind for value, kind in kinds.items() if value in text}
            for value, kind in held.items():
                conditions = () if value.isascii() else (character_set,)
                place = _place(tags, vr)
                yield Identifier(kind=kind, text=value, place=place, tag=tag_path(tags), conditions=conditions)


def _place(tags: tuple[int, ...], vr: str) -> str:
    if any(tag >> 16 & 1 for tag in tags):
        return "private_attribute"
    if tags[0] >> 16 == 2:
        return "file_meta"
    if vr == "UI":
        return "uid"
    if len(tags) > 1:
        return "report_item" if tags[0] == _CONTENT_SEQUENCE else "sequence"
    return "free_text" if vr in {"ST", "LT", "UT"} else "metadata"
