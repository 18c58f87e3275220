"""What a result is bound to: model, preprocessing, hardware, runtime and licences, as digests."""

import os
import platform
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, Self

import psutil

from phigate.model.digests import digest_file, digest_json
from phigate.model.record import Digest, Record, require

_SYNTHETIC_DATA_TERMS = "phigate's generated cases, Apache-2.0"


class ReleaseProvenance(Record):
    model_digest: Digest
    preprocessing_digest: Digest
    hardware_digest: Digest
    runtime_digest: Digest
    model_license_digest: Digest
    dataset_license_digest: Digest

    @property
    def digest(self) -> str:
        return digest_json(self.to_json())

    @classmethod
    def from_files(
        cls,
        *,
        model: Iterable[str | Path],
        preprocessing: Any = None,
        model_license: Iterable[str | Path] = (),
        dataset_license: Iterable[str | Path] = (),
        packages: Iterable[str] = (),
        runtime: Mapping[str, str] | None = None,
    ) -> Self:
        """Bind files or folders, a JSON value of settings, this host, and the named packages' versions."""
        return cls(
            model_digest=digest_files(model),
            preprocessing_digest=digest_json(preprocessing),
            hardware_digest=digest_json(host_manifest()),
            runtime_digest=digest_json([runtime_manifest(packages), dict(runtime or {})]),
            model_license_digest=digest_files(model_license),
            dataset_license_digest=digest_json([_SYNTHETIC_DATA_TERMS, digest_files(dataset_license)]),
        )


def digest_files(paths: Iterable[str | Path]) -> str:
    """Digest the contents of files and folders. Where they lie doesn't count, so a copy has the same digest."""
    digests: list[str] = []
    for path in map(Path, paths):
        require(path.exists(), "provenance: a file or folder to digest does not exist")
        files = sorted(path.rglob("*")) if path.is_dir() else [path]
        digests += [digest_file(file) for file in files if file.is_file() and "__pycache__" not in file.parts]
    return digest_json(digests)


def host_manifest() -> dict[str, str]:
    """This machine's processor, memory and system. It names neither the host nor the user."""
    return {
        "system": platform.system(),
        "release": platform.release(),
        "machine": platform.machine(),
        "processor": _processor(),
        "cores": str(os.cpu_count()),
        "memory_gib": str(round(psutil.virtual_memory().total / 2**30)),
    }


def runtime_manifest(packages: Iterable[str] = ()) -> dict[str, str]:
    """The versions of Python and of the named distributions."""
    return {"python": platform.python_version()} | {name: metadata.version(name) for name in packages}


@cache
def _processor() -> str:
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().splitlines() if listing.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return names[0] if names else platform.processor()
