"""Damage to a DICOM study: what an export made worse than its source."""
