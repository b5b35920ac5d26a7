import pytest


@pytest.fixture(scope="module")
def connection(server):
    with server.connect() as opened:
        yield opened
