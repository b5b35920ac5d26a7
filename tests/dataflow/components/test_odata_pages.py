import json
import ssl
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
import trustme

from ssisdb.dataflow.batch import BATCH_BYTES
from ssisdb.runtime.events import RowsSent
from tests.support.flows import Flow
from tests.support.packages import connection


@pytest.fixture
def read(tmp_path):
    """Serves the pages over TLS, under a certificate from authority.pem, and reads their property `n`."""
    issuer, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    issuer.issue_cert("127.0.0.1").configure_cert(context)
    issuer.cert_pem.write_to_path(tmp_path / "authority.pem")

    def read(pages):
        for number, entities in enumerate(pages, 1):
            following = str(number + 1) if number < len(pages) else None
            (tmp_path / str(number)).write_text(json.dumps({"value": entities, "@odata.nextLink": following}))
        flow = Flow()
        output = flow.component("OData", connection="feed", CollectionName="1").output()
        output.column("n", "WSTR,20", external=True)
        flow.collect(output)
        return flow.run(connection("feed", "ODATA", f"Service Document Url=https://127.0.0.1:{server.server_port};"))

    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield read
        server.shutdown()


def test_small_pages_are_joined_until_they_fill_a_batch(read, tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    large = {"n": None, "unread": "x" * BATCH_BYTES}
    result = read([[{"n": 1}], [], [{"n": True}, large], [{"n": "a /Date(0)/"}], [{"n": "/Date(0)/"}], []])
    assert result.rows() == [("1",), ("true",), (None,), ("a /Date(0)/",), ("1970-01-01T00:00:00",)]
    assert [report.rows for report in result.reports if isinstance(report, RowsSent)] == [3, 2]


def test_a_certificate_of_an_unknown_authority_is_refused(read):
    assert "certificate verify failed" in read([[{"n": 1}]]).failure
