import os
import shutil
import subprocess
from contextlib import ExitStack

import pytest

from tests.support.site import ENDED_UNEXPECTEDLY, SUCCEEDED
from tests.support.waiting import eventually, is_gone

pytestmark = pytest.mark.slow


def ip(*arguments):
    subprocess.run(["ip", *arguments], check=True)


@pytest.fixture
def hosts():
    """Three network namespaces, each with one link to this one and no route beyond it."""
    if not shutil.which("ip") or os.geteuid() != 0:
        pytest.skip("network namespaces need root and iproute2")
    with ExitStack() as stack:
        made = []
        for number in range(3):
            name, network = f"ssis{os.getpid()}n{number}", f"198.18.{os.getpid() % 250}"
            near, far = f"{network}.{number * 4 + 1}", f"{network}.{number * 4 + 2}"
            ip("netns", "add", name)
            stack.callback(ip, "netns", "delete", name)
            ip("link", "add", name, "type", "veth", "peer", "name", "eth0", "netns", name)
            ip("address", "add", f"{near}/30", "dev", name)
            ip("link", "set", name, "up")
            ip("-n", name, "address", "add", f"{far}/30", "dev", "eth0")
            ip("-n", name, "link", "set", "eth0", "up")
            made.append((name, near))
        yield made


def test_three_agents_share_the_queue_and_one_is_cut_off(hosts, site):
    runs = []
    for name, near in hosts:
        site.agent(1, "--name", name, through=site.proxy(near), host=near, prefix=("ip", "netns", "exec", name))
        runs.append(site.start_gated())
    assert site.value("SELECT COUNT(DISTINCT worker_agent_id) FROM catalog.executions") == 3

    (lost, child), *others = runs
    ip("link", "set", hosts[0][0], "down")
    assert site.outcome(lost) == ENDED_UNEXPECTEDLY
    ip("link", "set", hosts[0][0], "up")
    eventually(lambda: is_gone(child))
    site.open_gate()
    assert [site.outcome(execution) for execution, _ in others] == [SUCCEEDED, SUCCEEDED]
    more = [site.start("Quick") for _ in range(12)]
    assert {site.outcome(execution) for execution in more} == {SUCCEEDED}
    assert [site.ran.count(execution) for execution in (lost, *more)] == [1] * 13
    assert site.status(lost) == ENDED_UNEXPECTEDLY
