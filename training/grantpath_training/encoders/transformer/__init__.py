"""The Transformer encoder: any BERT-like model, by its Hugging Face name or its folder."""

from grantpath_training.encoders.transformer.training import prepare

__all__ = ["prepare"]
