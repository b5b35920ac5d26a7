"""What a user installs, in a fresh environment outside the checkout."""

import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.support.checkout import ROOT
from tests.support.commands import environment

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


def run(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def installed(requirement, folder):
    """Returns a function that runs the environment's programs."""
    run(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
    pip = sys.executable, "-m", "pip", "--python", folder / "venv/bin/python"
    run(*pip, "install", "--no-compile", "--constraint", ROOT / "constraints.txt", *requirement)
    clean = {name: value for name, value in environment(folder / "home").items() if name != "PYTHONPATH"}
    return lambda program, *words: run(folder / "venv/bin" / program, *words, cwd=folder, env=clean)


@pytest.fixture
def folder(tmp_path):
    yield tmp_path
    shutil.rmtree(tmp_path / "venv", ignore_errors=True)  # It is most of a gigabyte.


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the source distribution, which thereby is checked too."""
    dist = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", dist, ROOT)
    return next(dist.glob("*.whl"))


def test_the_wheel_holds_every_file_of_the_package_and_the_licence(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    places = {"ssisdb": "", "sql": "ssisdb/", "examples/ExpeditionDenali": "ssisdb/"}
    wanted = {
        prefix + file.relative_to(ROOT).as_posix()
        for place, prefix in places.items()
        for file in (ROOT / place).rglob("*")
        if file.is_file() and "__pycache__" not in file.parts
    }

    assert {name for name in names if ".dist-info/" not in name} == wanted
    assert any(name.endswith("/LICENSE") for name in names)


def test_the_wheel_runs_the_demo_and_brings_the_pytest_fixture(wheel, folder):
    program = installed([wheel, "pytest"], folder)
    assert "That server was temporary" in program("ssisdb", "demo")

    shutil.copytree(ROOT / "examples", folder / "examples")
    assert "1 passed" in program("pytest", "examples/pytest")


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a clone")
def test_an_install_from_git_runs_the_demo(folder):
    assert "That server was temporary" in installed([f"git+{ROOT.as_uri()}"], folder)("ssisdb", "demo")
