"""Find the text and barcodes in a picture, with the exact extent of their ink. It knows nothing of what they mean."""

from phigate.text_finder.finder import TextFinder
from phigate.text_finder.results import Barcode, Scan, TextLine, Word

__all__ = ["Barcode", "Scan", "TextFinder", "TextLine", "Word"]
