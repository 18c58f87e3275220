"""A file in no format that can be assessed. It never passes, but whatever can be got out of it is searched."""

import zlib
from contextlib import suppress

from phigate.formats.collector import Collector
from phigate.formats.contents import Problem
from phigate.formats.embedded import ZLIB_STARTS
from phigate.formats.pillow_frames import add_pillow_frames
from phigate.model.payloads import Payload

_PLACE = "stray_file"
_LONGEST_TEXT_BYTES = 16 * 2**20
_OTHER_PICTURES = {b"GI": "GIF", b"P4": "PPM", b"P5": "PPM", b"P6": "PPM"}
_CONTROLS_AS_SPACES = bytes(32 if byte < 32 and byte != 10 else byte for byte in range(256))


def read_stray(found: Collector, payload: Payload) -> None:
    found.problem(Problem("stray_file", _PLACE, "in none of the formats that can be read"))
    unread = payload
    with suppress(OSError, SyntaxError, ValueError, zlib.error):  # it only began like a picture or a stream
        if payload[:2] in _OTHER_PICTURES:
            add_pillow_frames(found, payload, _OTHER_PICTURES[payload[:2]], _PLACE, _PLACE)
        elif payload[:2] in ZLIB_STARTS:
            stream = zlib.decompressobj()
            data = stream.decompress(payload, found.budget.inflatable_bytes + 1)
            found.budget.spend_inflated(len(data), _PLACE)
            found.inner_file(_PLACE, data)
            unread = stream.unused_data if stream.eof else payload
    found.blob(_PLACE, unread)
    # Short words are looked for only in texts.
    if len(payload) <= _LONGEST_TEXT_BYTES and payload.find(b"\0", 0) < 0:
        found.string(_PLACE, payload[:].translate(_CONTROLS_AS_SPACES))
