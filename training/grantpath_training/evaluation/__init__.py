"""Scores, comparisons and the report. It needs no part of the `train` extra."""
