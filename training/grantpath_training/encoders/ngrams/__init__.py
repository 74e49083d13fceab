"""The n-gram encoder: a linear solution, to which the upper layers add what they earn."""

from grantpath_training.encoders.ngrams.training import prepare

__all__ = ["prepare"]
