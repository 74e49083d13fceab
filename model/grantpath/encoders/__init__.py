"""The serving side of the encoders. A manifest names them, and each is the module of that name here.

A new one subclasses `base.Encoder`, and has its other half in `grantpath_training.encoders`.
"""
