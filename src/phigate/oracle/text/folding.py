"""Moved to `phigate.model.folding`."""

from phigate.model.folding import BARRIER, fold, squeeze, words

__all__ = ["BARRIER", "fold", "squeeze", "words"]
