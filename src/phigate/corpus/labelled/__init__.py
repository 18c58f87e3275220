"""A corpus made from images that the user has labelled."""

from phigate.corpus.labelled.corpus import LabelledCorpus

__all__ = ["LabelledCorpus"]
