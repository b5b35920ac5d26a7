"""`ssisdb check` calls every real package runnable, unless it is broken or needs what is out of scope."""

import json
import re

import pytest

from tests.support.commands import run_command
from tests.support.scripts import needs_basic

pytestmark = pytest.mark.slow

OUT_OF_SCOPE = re.compile(
    "Message Queue|WMI|Maintenance plan|Data Profiling|Data Mining|Term Extraction|Term Lookup"
    "|Analysis Services|MSOLAP|Partition Processing|CopyFromBlob|Hdfs|Hadoop"
    r"|EtlWithAzure\.|SSIS2016Cookbook\.|SharePointListAdapters"  # the books' and the samples' own parts
)
BROKEN = {
    "EXECProcess.dtsx": "No executable is specified",
    "05_SQLTask_LocalCM.dtsx": 'The variable "User::Variable" was not found',
    "DimProduct.dtsx": "was not found in this scope",  # a parameter that was deleted
    "DimProduct _Incomplete.dtsx": "was not found in this scope",
    "Containers.dtsx": "The Foreach Loop has no enumerator",
    "StgOrderProvenance.dtsx": "is not found",  # a connection of another project
    "src/SSIS/Package.dtsx": "is encrypted with a password",
}


@pytest.fixture
def verdicts(tmp_path):
    def check(folder):
        checked = run_command(tmp_path, None, "check", "--json", folder, code=1)
        assert checked.stderr == ""
        return [json.loads(line) for line in checked.stdout.splitlines()]

    return check


def unexplained(verdicts, absent=()):
    found = {}
    for verdict in verdicts:
        if not any(OUT_OF_SCOPE.search(problem["feature"]) for problem in verdict["problems"]):
            causes = [*absent, *(cause for name, cause in BROKEN.items() if verdict["package"].endswith(name))]
            for problem in verdict["problems"]:
                if not any(cause in problem["message"] for cause in causes):
                    found.setdefault(verdict["package"], problem["message"])
    return found


def test_only_the_known_exceptions_are_blocked(corpus, verdicts):
    listed = (corpus / "with-scripts.tsv").read_text().splitlines()[1:]
    absent = [f"has no package {line.rpartition('/')[2]}" for line in listed]
    found = verdicts(corpus)
    assert len(found) >= 170 and unexplained(found, absent) == {}
    assert sum(verdict["runnable"] for verdict in found) >= len(found) * 0.85


@needs_basic
def test_nor_are_the_packages_with_scripts(scripted, verdicts):
    found = verdicts(scripted)
    assert len(found) >= 228 and unexplained(found) == {}
    assert not any("setup-scripts" in need["message"] for verdict in found for need in verdict["settings"])
