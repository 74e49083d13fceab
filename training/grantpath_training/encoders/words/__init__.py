"""The word encoder: jieba's words and Word2Vec vectors under TIPIN's word-level Transformer."""

from grantpath_training.encoders.words.training import prepare

__all__ = ["prepare"]
