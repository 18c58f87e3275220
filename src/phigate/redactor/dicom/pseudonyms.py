"""Replacements made from a secret: equal originals get equal ones, and none can be traced back without it."""

import hmac
import re
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, timedelta

_LEAST_SHIFT_DAYS, _SHIFT_RANGE_DAYS = 400, 3000
_DATE_AND_TIME = re.compile(r"(\d{4})(\d\d)?(\d\d)?(\d{0,6}(?:\.\d{1,6})?)(?:[+-]\d{4})?")


@dataclass(frozen=True)
class Pseudonyms:
    secret: bytes = field(repr=False)

    def uid(self, original: str) -> str:
        return f"2.25.{uuid.UUID(bytes=self._digest('uid', original)[:16], version=4).int}"

    def patient_id(self, patient: str) -> str:
        return self._digest("patient", patient)[:8].hex().upper()

    def shifted(self, value: str, patient: str) -> str:
        """A DA or DT value moved back by the patient's number of days, with no time zone. Empty if it is no date."""
        days = _LEAST_SHIFT_DAYS + int.from_bytes(self._digest("dates", patient)) % _SHIFT_RANGE_DAYS
        # Older files write 1997.04.24.
        if found := _DATE_AND_TIME.fullmatch(re.sub(r"^(\d{4})[.-](\d\d)[.-]", r"\1\2", value.strip())):
            year, month, day, time = found.groups("")
            with suppress(ValueError, OverflowError):
                moved = date(int(year), int(month or 1), int(day or 1)) - timedelta(days)
                return moved.isoformat().replace("-", "")[: len(year + month + day)] + time
        return ""

    def _digest(self, purpose: str, value: str) -> bytes:
        return hmac.digest(self.secret, f"{purpose}:{value}".encode(errors="replace"), "sha256")
