"""Zip and tar archives, and files compressed with gzip, bzip2 or xz."""
