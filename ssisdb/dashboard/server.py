"""Serves the dashboard from a thread."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from waitress.server import create_server

from ssisdb.dashboard.app import create_app
from ssisdb.dashboard.sessions import Sessions
from ssisdb.errors import SsisError

LOOPBACK, EVERYWHERE = "127.0.0.1", "0.0.0.0"
LARGEST_REQUEST_BYTES = 16_384  # The only body is the sign-in form.


@dataclass(frozen=True)
class Dashboard:
    url: str
    sessions: Sessions

    def one_time_link(self) -> str:
        """Signs one browser in as the login of the dashboard's own connection string."""
        return f"{self.url}sign-in#{self.sessions.issue_ticket()}"


@contextmanager
def serving(address: str, port: int, host: str = LOOPBACK, names: Sequence[str] = ()) -> Iterator[Dashboard]:
    """`names` are the host names, besides loopback's, under which browsers may ask for it."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    with closing(Sessions(address)) as sessions:
        app = create_app(sessions, [host, *names])
        try:
            server: Any = create_server(
                app, host=host, port=port, threads=8, max_request_body_size=LARGEST_REQUEST_BYTES, ident="ssisdb"
            )
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            raise SsisError(
                f"The dashboard cannot listen on {host}:{port}: {reason}. See --port and --host."
            ) from error
        # A name with several addresses gets a listener for each.
        port = int(getattr(server, "effective_port", None) or server.effective_listen[0][1])
        # Browsers share cookies between ports.
        app.config["SESSION_COOKIE_NAME"] = f"ssisdb_{port}"
        threading.Thread(target=server.run, name="dashboard", daemon=True).start()
        yield Dashboard(f"http://{LOOPBACK if host == EVERYWHERE else host}:{port}/", sessions)
