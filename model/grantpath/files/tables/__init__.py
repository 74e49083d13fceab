"""Rows of cells to a table: its header, its columns, and the rows that are data."""
