"""Reading a user's command: its arguments, its placeholders, and the files that it names."""

import difflib
import os
import re
import shlex
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Self

from phigate.model.digests import digest_bytes
from phigate.model.errors import VisionGateError
from phigate.model.record import require

PLACEHOLDERS = ("input", "output", "input_dir", "output_dir", "request")
_PLACEHOLDER = re.compile(r"\{(" + "|".join(PLACEHOLDERS) + r")\}")
_SHELL_OPERATOR = re.compile(r"\|\|?|&&?|;|<|[12&]?>>?(&[12]|\{\w+\})?")
_USE_A_SHELL = """to use one, write: sh -c 'TOOL "$1" > "$2"' sh {input} {output}"""


@dataclass(frozen=True)
class CommandLine:
    arguments: tuple[str, ...] = field(repr=False)
    executable: Path = field(repr=False)
    placeholders: frozenset[str]

    @classmethod
    def parse(cls, command: str, *, batch: bool = False) -> Self:
        """Split as a shell would, and refuse a command that no case could run."""
        if not batch:
            return cls._parse(command)
        try:
            line = cls._parse(command)
        except VisionGateError as error:
            raise VisionGateError(str(error).replace("--command", "--batch").replace("{input} or ", "")) from None
        require(line.placeholders <= {"input_dir", "output_dir"}, "--batch takes only {input_dir} and {output_dir}")
        return line

    @classmethod
    def _parse(cls, command: str) -> Self:
        arguments = tuple(os.path.expanduser(argument) for argument in _split(command))  # noqa: PTH111, keeps "./"
        placeholders = frozenset(name for argument in arguments for name in _PLACEHOLDER.findall(argument))
        executable = _find_program(arguments[0])
        for argument in arguments:
            _refuse_misspelling(argument)
        require(placeholders - {"request"}, "--command needs {input} or {input_dir}, to get the files")
        require(
            "input" in placeholders or not placeholders >= {"output", "input_dir"},
            "--command: {output} is one file's export, so it needs {input}; with {input_dir}, use {output_dir}",
        )
        return cls(arguments, executable, placeholders)

    @property
    def per_file(self) -> bool:
        return bool(self.placeholders & {"input", "output"})

    @property
    def in_place(self) -> bool:
        return not self.placeholders & {"output", "output_dir"}

    def filled(self, paths: Mapping[str, Path]) -> list[str]:
        """The arguments to run. The paths are absolute, so no file's name can pass for an option."""
        return [_PLACEHOLDER.sub(lambda match: str(paths[match[1]]), argument) for argument in self.arguments]

    def named_files(self) -> list[Path]:
        """The program, and the scripts, weights and settings that its arguments name."""
        words = [word for argument in self.arguments[1:] for word in _possible_paths(argument)]
        modules = [name.replace(".", "/") for flag, name in pairwise(self.arguments) if flag == "-m"]
        packages = [Path(name) for name in modules if os.path.isfile(f"{name}/__main__.py")]  # noqa: PTH113
        files = [str(self.executable), *words, *(f"{name}.py" for name in modules)]
        return [Path(file) for file in files if _is_bound(file)] + packages

    def settings(self) -> list[str]:
        """Digests of the arguments, less the paths of named files: a copy elsewhere is the same candidate."""
        settings = []
        for argument in self.arguments[1:]:
            option, _, value = argument.partition("=")
            text = "" if _is_bound(argument) else option if _is_bound(value) else argument
            settings.append(digest_bytes(os.fsencode(text)))
        return settings


def _possible_paths(argument: str) -> list[str]:
    return list(dict.fromkeys([argument, argument.partition("=")[2], *argument.split()]))


def _is_bound(word: str) -> bool:
    # Not a log, which changes as the tool runs. Path.is_file would raise on inline code that is too long for a name.
    return os.path.isfile(word) and os.access(word, os.R_OK) and not word.endswith(".log")  # noqa: PTH113


def _split(command: str) -> list[str]:
    try:
        arguments = shlex.split(command)
    except ValueError:
        arguments = []
    require(arguments and "\0" not in command, "--command can't be split into arguments; check its quotes")
    unquoted = re.sub(r"""\\.|'[^']*'|"(\\.|[^"\\])*\"""", "_", command).split()
    require(
        not any(_SHELL_OPERATOR.fullmatch(word) for word in unquoted),
        f"--command runs with no shell, so pipes, redirections and && don't work; {_USE_A_SHELL}",
    )
    return arguments


def _find_program(name: str) -> Path:
    if found := shutil.which(name):
        return Path(found).absolute()  # not resolved: a virtual environment's python is a link
    if re.match(r"\w+=", name):
        raise VisionGateError("--command runs with no shell; to set a variable, start it with: env NAME=VALUE")
    if os.path.isfile(name):  # noqa: PTH113
        raise VisionGateError(
            "--command: its program is a file that can't be run as given; "
            "make it executable and start it with ./, or put its interpreter first"
        )
    raise VisionGateError("--command: its program was not found; install it, or give its full path")


def _refuse_misspelling(argument: str) -> None:
    if re.search(r"\s", argument):  # inline code has braces of its own
        return
    for name in re.findall(r"\{([\w-]*)\}", argument):
        alone = argument.rpartition("=")[2] == f"{{{name}}}" and name
        if name not in PLACEHOLDERS and (alone or difflib.get_close_matches(name.lower(), PLACEHOLDERS)):
            known = ", ".join(f"{{{placeholder}}}" for placeholder in PLACEHOLDERS)
            raise VisionGateError(f"--command has an unknown placeholder; those known are {known}")
