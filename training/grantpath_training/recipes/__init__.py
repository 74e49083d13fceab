"""Each recipe prepares its filling of the word-level seam: a featurizer and an encoder."""
