"""sql/ as a DacFx model, which resolves every table, column, routine, parameter and principal that it names.

DacFx comes in Microsoft's mssql-cli wheel, and runs on Mono.
"""

import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from ssisdb.catalog.sources import read_sources
from ssisdb.connections.batches import split_batches

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("xbuild"), reason="mono-devel is absent")]

ASSEMBLIES = re.compile(
    r"bin/(Microsoft\.(Data\.Tools|SqlServer\.(Dac|Types|TransactSql))[\w.]*"
    r"|System\.(IO\.Packaging|Drawing\.Common|Data\.SqlClient))\.dll$"
)
REFERENCES = [
    "Microsoft.SqlServer.Dac",
    "Microsoft.SqlServer.Dac.Extensions",
    "Microsoft.SqlServer.TransactSql.ScriptDom",
]
# A model is made of declarations, so these stand for what install creates under a condition.
CONDITIONAL = """
CREATE SCHEMA catalog;
CREATE SCHEMA internal;
CREATE SCHEMA ssis_queue;
CREATE TABLE internal.schema_migrations (name nvarchar(200) NOT NULL, applied_time datetimeoffset NOT NULL);
CREATE MASTER KEY ENCRYPTION BY PASSWORD = 'only for the model';
CREATE CERTIFICATE ssis_secrets WITH SUBJECT = 'model';
CREATE SYMMETRIC KEY ssis_secrets WITH ALGORITHM = AES_256 ENCRYPTION BY CERTIFICATE ssis_secrets;"""
FAULTY = "CREATE PROCEDURE internal.faulty AS SELECT Status FROM internal.operations;"
# The model knows no system views and procedures: those are in a master.dacpac that the wheel lacks.
SYSTEM_OBJECT = re.compile(r"unresolved reference to object \[(sys\]|dbo\]\.\[sp_|sp_)|\[sys\]\.\[\w+\]\.\[")


@pytest.fixture(scope="module")
def validator(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dacfx")
    download = ["download", "-q", "--no-deps", "--only-binary", ":all:", "--platform", "manylinux1_x86_64"]
    subprocess.run([sys.executable, "-m", "pip", *download, "mssql-cli==1.0.0"], cwd=folder, check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        for name in filter(ASSEMBLIES.search, wheel.namelist()):
            (folder / Path(name).name).write_bytes(wheel.read(name))
    references = [f"-r:{name}.dll" for name in [*REFERENCES, "Facades/netstandard"]]
    subprocess.run(
        ["mcs", *references, "-out:Validate.exe", Path(__file__).with_name("Validate.cs")], cwd=folder, check=True
    )
    return folder / "Validate.exe"


def declarations(text):
    statements = re.split(r"(?m)^(?=[A-Z]+ )", re.sub(r"(?m)^--.*\n", "", text))
    found = (statement.partition(";")[0] for statement in statements)
    return "\nGO\n".join(statement for statement in found if statement.startswith(("CREATE", "GRANT", "DENY")))


def test_every_reference_resolves_even_in_a_database_that_heeds_case(validator, tmp_path):
    sources = read_sources()
    files = {"conditional": declarations(CONDITIONAL), "faulty": FAULTY}
    files |= {file.name: declarations(file.text) for file in sources.migrations}
    for file in sources.objects:
        batches = (batch.text.replace("CREATE OR ALTER", "CREATE") for batch in split_batches(file.text))
        files[file.name] = "\nGO\n".join(batches)
    for name, text in files.items():
        (tmp_path / f"{name.replace('/', '.')}.sql").write_text(text, encoding="utf-8")

    validated = subprocess.run(
        ["mono", validator, "Sql130", "Latin1_General_CS_AS", tmp_path], capture_output=True, text=True
    )

    assert validated.returncode == 0, validated.stderr
    problems = [line for line in validated.stdout.splitlines() if not SYSTEM_OBJECT.search(line)]
    planted = [line for line in problems if "[internal].[faulty]" in line]
    assert len(planted) == 1
    assert problems == planted, "\n".join(problems)
