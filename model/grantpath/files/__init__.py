"""Reads proposals and taxonomies as people save them, and writes the checked rows back."""
