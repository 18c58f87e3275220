"""The tools that docs/field.md compares, and how each is found and run."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

_RECIPES = Path(__file__).parent / "recipes"
_VERSION = "import sys; from importlib.metadata import version; print([version(name) for name in sys.argv[1:]][0])"


class Found(NamedTuple):
    version: str
    # The interpreter that runs phigate, and the arguments of `phigate run` that name the candidate.
    python: str
    arguments: list[str]


@dataclass(frozen=True)
class Tool:
    name: str
    how: str
    takes_images: bool = False
    # The Python distribution that holds it. Without one, it is a program of the same name.
    distribution: str | None = None
    # Without a command, it is a registered candidate, and phigate must be installed beside it.
    command: str | None = None

    def find(self, environments: Sequence[Path] = ()) -> Found | None:
        """Look for a package in this environment, then in the given ones, then along PATH."""
        if self.distribution is None:
            program = shutil.which(self.name)
            banner = _printed([program, "--version"]) if program else None
            return self._as_command(banner.split()[2], program) if banner else None
        folders = [*(str(path.absolute() / "bin") for path in environments), *os.get_exec_path()]
        pythons = [sys.executable, *(shutil.which("python", path=folder) for folder in folders)]
        needed = [self.distribution] if self.command else [self.distribution, "phigate"]
        for python in dict.fromkeys(filter(None, pythons)):
            if version := _printed([python, "-c", _VERSION, *needed]):
                return self._as_command(version, python) if self.command else Found(version, python, [self.name])
        return None

    def _as_command(self, version: str, program: str) -> Found:
        return Found(version, sys.executable, ["--command", f"{shlex.quote(program)} {self.command}"])


def _recipe(name: str) -> str:
    return f"{shlex.quote(str(_RECIPES / f'run_{name}.py'))} {{input_dir}} {{output_dir}}"


def _printed(arguments: list[str]) -> str | None:
    finished = subprocess.run(arguments, capture_output=True, text=True, check=False)
    return finished.stdout.strip() if finished.returncode == 0 else None


TOOLS = (
    Tool("reference", "phigate's own baseline.", takes_images=True, distribution="phigate"),
    Tool(
        "presidio",
        "Presidio's image redactor, with Tesseract and `en_core_web_lg`. It masks pixels and leaves headers alone.",
        takes_images=True,
        distribution="presidio-image-redactor",
    ),
    Tool(
        "dentdeid",
        "The `share` profile, with OCR. It is made for dental images, and masks all the text that it finds.",
        takes_images=True,
        distribution="dentdeid",
        command=_recipe("dentdeid"),
    ),
    Tool("deid", "Its own recipe: header rules, and pixel boxes for the scanners that it lists.", distribution="deid"),
    Tool("dicom-anonymizer", "Its default rules. It edits headers only.", distribution="dicom-anonymizer"),
    Tool(
        "isocenter",
        "Its default profile. It masks pixels only in zones that the user sets for each device, and we set none.",
        distribution="isocenter",
        command=_recipe("isocenter"),
    ),
    Tool(
        "gdcmanon",
        "Its basic profile, which keeps the original values encrypted in the file. It edits headers only.",
        command="-e -p passphrase -i {input} -o {output}",
    ),
)
