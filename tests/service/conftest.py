import pytest

from grantpath import Predictor
from servers import running_server


@pytest.fixture(scope="session")
def server():
    with running_server() as running:
        yield running


@pytest.fixture(scope="session")
def starter():
    return Predictor(threads=1)
