"""The /health and /metrics endpoints."""

import threading
from collections.abc import Callable, Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, make_wsgi_app

from ssisdb.errors import SsisError

_DURATION_BUCKETS_SECONDS = (0.1, 0.5, 1, 5, 15, 60, 300, 900, 3600, 4 * 3600)


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        self.queue_depth = Gauge("ssisdb_queue_depth", "Operations waiting for an agent", registry=registry)
        self.queue_age = Gauge("ssisdb_queue_age_seconds", "How long the oldest has waited", registry=registry)
        self.running = Gauge("ssisdb_running", "Operations that this agent holds", registry=registry)
        self.outcomes = Counter("ssisdb_executions", "Executions ended, by status", ["status"], registry=registry)
        self.durations = Histogram(
            "ssisdb_execution_seconds",
            "From claim to final status",
            buckets=_DURATION_BUCKETS_SECONDS,
            registry=registry,
        )

    def serve(self, host: str, port: int, healthy: Callable[[], bool]) -> int:
        """Listen until the process ends, and return the port."""
        from waitress.server import create_server

        prometheus = make_wsgi_app(self._registry)

        def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
            if environ["PATH_INFO"] == "/metrics":
                body: Iterable[bytes] = prometheus(environ, start_response)
                return body
            status = "404 Not Found"
            if environ["PATH_INFO"] == "/health":
                status = "200 OK" if healthy() else "503 Catalog Unreachable"
            start_response(status, [("Content-Type", "text/plain")])
            return [f"{status[4:]}\n".encode()]

        try:
            server: Any = create_server(application, host=host, port=port, threads=2)
        except (OSError, ValueError) as error:
            raise SsisError(f"The metrics endpoint cannot listen on {host}:{port}: {error}.") from error
        threading.Thread(target=server.run, daemon=True).start()
        return int(server.effective_port)
