import threading
from datetime import datetime
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.flows import Flow
from tests.support.packages import connection

COLUMNS = {"Id": "I8", "Price": "NUMERIC,20,2", "At": "DBTIMESTAMP", "Home.City": "WSTR,9"}
ROWS = [(1, Decimal("123456789012345678.91"), datetime(2020, 1, 2), "Köln"), (2, None, None, None)]
FIRST = '{"Id": 1, "Price": 123456789012345678.91, "At": "%s", "Home": {"City": "Köln"}}'
SECOND = '{"Id": 2, "Price": null, "At": null, "Home": null}'
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom" xmlns:m="urn:m" xmlns:d="urn:d">
<entry><content><m:properties>%s</m:properties></content></entry>%s</feed>"""


@pytest.fixture
def service():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.logins.append(self.headers["Authorization"])
            body = server.pages.get(self.path)
            self.send_response(200 if body else 404)
            self.end_headers()
            self.wfile.write((body or "No such resource").encode())

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.pages, server.logins, server.url = {}, [], f"http://127.0.0.1:{server.server_port}/shop"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def load(service, query="", **manager):
    flow = Flow()
    output = flow.component("OData", "Read", connection="feed", CollectionName="People", Query=query).output()
    for name, type in COLUMNS.items():
        output.column(name, type, external=True)
    flow.collect(output)
    return flow.run(connection("feed", "ODATA", f"Service Document Url={service.url};", **manager))


@pytest.mark.parametrize(
    "first, second",
    [
        (f'{{"value": [{FIRST % "2020-01-02T00:00:00"}], "@odata.nextLink": "People?2"}}', f'{{"value": [{SECOND}]}}'),
        (f'{{"d": {{"results": [{FIRST % "/Date(1577923200000)/"}], "__next": "People?2"}}}}', f'{{"d": [{SECOND}]}}'),
        (
            ATOM
            % (
                "<d:Id>1</d:Id><d:Price>123456789012345678.91</d:Price><d:At>2020-01-02T00:00:00</d:At>"
                "<d:Home><d:City>Köln</d:City></d:Home>",
                '<link rel="next" href="People?2"/>',
            ),
            ATOM % ('<d:Id>2</d:Id><d:Price m:null="true"/><d:At m:null="true"/><d:Home m:null="true"/>', ""),
        ),
    ],
    ids=["version 4", "version 2", "Atom"],
)
def test_every_page_is_read_with_the_login(service, first, second):
    service.pages = {"/shop/People?$filter=Id%20gt%200": first, "/shop/People?2": second}
    assert load(service, "$filter=Id gt 0", UserName="ann", password="pw").rows() == ROWS
    assert service.logins == ["Basic YW5uOnB3"] * 2


def test_a_link_to_another_origin_is_not_followed(service):
    elsewhere = service.url.replace("127.0.0.1", "localhost")
    service.pages = {"/shop/People": f'{{"value": [], "@odata.nextLink": "{elsewhere}/People"}}'}
    assert "sends us on to" in load(service).failure
    assert len(service.logins) == 1


def test_failures_name_the_cause_and_not_the_query(service):
    failure = load(service, "key=secret").failure
    assert "answered 404" in failure and "secret" not in failure
    service.pages = {"/shop/People": '{"value": [{"Id": 1}]}'}
    assert 'no property "Price"' in load(service).failure
    assert "Microsoft Online Services" in load(service, MicrosoftOnlineServicesAuth=True).failure
