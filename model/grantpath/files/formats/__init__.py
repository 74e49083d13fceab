"""Bytes of any format to numbered rows of cells."""
