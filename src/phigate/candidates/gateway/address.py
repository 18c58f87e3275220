"""Where a DICOM gateway is, and where its exports come back."""

import ipaddress
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from phigate.model.errors import VisionGateError
from phigate.model.record import require

# An AE title has up to 16 printable ASCII characters, and no backslash.
_ADDRESS = re.compile(r"([ -\[\]-~]{1,16})@(?:\[([0-9A-Fa-f:.]+)\]|([\w.-]+)):([0-9]{1,5})")
_PORTS = range(1, 2**16)


@dataclass(frozen=True)
class GatewayAddress:
    title: str
    host: str
    port: int
    # One of these two is set.
    listen_port: int | None
    collect: Path | None

    @classmethod
    def parse(cls, to: str, listen_port: int | None, collect: Path | None) -> Self:
        match = _ADDRESS.fullmatch(to.strip())
        if not match or int(match[4]) not in _PORTS:
            raise VisionGateError("--dicom-to: write it as AET@HOST:PORT, such as ORTHANC@127.0.0.1:4242")
        require((listen_port is None) != (collect is None), "--dicom-to needs one of --dicom-from and --collect")
        require(listen_port is None or listen_port in _PORTS, "--dicom-from: give a port from 1 to 65535")
        require(collect is None or collect.is_dir(), "--collect: the folder does not exist")
        host = match[2] or match[3]
        # No name is looked up, so no resolver decides what is local.
        host = "127.0.0.1" if host.lower() == "localhost" else host
        return cls(match[1], host, int(match[4]), listen_port, collect and collect.resolve())

    @property
    def is_local(self) -> bool:
        with suppress(ValueError):
            return ipaddress.ip_address(self.host).is_loopback
        return False

    @property
    def listen_host(self) -> str:
        """Only a gateway on another machine needs a listener that other machines can reach."""
        if ":" in self.host:
            return "::1" if self.is_local else "::"
        return "127.0.0.1" if self.is_local else "0.0.0.0"

    def require_allowed(self, *, synthetic: bool) -> None:
        require(
            synthetic or self.is_local,
            "--dicom-to: this corpus may hold real PHI, so it is sent only to a loopback address such as 127.0.0.1",
        )
