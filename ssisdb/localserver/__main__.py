"""`python -m ssisdb.localserver`: the local server alone, with no catalog and no agent."""

import argparse
import os
import signal
import sys
from pathlib import Path

from ssisdb.localserver.errors import SqlError
from ssisdb.localserver.server import LocalServer

STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m ssisdb.localserver",
        description="Serve T-SQL on loopback. The login is sa, with the password in SSISDB_PASSWORD.",
    )
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the databases")
    parser.add_argument("--port", type=int, default=1433, help="0 takes any free port")
    arguments = parser.parse_args()
    password = os.environ.get("SSISDB_PASSWORD")
    if not password:
        parser.error("set SSISDB_PASSWORD to the password that sa is to have")
    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    server = LocalServer(arguments.data, arguments.port, password)
    try:
        server.start()
    except (OSError, SqlError) as error:
        sys.exit(f"The local server cannot start: {error}")
    print(f"ready {server.port}", flush=True)
    signal.sigwait(STOP_SIGNALS)
    server.stop()


if __name__ == "__main__":
    main()
