"""What the terminal says of a corpus."""

from collections.abc import Sequence
from pathlib import Path

from phigate.model.cases import Corpus
from phigate.openphi_vision.source import CorpusSource
from phigate.views.console import console, note, shown_path
from phigate.views.numbers import counted


def show_skipped(skipped: Sequence[tuple[Path, str]]) -> None:
    for path, reason in skipped:
        note(f"skipped {shown_path(path)}: {reason}")


def show_corpus(source: CorpusSource, corpus: Corpus, folder: Path) -> None:
    origin = "your labelled images" if source.images else f"the {source.suite} suite, seed {source.seed}"
    screen = console()
    screen.print(f"Wrote {counted(len(corpus.entries), 'case')} from {origin}, on {', '.join(corpus.tracks)}.")
    if not corpus.synthetic:
        screen.print("The folder may hold real PHI, so only you can read it.")
    screen.print(f"Give a tool {shown_path(folder / 'inputs')}, and never answers.json.", soft_wrap=True)
