"""Checking a real release against its originals, with no labels.

`task` runs it. `originals` turns the first folder into an index on disk, `check` judges one released file against that,
and `results` and `conclusion` turn the findings and the user's decisions into verdicts and a report.
"""
