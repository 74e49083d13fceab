"""Rebuilds the tables of docs/accuracy.md."""
