"""The answer key that a real file gives by itself: the identifying values in its header, its text and its path."""

from collections.abc import Iterable

from phigate.corpus.file_key.forms import values_hidden, values_inside
from phigate.corpus.file_key.markers import markers_of
from phigate.corpus.file_key.paths import path_values
from phigate.corpus.file_key.values import HeaderValue, distinct
from phigate.corpus.user_images import Unusable
from phigate.formats.contents import Contents
from phigate.model.payloads import Payload

__all__ = ["HeaderValue", "distinct", "header_values", "markers_of", "path_values", "values_hidden", "values_inside"]


def header_values(payload: Payload, contents: Contents) -> list[HeaderValue]:
    """Raises `Unusable` if the header can't be read."""
    try:
        return distinct(_read(payload, contents))
    except Exception as error:  # each library has its own errors, and their text can quote the header
        cause = type(error).__name__
    raise Unusable(f"has a header that cannot be read ({cause})")


def _read(payload: Payload, contents: Contents) -> Iterable[HeaderValue]:
    # Imported here so that a job pays only for the formats that it meets.
    if contents.header is not None:
        from phigate.corpus.file_key.dicom import dicom_values

        return dicom_values(contents.header)
    from phigate.corpus.file_key.other_headers import READERS

    return READERS[contents.format](payload) if contents.format in READERS else ()
