"""A table to proposals, and what became of them."""
