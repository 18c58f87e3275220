"""The errors that callers see. Their text gives place, cause and remedy, and never content."""


class VisionGateError(ValueError):
    """Input that breaks a rule. The command line prints it on one line and exits with status 2."""


class Unavailable(VisionGateError):
    """A tier, sensor or tool that cannot run here. The text says why, and what to install."""


def install_hint(extra: str) -> str:
    """By path and not by name: phigate is not in a package index, where its name could be a stranger's."""
    return f"in phigate's folder, run pip install '.[{extra}]'"
