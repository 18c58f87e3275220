"""Planting identifiers on the user's own clean images."""

from phigate.corpus.backgrounds.collection import Backgrounds

__all__ = ["Backgrounds"]
