"""What an agent is given in its environment stays with it."""

import pytest

from tests.support.catalog import LOGIN_PASSWORD, InstalledCatalog, running_agent
from tests.support.packages import execute_process, package
from tests.support.scripts import c_sharp, needs_mono

KEY_PASSWORD = "Key-Passw0rd"
PROGRAM = execute_process(
    "Look", "sh", '-c "cat /proc/$$/environ /proc/$PPID/environ > seen"', WorkingDirectory="C:\\Work"
)
SCRIPT = c_sharp(
    "Look",
    r"""var all = Environment.GetEnvironmentVariables().Cast<DictionaryEntry>();
    File.WriteAllLines(@"C:\Work\seen", all.Select(each => each.Key + "=" + each.Value));""",
)


@pytest.fixture(scope="module")
def seen_by(host, tmp_path_factory):
    """Runs a task on an agent that has both passwords, and gives the environment that the task wrote down."""
    home = tmp_path_factory.mktemp("secrets")
    variables = {"SSISDB_KEY_PASSWORD": KEY_PASSWORD, "REGION": "North"}
    with InstalledCatalog(host) as catalog:
        address = catalog.user("ssis_agent").connection_string
        assert LOGIN_PASSWORD in address

        def run(task):
            catalog.client.run(f"{catalog.deploy(package(task)).path}/Load.dtsx")
            seen = (home / "seen").read_text()
            (home / "seen").unlink()
            return seen

        with running_agent(address, home, "--workers", 1, "--map-path", rf"C:\Work={home}", variables=variables):
            yield run


@pytest.mark.parametrize("task", [PROGRAM, pytest.param(SCRIPT, marks=needs_mono)], ids=["program", "script"])
def test_a_package_gets_the_agents_environment_without_its_passwords(seen_by, task):
    """The program also reads that of its parent, the worker."""
    seen = seen_by(task)

    found = [text for text in ("REGION=North", KEY_PASSWORD, LOGIN_PASSWORD) if text in seen]
    assert found == ["REGION=North"]
