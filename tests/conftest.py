"""Tiny real models, trained once on the examples."""

from functools import cache

import pytest

from tiny import train_tiny


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """The folder of a recipe's bundle."""
    return cache(lambda recipe: train_tiny(tmp_path_factory.mktemp(recipe) / recipe, recipe))


@pytest.fixture(params=["fast", "hybrid", "tipin", "pretrained"])
def bundle_folder(request, trained):
    return trained(request.param)
