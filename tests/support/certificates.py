"""A local server with a certificate such as Azure's."""

import pytest
import trustme

from tests.support.server import Server


@pytest.fixture(scope="session")
def wildcard(tmp_path_factory):
    """Its certificate is for *.database.example, and `authority` is the file of the authority that signed that."""
    data, issuer = tmp_path_factory.mktemp("wildcard"), trustme.CA()
    issued = issuer.issue_cert("*.database.example")
    issued.cert_chain_pems[0].write_to_path(data / "certificate.pem")
    issued.private_key_pem.write_to_path(data / "certificate.key")
    with Server(data) as server:
        server.authority = data / "authority.pem"
        issuer.cert_pem.write_to_path(server.authority)
        yield server
