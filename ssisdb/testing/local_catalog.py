"""A local server with a catalog and an agent, in this process."""

import dataclasses
import secrets
from contextlib import ExitStack
from pathlib import Path

from ssisdb.agent.agent import Agent
from ssisdb.catalog.client import Catalog
from ssisdb.catalog.connection import Row, connect
from ssisdb.cli.files import read_script
from ssisdb.cli.local import local_address
from ssisdb.cli.stack import local_catalog
from ssisdb.connections.batches import split_batches
from ssisdb.settings import Settings


class LocalCatalog(Catalog):
    """Every database server that a package names is this one, so that a test cannot reach production."""

    def __init__(self, data: Path) -> None:
        password = secrets.token_urlsafe()
        self._settings = Settings(data=data, port=0, workers=1)
        with ExitStack() as stack:
            port, self.connection_string = stack.enter_context(local_catalog(self._settings, password))
            self._session = stack.enter_context(connect(self.connection_string))
            super().__init__(self.connection_string)
            self._start_agent(servers={"*": local_address(port, password, None)})
            self._running = stack.pop_all()

    def close(self) -> None:
        with self._running:
            self._agent.stop(lambda: True)
            super().close()

    def map_path(self, windows: str, local: Path | str) -> None:
        """As --map-path. This and `map_server` restart the agent, which cancels what runs."""
        self._agent.stop(lambda: True)
        self._start_agent(paths={**self._settings.paths, windows: str(Path(local).absolute())})

    def map_server(self, name: str, connection_string: str) -> None:
        self._agent.stop(lambda: True)
        self._start_agent(servers={**self._settings.servers, name: connection_string})

    def sql(self, script: str | Path, /, **values: object) -> list[Row]:
        """Run T-SQL, or a file of it, with GO between batches; return its last result. Each call starts in SSISDB."""
        text = read_script(script) if isinstance(script, Path) else script
        self._session.execute("USE SSISDB")
        results = [
            rows
            for batch in split_batches(text)
            for _ in range(batch.repeat)
            for rows in self._session.execute(batch.text, **values)
        ]
        return results[-1] if results else []

    def _start_agent(self, **changes: dict[str, str]) -> None:
        self._settings = dataclasses.replace(self._settings, **changes)  # type: ignore[arg-type]
        self._agent = Agent(self.connection_string, self._settings, "pytest")
        self._agent.start()
