"""What `phigate corpus` says when it is done."""

from pathlib import Path

from phigate.model.cases import Corpus
from phigate.openphi_vision.source import CorpusSource
from phigate.views.console import console, shown_path
from phigate.views.numbers import counted


def show_corpus(source: CorpusSource, corpus: Corpus, folder: Path) -> None:
    origin = "your labelled images" if source.images else f"the {source.suite} suite, seed {source.seed}"
    screen = console()
    screen.print(f"Wrote {counted(len(corpus.entries), 'case')} from {origin}, on {', '.join(corpus.tracks)}.")
    if not corpus.synthetic:
        screen.print("The folder may hold real PHI, so only you can read it.")
    screen.print(f"Give a tool {shown_path(folder / 'inputs')}, and never answers.json.", soft_wrap=True)
