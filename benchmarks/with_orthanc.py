"""Run a command beside Orthanc as a gateway: python -m benchmarks.with_orthanc COMMAND...

Orthanc listens on every address, so both run in a network namespace of their own, which has only loopback.
"""

import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from phigate.candidates.isolation import leave_network

_DICOM_PORT = 4242


def find_orthanc() -> str | None:
    return shutil.which("Orthanc") or shutil.which("Orthanc", path="/usr/sbin")


def main(command: list[str]) -> int:
    if not (program := find_orthanc()) or leave_network() != "enforced":
        sys.exit("this needs Orthanc, and a network namespace")
    # Its database goes beside its settings.
    with tempfile.TemporaryDirectory() as folder:
        for path in (Path(__file__).parent / "recipes").glob("orthanc.*"):
            shutil.copy(path, folder)
        orthanc = subprocess.Popen([program, "orthanc.json"], cwd=folder, stderr=subprocess.DEVNULL)
        try:
            while not _listening():
                if orthanc.poll() is not None:
                    sys.exit("Orthanc did not start")
                time.sleep(0.1)
            return subprocess.run(command, check=False).returncode
        finally:
            orthanc.kill()
            orthanc.wait()


def _listening() -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", _DICOM_PORT)) == 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
