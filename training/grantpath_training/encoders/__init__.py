"""The training side of the encoders, each under the name of its half in `grantpath.encoders`.

One has a function `prepare`, which gives a `base.TrainableEncoder`, and declares the recipes that use it.
"""
