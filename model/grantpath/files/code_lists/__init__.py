"""A table, or SKOS, to the nodes of a tree."""
