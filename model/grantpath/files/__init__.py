"""Reads proposals and taxonomies as people save them, and writes the checked rows back.

The modules to call are checking, writers, labelled, taxonomies and desks. The packages are the steps behind.
"""
