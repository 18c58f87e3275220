"""Decide which of a page's words identify someone."""
