import io
import json
import zipfile
from datetime import timedelta

from ssisdb.catalog.deployment import describe
from ssisdb.catalog.work import Deployment
from tests.support.packages import executable, ispac, oledb, package, parameter


def listed(value):
    """The manifest lists a connection's properties as it does parameters."""
    return parameter("CM.db.Extra", value)


def test_each_package_has_the_connection_parameters_that_the_manifest_lists_for_it():
    db = oledb("db", "Data Source=old")
    built = ispac("P", {"A.dtsx": package(db, listed("of A")), "B.dtsx": package(db, listed("of B"))})
    stream = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(built)) as source, zipfile.ZipFile(stream, "w") as target:
        for name in source.namelist():
            target.writestr(name, package(db) if name.endswith(".dtsx") else source.read(name))

    about = {"id": 1, "folder_name": "F", "project_name": "P", "offset": timedelta()}

    def values(*replaced):
        described = describe(Deployment(**about, stream=stream.getvalue(), packages=replaced))
        return {row["object_name"]: row["value"] for row in json.loads(described.parameters) if "Extra" in row["name"]}

    assert values() == {"A.dtsx": "of A", "B.dtsx": "of B"}
    assert values(("a.dtsx", package(db).encode())) == {"B.dtsx": "of B"}


def test_only_the_packages_that_were_sent_are_checked():
    unsupported = package(executable("Read", "Microsoft.WmiDataReaderTask"))
    about = {"id": 1, "folder_name": "F", "project_name": "P", "offset": timedelta()}
    stream = ispac("P", {"Old.dtsx": unsupported})
    described = describe(Deployment(**about, stream=stream, packages=[("new", unsupported.encode())]))

    assert [row["name"] for row in json.loads(described.packages)] == ["Old.dtsx", "new.dtsx"]
    assert [row["message"].split()[0] for row in json.loads(described.warnings)] == ["new.dtsx"]
