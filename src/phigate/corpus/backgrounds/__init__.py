"""Planting identifiers on the user's own images."""

from phigate.corpus.backgrounds.collection import Backgrounds

__all__ = ["Backgrounds"]
