from tests.support.named_server import database  # noqa: F401
