import pytest
from hypothesis import HealthCheck, settings

from tests.support.checkout import SHARED

pytest_plugins = [f"tests.support.{name}" for name in ("server", "catalog", "site", "mail", "certificates")]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "corpus").is_dir():
        pytest.skip("../shared is absent")
    return SHARED
