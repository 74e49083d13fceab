"""Text to the graph's inputs, without torch."""
