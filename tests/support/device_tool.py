"""A redactor for the controls suite, as a command and as a class. A file named `habit` tells it how to misbehave."""

import io
import os
import subprocess
import sys
import time
from pathlib import Path

from PIL import Image


def redact(payload):
    habit = Path("habit").read_text() if Path("habit").exists() else ""
    if habit == "leak once":
        Path("habit").unlink()
        return payload
    if habit == "greedy child":
        subprocess.run([sys.executable, "-S", "-c", "b'x' * (400 << 20)"], check=True)
    if habit == "spike":
        held, until = [], time.process_time() + 0.02
        while time.process_time() < until or len(held) < 20:
            held.append(b"x" * 2**20)
        del held
    if habit == "hang":
        time.sleep(600)
    if habit == "die":
        os._exit(9)
    if habit == "crash":
        raise RuntimeError("Rose Hill")
    if habit == "retrain":
        Path("weights.bin").write_bytes(b"newer")
    page = Image.open(io.BytesIO(payload)).convert("RGB")
    page.paste((9, 9, 9) if habit == "other fill" else (0, 0, 0), (0, 0, page.width, 56))
    page.save(saved := io.BytesIO(), "PNG", compress_level=0 if habit == "uncompressed" else 6)
    return saved.getvalue()


class Redactor:
    local_only = True

    def __init__(self, tier):
        from phigate.model.errors import Unavailable
        from phigate.model.provenance import ReleaseProvenance

        if Path("unplugged").exists():
            raise Unavailable(f"the {tier} device is unplugged")
        self.provenance = ReleaseProvenance.from_files(model=["weights.bin"])
        if Path("allocator").exists():
            sys.modules["mlx.core"] = self

    def get_peak_memory(self):
        return int(Path("allocator").read_text())

    def process(self, request):
        from phigate.model.exchange import VisionOutput

        return VisionOutput(pages=tuple(redact(asset.payload) for asset in request.assets))


if __name__ == "__main__":
    _weights, source, target = sys.argv[1:]
    Path(target).write_bytes(redact(Path(source).read_bytes()))
