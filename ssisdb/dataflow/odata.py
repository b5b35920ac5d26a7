"""Fetches the entities of an OData feed, page by page: JSON of versions 2 to 4, and Atom."""

import base64
import json
import re
import ssl
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import cached_property
from http.client import HTTPException
from typing import Any, NamedTuple
from urllib.error import HTTPError
from urllib.parse import quote, urljoin, urlsplit
from urllib.request import HTTPRedirectHandler, HTTPSHandler, OpenerDirector, Request, build_opener

from ssisdb.dtsx.xml import Element, attributes, local_name, parse_xml
from ssisdb.errors import SsisError

Entity = dict[str, Any]  # Numbers stay text, so that no digit is lost.

MAX_PAGE_BYTES = 100 << 20
_TIMEOUT_SECONDS = 600
_ATOM = "{http://www.w3.org/2005/Atom}"
_OLD_DATE = re.compile(r"/Date\((-?\d{1,15})([+-]\d+)?\)/")
_URL_CHARACTERS = "%/:?&=$,'()@+*;!"


class Page(NamedTuple):
    entities: list[Entity]
    size: int  # in bytes, as it was sent


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *arguments: Any, **keywords: Any) -> None:
        return None


class Feed:
    def __init__(self, service: str, user: str, password: str) -> None:
        self._service = service.strip().rstrip("/") + "/"
        parts = urlsplit(self._service)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username or parts.query:
            raise SsisError("The OData service's address must be an http or https URL, without a login or a query.")
        self._login = base64.b64encode(f"{user}:{password}".encode()).decode() if user else None

    def pages(self, resource: str, query: str) -> Iterator[Page]:
        url = self._service + resource.strip().lstrip("/") + (f"?{query.strip().lstrip('?')}" if query.strip() else "")
        seen = set()
        while url:
            if url in seen:
                raise SsisError(f"The pages of {_shown(url)} lead back to an earlier one.")
            seen.add(url)
            url, body = self._get(url)
            is_xml = body.lstrip(b"\xef\xbb\xbf \r\n\t").startswith(b"<")
            entities, following = _atom(body, _shown(url)) if is_xml else _json(body, _shown(url))
            yield Page(entities, len(body))
            url = urljoin(url, following) if following else ""

    @cached_property
    def _opener(self) -> OpenerDirector:
        # Without a context of its own, each request would load the system's authorities again.
        context = ssl.create_default_context() if urlsplit(self._service).scheme == "https" else None
        return build_opener(_NoRedirects, HTTPSHandler(context=context))

    def _get(self, url: str) -> tuple[str, bytes]:
        for _ in range(10):
            request = Request(quote(url, _URL_CHARACTERS), headers={"Accept": "application/json, */*;q=0.5"})
            self._admit(request)
            try:
                with self._opener.open(request, timeout=_TIMEOUT_SECONDS) as response:
                    body = response.read(MAX_PAGE_BYTES + 1)
            except HTTPError as error:
                with error:
                    if error.code in (301, 302, 303, 307, 308) and (location := error.headers.get("Location")):
                        url = urljoin(url, location)
                        continue
                    hint = " Only anonymous and Basic logins are supported." if error.code == 401 else ""
                    detail = " ".join(error.read(400).decode(errors="replace").split())
                raise SsisError(f"{_shown(url)} answered {error.code} {error.reason}.{hint} {detail}".strip()) from None
            except (OSError, HTTPException, ValueError) as error:
                raise SsisError(f"{_shown(url)} cannot be read: {getattr(error, 'reason', error)}.") from None
            if len(body) > MAX_PAGE_BYTES:
                raise SsisError(f"A page of {_shown(url)} is larger than the limit of {MAX_PAGE_BYTES >> 20} MB.")
            return url, body
        raise SsisError(f"{_shown(url)} redirects more than ten times.")

    def _admit(self, request: Request) -> None:
        """A service may send us on only to itself, so its login and its requests reach no one else."""
        own, asked = urlsplit(self._service), urlsplit(request.full_url)
        upgraded = (own.scheme, asked.scheme) == ("http", "https") and own.hostname == asked.hostname and not asked.port
        if (own.scheme, own.netloc.lower()) != (asked.scheme, asked.netloc.lower()) and not upgraded:
            raise SsisError(
                f"The service sends us on to {_shown(request.full_url)}, which is not {self._service}. "
                "If it has moved, give the connection manager its new address."
            )
        if self._login:
            request.add_header("Authorization", f"Basic {self._login}")


def texts_of_property(entities: Sequence[Entity], name: str) -> list[str | None]:
    """Return a property of each as XML Schema would spell it. Raise KeyError if an entity lacks it."""
    return [
        value if type(value := entity.get(name)) is str and "/Date(" not in value else _text(entity, name)
        for entity in entities
    ]


def _text(entity: Entity, name: str) -> str | None:
    value: Any = entity
    for step in [name] if name in entity else re.split(r"[./]", name):  # A complex type's parts are dotted.
        if value is None:
            return None
        if not isinstance(value, dict):
            raise KeyError(name)
        value = value[step]
    if isinstance(value, str):
        if value.startswith("/Date(") and (found := _OLD_DATE.fullmatch(value)):
            moment = datetime(1970, 1, 1, tzinfo=UTC if found[2] else None) + timedelta(milliseconds=int(found[1]))
            return (moment - timedelta(minutes=int(found[2] or 0))).isoformat()
        return str(value)
    return None if value is None else json.dumps(value, ensure_ascii=False)


def _json(body: bytes, url: str) -> tuple[list[Entity], str | None]:
    try:
        page = json.loads(body, parse_int=str, parse_float=str)
    except (ValueError, RecursionError) as error:
        raise SsisError(f"{url} did not answer with OData: {error}.") from None
    page = page.get("d", page) if isinstance(page, dict) else page
    if not isinstance(page, dict):
        page = {"value": page}
    entities = next((page[name] for name in ("value", "results") if isinstance(page.get(name), list)), [page])
    if not all(isinstance(entity, dict) for entity in entities):
        raise SsisError(f"{url} did not answer with OData entities.")
    links = ("@odata.nextLink", "@nextLink", "odata.nextLink", "__next")
    return entities, next((str(page[link]) for link in links if page.get(link)), None)


def _atom(body: bytes, url: str) -> tuple[list[Entity], str | None]:
    root = parse_xml(body, url)
    if root.tag not in (f"{_ATOM}feed", f"{_ATOM}entry"):
        raise SsisError(f"{url} answered with <{local_name(root.tag)}>, not with OData. It may want a login.")
    entries = [root] if root.tag == f"{_ATOM}entry" else root.findall(f"{_ATOM}entry")
    entities = []
    for entry in entries:
        found = entry.findall(f"{_ATOM}content/{{*}}properties") or entry.findall("{*}properties")
        entities.append(_properties(found[0]) if found else {})
    link = root.find(f"{_ATOM}link[@rel='next']")
    return entities, None if link is None else urljoin(link.base or "", link.get("href", ""))


def _properties(parent: Element) -> Entity:
    return {
        local_name(child.tag): None
        if child.keys() and attributes(child).get("null") == "true"
        else _properties(child)
        if len(child)
        else child.text or ""
        for child in parent.iterchildren("*")
    }


def _shown(url: str) -> str:
    return url.partition("?")[0]  # A query may hold a key.
