"""Reading Linux's one-value files."""

from pathlib import Path

SYS_CLASS = Path("/sys/class")


def read_word(path: Path) -> str:
    """The file's text, or "" if it is missing, forbidden or its device doesn't answer."""
    try:
        return path.read_text().strip()
    except OSError:
        return ""


def read_number(path: Path) -> int | None:
    word = read_word(path)
    return int(word) if word.removeprefix("-").isdecimal() else None
