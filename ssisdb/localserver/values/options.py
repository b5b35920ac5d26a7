"""The SET options that conversions and built-in functions read."""

import threading

from ssisdb.localserver.errors import NotSupported


def check_language(name: str) -> None:
    """Another one would read and write dates differently."""
    if name.lower() not in ("us_english", "english"):
        raise NotSupported(f"The language {name}")


class Options(threading.local):
    """Those of the session that this thread serves, so that compiled code can be shared between sessions."""

    datefirst = 7
    dateformat = "mdy"


current = Options()
