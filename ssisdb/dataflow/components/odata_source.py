"""OData Source."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing

import polars as pl

from ssisdb.connections.connection_string import ConnectionString
from ssisdb.dataflow.batch import BATCH_BYTES, key
from ssisdb.dataflow.component import Component
from ssisdb.dataflow.faults import Fault
from ssisdb.dataflow.odata import Entity, Feed, Page, texts_of_property
from ssisdb.dataflow.prefetch import prefetched
from ssisdb.dataflow.schema_values import from_schema_text
from ssisdb.errors import SettingNeeded, SsisError, Unsupported

_LOGINS = ("", "windowsauthentication", "basicauthentication")  # Windows is the default, also for an open service.


class ODataSource(Component):
    def check(self) -> Iterator[SsisError]:
        self._feed()
        if not self._resource():
            yield SsisError("No collection or resource path is chosen.")

    def read(self) -> None:
        pages = self._feed().pages(self._resource(), self.properties.text("Query"))
        with closing(prefetched(pages, self.flow.cancellation)) as fetched:
            for entities in _batches(fetched):
                self.send(self._converted(entities))

    def _resource(self) -> str:
        return self.properties.text("ResourcePath" if self.properties.flag("UseResourcePath") else "CollectionName")

    def _feed(self) -> Feed:
        manager = self.context.connection(self.connection_reference)
        manager.require("ODATA")
        properties = manager.properties
        login = properties.text("AuthType")
        if properties.flag("MicrosoftOnlineServicesAuth") or login.lower() not in _LOGINS:
            raise Unsupported(f"The OData login {login or 'Microsoft Online Services'}")
        user, password = properties.text("UserName"), properties.text("Password")
        if user and not password:
            name = f"CM.{manager.name}.Password"
            raise SettingNeeded("secret", name, f"The package holds no readable password for {user}. Set {name}.")
        # Of the two, the one that was changed since the package was saved counts.
        url = ConnectionString(properties.text("ConnectionString")).get("service document url")
        if not url or properties.get("Url") != manager.definition.properties.get("Url"):
            url = properties.text("Url")
        return Feed(url, user, password)

    def _converted(self, entities: Sequence[Entity]) -> pl.DataFrame:
        values = {}
        faults: list[Fault] = []
        for column in self.output.columns:
            name = (column.external or column).name
            try:
                text = pl.Series(texts_of_property(entities, name), dtype=pl.String)
            except KeyError:
                raise SsisError(
                    f'An entity has no property "{name}"; the first has {", ".join(entities[0])}.'
                ) from None
            values[key(column)], found = from_schema_text(text, column, self.context.now().tzinfo)
            faults += found
        return self.screen(pl.DataFrame(values, height=len(entities)), faults)


def _batches(pages: Iterable[Page]) -> Iterator[list[Entity]]:
    """Join small pages: to convert a column costs much the same for 20 rows as for 2,000."""
    entities: list[Entity] = []
    size = 0
    for page in pages:
        entities += page.entities
        size += page.size
        if entities and size >= BATCH_BYTES:
            yield entities
            entities, size = [], 0
    if entities:
        yield entities
