"""The catalog's connection carries secrets, so it is encrypted, and verified unless its string says otherwise."""

import pytest

from ssisdb.catalog.connection import Unreachable, connect

ENCRYPTED = "SELECT encrypt_option FROM sys.dm_exec_connections WHERE session_id = @@SPID"


def reach(server, more=""):
    address = f"Server=127.0.0.1,{server.port};Database=master;User Id=sa;Password={server.password};{more}"
    with connect(address) as connection:
        assert connection.rows(ENCRYPTED) == [("TRUE",)]


@pytest.mark.parametrize("more", ["", "Encrypt=yes", "Encrypt=strict;TrustServerCertificate=yes"])
def test_a_self_signed_certificate_is_refused_with_the_ways_out(server, more):
    with pytest.raises(Unreachable, match="self.signed.*TrustServerCertificate=yes"):
        reach(server, more)


@pytest.mark.parametrize("more", ["TrustServerCertificate=yes", "Encrypt=no", "ServerCertificate={file}"])
def test_a_self_signed_certificate_that_is_trusted_still_encrypts(server, more):
    reach(server, more.format(file=server.data / "certificate.pem"))


def test_another_certificate_than_the_named_one_is_refused(server, wildcard):
    with pytest.raises(Unreachable, match="is not the one in"):
        reach(server, f"ServerCertificate={wildcard.data / 'certificate.pem'}")


@pytest.mark.parametrize("mode", ["yes", "strict"])
def test_a_wildcard_stands_for_one_label(wildcard, monkeypatch, mode):
    more = f"Encrypt={mode};HostNameInCertificate=etl.database.example"
    with pytest.raises(Unreachable, match="unable to get local issuer"):
        reach(wildcard, more)

    monkeypatch.setenv("SSL_CERT_FILE", str(wildcard.authority))
    reach(wildcard, more)


@pytest.mark.parametrize("host", [None, "a.etl.database.example", "database.example", "etl.other.example"])
def test_a_certificate_for_another_host_is_refused(wildcard, monkeypatch, host):
    monkeypatch.setenv("SSL_CERT_FILE", str(wildcard.authority))
    with pytest.raises(Unreachable, match="mismatch"):
        reach(wildcard, f"HostNameInCertificate={host}" if host else "")
