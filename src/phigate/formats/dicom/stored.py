"""A DICOM frame as it is stored, for those who write the same encoding again."""

from pydicom.uid import UID

from phigate.formats.collector import Budget, Collector
from phigate.formats.contents import Pixels
from phigate.formats.dicom.elements import PIXEL_TAGS, Walk
from phigate.formats.dicom.images import Image
from phigate.formats.dicom.reader import read_header
from phigate.formats.quiet import decode_quietly
from phigate.model.payloads import Payload

_TRANSFER_SYNTAX = 0x00020010


def stored_frames(payload: Payload, indexes: list[int]) -> list[Pixels]:
    """Each as rows × columns × samples, with no palette or colour conversion applied. Raises `Unreadable`."""

    def decode() -> list[Pixels]:
        header = read_header(payload)
        data = next(element for element in header.elements if element.tag in PIXEL_TAGS)
        syntax = UID(header.meta.text(_TRANSFER_SYNTAX))
        image = Image(Collector("dicom", Budget()), Walk(header.data, 0), header.by_tag, data, syntax)
        frames = image.frames("pixels")
        return [frames.decode(index)[0] for index in indexes]

    return decode_quietly(decode, "pixels")
