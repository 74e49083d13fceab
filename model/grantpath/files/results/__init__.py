"""The answers, written beside the rows that they are for."""
