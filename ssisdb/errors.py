"""The failures that users are expected to meet; anything else is a fault of ours."""

E_FAIL = 0x80004005


class SsisError(Exception):
    """An expected failure, whose text names the thing, the cause and the way out."""

    def __init__(self, message: str, code: int = E_FAIL, subcomponent: str = "") -> None:
        super().__init__(message)
        self.code = code
        self.subcomponent = subcomponent


class Unsupported(SsisError):
    """A feature that is refused by name."""

    def __init__(self, feature: str, message: str = "") -> None:
        super().__init__(message or f"{feature} is not supported.")
        self.feature = feature


class SettingNeeded(SsisError):
    """A server, path, secret, program or project file that the user has still to supply; the package itself is fine."""

    def __init__(self, kind: str, name: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind  # "server", "path", "secret", "program" or "file"
        self.name = name


class Canceled(Exception):
    """The execution was asked to stop."""


def signed(hresult: int) -> int:
    """Return an HRESULT as the signed 32-bit number that SSIS stores."""
    return hresult - 0x1_0000_0000 if hresult >= 0x8000_0000 else hresult


def counted(number: int, noun: str) -> str:
    """As a message says it: 1 row, 2,000 rows."""
    return f"{number:,} {noun}{'s' * (number != 1)}"
