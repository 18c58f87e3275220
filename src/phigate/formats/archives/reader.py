"""The members of any archive, one at a time."""

from collections.abc import Iterator

from phigate.formats.archives.members import PLACE, Member, Room
from phigate.formats.archives.streams import stream_members
from phigate.formats.archives.tar import tar_members
from phigate.formats.archives.zip import zip_members
from phigate.formats.collector import Collector
from phigate.formats.quiet import quietly
from phigate.formats.signatures import ZIP_SIGNATURES, is_tar
from phigate.model.payloads import Payload


def members(found: Collector, payload: Payload, room: Room) -> Iterator[Member]:
    """Names, comments, owners and whatever is wrong go to `found`. Nothing is raised."""
    read = tar_members if is_tar(payload) else zip_members if payload[:4] in ZIP_SIGNATURES else stream_members
    remaining, is_whole = read(found, payload, room), False
    with found.attempt(PLACE, "the archive is cut short or malformed"):
        while True:
            with quietly():
                member = next(remaining, None)
            if is_whole := member is None:
                break
            assert member
            yield member
    if not is_whole:
        found.blob(PLACE, payload)
