"""The environment variables that a package, its programs and its scripts may see."""

import os


def package_environment() -> dict[str, str]:
    """The agent's own settings hold the catalog's password."""
    return {name: value for name, value in os.environ.items() if not name.upper().startswith("SSISDB_")}
