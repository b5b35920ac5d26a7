"""`ssisdb dashboard` as a process, and a visitor without a browser."""

import urllib.error
import urllib.request
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

from lxml import html

from ssisdb.connections.connection_string import ConnectionString
from tests.support.commands import command, environment, in_background


@contextmanager
def running_dashboard(connection_string, home, *arguments):
    """Yields the address that it printed."""
    words, variables = command("dashboard", "--port", 0, *arguments), environment(home, connection_string)
    with in_background(words, home, variables, Path(home, "dashboard.log")) as process:
        yield process.greeting.removeprefix("ready on ").strip()


def credentials(caller):
    options = ConnectionString(caller.connection_string)
    return {"login": options["user"], "password": options["password"]}


class Page:
    def __init__(self, reply):
        with reply:
            self.status, self.url, self.headers = reply.status, reply.url, reply.headers
            self.source = reply.read().decode()
        self.root = html.fromstring(self.source)

    def texts(self, xpath):
        return [" ".join(" ".join(node.itertext()).split()) for node in self.root.xpath(xpath)]

    @property
    def text(self):
        return self.texts("//main")[0]

    def link(self, label):
        return self.root.xpath("//a[normalize-space() = $label]/@href", label=label)[0]


class Visitor:
    def __init__(self, url):
        self.url = url.rstrip("/")
        self.cookies = urllib.request.HTTPCookieProcessor()
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), self.cookies)

    def get(self, path, form=None, **headers):
        body = None if form is None else urlencode(form).encode()
        try:
            return Page(self._opener.open(urllib.request.Request(self.url + path, body, headers)))
        except urllib.error.HTTPError as refusal:
            return Page(refusal)

    def signed_in(self, caller):
        assert self.get("/sign-in", credentials(caller)).status == 200
        return self
