import shutil

import pytest

from grantpath import Predictor
from grantpath.bundle import STARTERS
from servers import running_server


@pytest.fixture(scope="session")
def server():
    with running_server() as running:
        yield running


@pytest.fixture(scope="session")
def starter():
    return Predictor(threads=1)


@pytest.fixture
def bundle(tmp_path):
    return shutil.copytree(STARTERS / "csl", tmp_path / "bundle")
