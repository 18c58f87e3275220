"""TIFF, and the formats built on it: EXIF and slides."""
