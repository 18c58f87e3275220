"""XMP and other XML: the values without the markup, whose names ("li", "Page") would pass for short surnames."""

import html
import re

from phigate.formats.collector import Collector

_VALUE = re.compile(r""">([^<>]++)<|=\s*+"([^"<]*+)"|=\s*+'([^'<]*+)'|<!--([^<>]*+)>""")


def read_xml(found: Collector, place: str, packet: bytes) -> None:
    found.blob(place, packet)
    wide = "utf-16-be" if packet.startswith((b"\xfe\xff", b"\0<")) else "utf-16-le"
    text = packet.decode(wide if b"\0" in packet[:4] else "utf-8", "replace")
    # The brackets let text outside any element count too.
    for match in _VALUE.finditer(f">{text}<"):
        value = match[match.lastindex or 0]
        if not value.startswith(("http://ns.adobe.com/", "http://www.w3.org/", "http://purl.org/", "adobe:ns:")):
            found.text(place, html.unescape(value))
