"""A small notation for lines of a record, and the spans that it gives.

`{born}` is one of the patient's values, `[square brackets]` hold clinical text to keep, `<40-90>` or `<0.6-1.3>` is a
number from that range, and the rest is plain: labels, titles and connecting words.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from random import Random

from phigate.corpus.canvas import KEEP, PLAIN, Span
from phigate.corpus.people import Patient, make_address, make_name, make_phone, telling_day, with_digits
from phigate.corpus.scenes.wording import WORDING, Wording

_PARTS = re.compile(r"\{(\w+)\}|\[([^]]+)\]|([^{\[]+)")
_RANGE = re.compile(r"<([\d.]+)-([\d.]+)>")
_OLDEST_PLAIN_AGE = 89
# The forms of these kinds of identifier, for `with_digits`. The hosts and networks are reserved ones.
_CODES = {
    "plan_number": ("XGH%########", "%EG#-TE#-MK##", "W%## ### ###"),
    "account_number": ("%#########", "V000%######", "%###-####-##"),
    "licence_number": ("MD-%#####", "A%######", "%##-###-###"),
    "vehicle_id": ("%KLM###", "GT-%##-RW", "%### JZX", "1HGCM%####A######"),
    "device_id": ("US%##B####", "%#####WX#", "PJN%#####H"),
    "url": ("https://portal.example.org/chart/%#######", "pacs.example.net/view?study=%#######"),
    "ip_address": ("10.%#.1##.%#", "192.168.%#.1##", "172.2#.%#.1##"),
}


@dataclass
class Phrases:
    """Fills in lines for one patient, in the patient's language."""

    patient: Patient
    rng: Random
    # The patient's name as this system prints it.
    name: str = field(repr=False)

    @property
    def wording(self) -> Wording:
        return WORDING[self.patient.language]

    def spans(self, line: str) -> list[Span]:
        line = self.numbers(line.replace("{title}", self.wording.titles[self.patient.name.female]))
        found = [
            self._value(value) if value else Span((kept or plain).strip(), KEEP if kept else PLAIN)
            for value, kept, plain in _PARTS.findall(line)
        ]
        return [span for span in found if span.text]

    def numbers(self, line: str) -> str:
        return _RANGE.sub(self._number, line)

    def _number(self, limits: re.Match[str]) -> str:
        value = self.rng.uniform(float(limits[1]), float(limits[2]))
        return f"{value:.{len(limits[1].partition('.')[2])}f}".replace(".", self.wording.decimal_mark)

    def _value(self, name: str) -> Span:
        patient, rng = self.patient, self.rng
        if name in _CODES:
            return Span(with_digits(rng, rng.choice(_CODES[name])), name)
        values: dict[str, tuple[str, Callable[[], str]]] = {
            "name": ("name", lambda: self.name),
            "full_name": ("name", lambda: patient.name.full),
            "surname": ("name", lambda: patient.name.family),
            "given": ("name", lambda: patient.name.given),
            "age": ("age" if patient.age > _OLDEST_PLAIN_AGE else PLAIN, lambda: f"{patient.age:03}Y"),
            "relative": ("name", lambda: make_name(rng, patient.language, patient.origin).full),
            "mrn": ("mrn", lambda: patient.mrn),
            "accession": ("accession", lambda: patient.accession),
            "national_id": ("national_id", lambda: patient.national_id),
            "born": ("birth_date", lambda: patient.spell(patient.born)),
            "seen": ("date", lambda: patient.spell(patient.seen)),
            "later": ("date", lambda: patient.spell(telling_day(patient.seen + timedelta(rng.randrange(14, 120))))),
            "street": ("address", lambda: patient.street),
            "town": ("address", lambda: patient.town),
            "site": ("address", lambda: patient.site),
            "site_phone": ("phone", lambda: patient.site_phone),
            "other_address": ("address", lambda: ", ".join(make_address(rng, patient.language))),
            "phone": ("phone", lambda: patient.phone),
            "other_phone": ("phone", lambda: make_phone(rng, patient.language)),
            "fax": ("fax", lambda: make_phone(rng, patient.language)),
            "email": ("email", lambda: patient.email),
            "clinician": ("clinician", lambda: patient.clinician.signed(rng)),
            "referrer": ("clinician", lambda: patient.referrer.signed(rng)),
            "referrer_surname": ("clinician", lambda: patient.referrer.family),
            "institution": ("institution", lambda: patient.institution),
        }
        kind, text = values[name]
        return Span(text(), kind)
