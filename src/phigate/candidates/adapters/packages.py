"""What an adapter knows about its tool's installed packages, without importing them."""

import importlib.util
from collections.abc import Iterable, Sequence
from importlib import metadata
from pathlib import Path

from phigate.model.digests import digest_source
from phigate.model.errors import install_hint
from phigate.model.provenance import ReleaseProvenance


def missing_extra(module: str, extra: str) -> str | None:
    return None if importlib.util.find_spec(module) else install_hint(extra)


def package_provenance(modules: Iterable[str], distributions: Sequence[str], **programs: str) -> ReleaseProvenance:
    """Bind the tool's code, rules and weights as they lie on disk, its licences, and our adapters."""
    folders = [folder for module in modules for folder in _folders_of(module)]
    files = [file for name in distributions for file in metadata.files(name) or ()]
    licences = [Path(file.locate()) for file in files if file.name.upper().startswith("LICEN")]
    return ReleaseProvenance.from_files(
        model=folders,
        preprocessing=digest_source("candidates/adapters"),
        model_license=[licence for licence in licences if licence.is_file()],
        packages=[*distributions, "numpy", "pillow", "pydicom"],
        runtime=programs,
    )


def _folders_of(module: str) -> list[str]:
    spec = importlib.util.find_spec(module)
    return list(spec.submodule_search_locations or ()) if spec else []
