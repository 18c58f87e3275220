"""The kinds of identifier. Reports show only these words, so that a user's label can't carry a name into one."""

import re
from collections.abc import Mapping

OTHER = "other"

# Each kind, with the other words that people use for it.
_SYNONYMS = {
    "name": "patient patient_name full_name person person_name first_name last_name given_name family_name surname",
    "clinician": "doctor physician provider staff operator referring_physician physician_name doctor_name",
    "address": "location street city town zip zip_code postcode postal_code",
    "institution": "hospital clinic facility site organisation organization institution_name department",
    "date": "study_date exam_date service_date admission_date discharge_date date_time datetime",
    "birth_date": "dob birthday born date_of_birth patient_birth_date",
    # A time of day, which Safe Harbor allows and PS3.15's Basic Profile does not.
    "time": "study_time",
    "age": "age_over_89 patient_age",
    "phone": "tel telephone mobile phone_number telephone_number",
    "fax": "fax_number",
    "email": "mail email_address",
    "national_id": "ssn social_security_number nhs nhs_number passport",
    "mrn": "patient_id pid record_number medical_record_number hospital_number",
    "plan_number": "health_plan insurance insurance_number member_id policy_number",
    "account_number": "account",
    "licence_number": "licence license license_number certificate",
    "vehicle_id": "vehicle vin plate licence_plate license_plate",
    "device_id": "device serial serial_number device_serial udi station",
    "url": "link website",
    "ip_address": "ip",
    "accession": "accession_number acc",
    "uid": "uuid",
    "barcode": "qr qr_code",
    OTHER: "",
}
KINDS = tuple(_SYNONYMS)
_KIND_BY_WORD = {word.replace("_", ""): kind for kind, words in _SYNONYMS.items() for word in (kind, *words.split())}

# The 18 identifiers of 45 CFR 164.514(b)(2)(i), in its order, with the kinds that stand for each.
SAFE_HARBOR: Mapping[str, tuple[str, ...]] = {
    "names": ("name", "clinician"),
    "places": ("address", "institution"),
    "dates_and_ages": ("date", "birth_date", "age"),
    "telephone_numbers": ("phone",),
    "fax_numbers": ("fax",),
    "email_addresses": ("email",),
    "social_security_numbers": ("national_id",),
    "medical_record_numbers": ("mrn",),
    "health_plan_numbers": ("plan_number",),
    "account_numbers": ("account_number",),
    "licence_numbers": ("licence_number",),
    "vehicle_identifiers": ("vehicle_id",),
    "device_identifiers": ("device_id",),
    "urls": ("url",),
    "ip_addresses": ("ip_address",),
    "biometrics": (),
    "faces": (),
    "other_unique_codes": ("accession", "uid", "barcode", OTHER),
}


def known_kind(word: str) -> str | None:
    """The kind that a word means, however it is spaced or cased."""
    return _KIND_BY_WORD.get(re.sub(r"[\W_]", "", word.lower()))
