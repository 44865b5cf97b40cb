import pytest
from harness import Server

import lutra


@pytest.fixture(scope="session")
def keys():
    return lutra.keygen()


@pytest.fixture(scope="session")
def shared(tmp_path_factory, keys):
    """A server with the default limits, on which Alice has added her key."""
    with Server(tmp_path_factory.mktemp("shared")) as server:
        server.client().add_key(keys.server)
        yield server
    assert "Traceback" not in server.log()


@pytest.fixture
def alice(shared):
    return shared.client()
