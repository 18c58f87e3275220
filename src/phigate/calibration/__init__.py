"""Checking the checker: redactors whose right verdict is known, run through the oracle."""
