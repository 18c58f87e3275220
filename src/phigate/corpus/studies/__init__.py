"""DICOM studies as scanners write them, and objects that hold the rest of PS3.15's Table E.1-1."""
