"""The dashboard as part of `ssisdb serve`."""

import pytest

from tests.support.dashboard import Visitor
from tests.support.serving import Served

pytestmark = pytest.mark.slow


def test_serve_prints_the_address_of_its_dashboard_unless_told_to_have_none(tmp_path):
    with Served(tmp_path, "--no-agent") as served:
        visitor = Visitor(served.greeting.split()[-1])
        assert "Last 24 hours" in visitor.get("/sign-in", {"login": "sa", "password": served.password}).text

    with Served(tmp_path, "--no-agent", "--no-dashboard") as served:
        assert "http" not in served.greeting
