"""Judging DICOM headers: what an export kept, what it claims, and what the policy excuses."""
