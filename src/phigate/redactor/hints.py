"""The identifying values in a DICOM header, which are likely to be burned in as well."""

from io import BytesIO

from phigate.formats.quiet import quietly
from phigate.model.payloads import Payload

_KEYWORDS = frozenset({"PatientID", "OtherPatientIDs", "AccessionNumber", "InstitutionName", "PatientAddress"})
_HEADER_BYTES = 4 * 2**20


def header_hints(payload: Payload) -> list[str]:
    import pydicom

    try:
        with quietly():
            dataset = pydicom.dcmread(BytesIO(payload[:_HEADER_BYTES]), stop_before_pixels=True, force=True)
            return [
                str(item.value) for item in dataset if item.value and (item.VR == "PN" or item.keyword in _KEYWORDS)
            ]
    except Exception:  # hints only add to what the pixels say, so a header that pydicom refuses costs little
        return []
