"""The SET options that conversions and built-in functions read."""

import threading

LANGUAGES = ("us_english", "english")  # the name and the alias of the only one


class Options(threading.local):
    """Those of the session that this thread serves, so that compiled code can be shared between sessions."""

    datefirst = 7
    dateformat = "mdy"


current = Options()
