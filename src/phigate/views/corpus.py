"""What the terminal says of a corpus."""

import os
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from phigate.corpus.source import CorpusSource
from phigate.model.cases import Corpus
from phigate.views.console import console, note, printable, shown_path
from phigate.views.numbers import counted


def show_skipped(skipped: Sequence[tuple[Path, str]]) -> None:
    """The names may be private, so they go to a file that only the user can read, and not into a CI log."""
    if not skipped:
        return
    for reason, count in Counter(reason for _, reason in skipped).items():
        note(f"skipped {counted(count, 'file')}: {reason}")
    descriptor, listing = tempfile.mkstemp(prefix="phigate-skipped-", suffix=".txt")
    with os.fdopen(descriptor, "w", encoding="utf-8") as stream:
        stream.writelines(f"{printable(path)}: {reason}\n" for path, reason in skipped)
    note(f"Their names are in {listing}, which only you can read.")


def show_corpus(source: CorpusSource, corpus: Corpus, folder: Path) -> None:
    origin = "your labelled images" if source.images else f"the {source.suite} suite, seed {source.seed}"
    screen = console()
    screen.print(f"Wrote {counted(len(corpus.entries), 'case')} from {origin}, on {', '.join(corpus.tracks)}.")
    if not corpus.synthetic:
        screen.print("The folder may hold real PHI, so only you can read it.")
    screen.print(f"Give a tool {shown_path(folder / 'inputs')}, and never answers.json.", soft_wrap=True)
