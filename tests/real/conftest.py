import pytest

from real.bare_server import bare_server
from real.mirror import Mirror


@pytest.fixture(scope="module")
def mirror():
    with Mirror() as served:
        yield served


@pytest.fixture
def server(mirror):
    with bare_server(mirror) as bare:
        yield bare
