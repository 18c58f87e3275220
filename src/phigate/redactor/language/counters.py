"""Read whose page this is, and its "page n of m", for the packet check."""

import re
from collections.abc import Sequence

from phigate.model.folding import fold_each
from phigate.redactor.language.fields import find_fields
from phigate.redactor.language.layout import Cell

_COUNTER = re.compile(
    r"\b(?:page|pagina|pag|pg|p|hoja|feuille|sheet)\W{0,3}([\dli]{1,3}) ?(?:of|sur|de|/) ?([\dli]{1,3})\b"
)
# The labels of the number that a hospital keeps for a patient, as against a visit, a specimen or a telephone.
_RECORD_LABELS = {"mrn", "pid", "urn", "ipp", "nhc", "record", "chart", "dossier", "expediente", "historia"}
_PATIENT_LABELS = {"patient", "pt", "paciente", "hospital", "id"}
_LOOK_ALIKES = str.maketrans("oli", "011")


def read_counter(cells: Sequence[Cell]) -> tuple[int, int] | None:
    for cell in cells:
        if match := _COUNTER.search(fold_each(" ".join(token.text for token in (*cell.tokens, *cell.right)))):
            number, total = (int(group.translate(_LOOK_ALIKES)) for group in match.groups())
            if number and total:
                return number, total
    return None


def read_record_numbers(pages: Sequence[Sequence[Cell]]) -> list[str | None]:
    """Each page's. A page with no such label that we know may still show the number that another has under one."""
    labelled = [_labelled_record_number(cells) for cells in pages]
    known = set(labelled) - {None}
    return [
        number
        or next((text for cell in cells for token in cell.tokens if (text := _comparable(token.text)) in known), None)
        for number, cells in zip(labelled, pages, strict=True)
    ]


def _labelled_record_number(cells: Sequence[Cell]) -> str | None:
    fields = [field for cell in cells for field in find_fields(cell) if field.holds == "number" and field.value]
    for labels in (_RECORD_LABELS, _PATIENT_LABELS):
        for field in fields:
            if any(token.key in labels for token in field.label):
                return _comparable("".join(token.text for token in field.value))
    return None


def _comparable(number: str) -> str:
    return "".join(filter(str.isalnum, fold_each(number))).translate(_LOOK_ALIKES)
