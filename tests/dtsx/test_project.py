import io
import zipfile
from datetime import datetime

import pytest

from ssisdb.dtsx.load import build_ispac, load_project, parse_ispac, without_secrets
from ssisdb.errors import SsisError
from tests.support.packages import ispac, oledb, package, parameter, project_folder

PACKAGES = {
    "Démo 1.dtsx": package(parameter("Day", datetime(2024, 1, 2, 15)), parameter("Gap", " ")),
    "B.dtsx": package(),
}
PARTS = parameter("Limit", 5, required=True), parameter("On", True), oledb("db", "Data Source=old")


def summary(project):
    return (
        {name: [(each.name, each.value) for each in package.parameters] for name, package in project.packages.items()},
        [(each.name, each.value, each.required) for each in project.parameters],
        [connection.name for connection in project.connections],
    )


def changed(data, name, old, new):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(buffer, "w") as target:
        for entry in source.namelist():
            target.writestr(entry, source.read(entry).replace(old, new) if entry == name else source.read(entry))
    return buffer.getvalue()


def test_every_form_of_a_project_reads_alike(tmp_path):
    dtproj = project_folder(tmp_path / "p", "Sales", PACKAGES, *PARTS)
    (tmp_path / "Sales.ispac").write_bytes(ispac("Sales", PACKAGES, *PARTS))
    paths = [dtproj, dtproj.parent, tmp_path / "Sales.ispac"]
    projects = [
        *map(load_project, [*paths, dtproj.parent / "B.dtsx"]),
        *(parse_ispac(build_ispac(path)) for path in paths),
    ]
    for project in projects:
        assert project.name == "Sales" and project.entry_points == set(PACKAGES)
        assert summary(project) == (
            {"Démo 1.dtsx": [("Day", datetime(2024, 1, 2, 15)), ("Gap", " ")], "B.dtsx": []},
            [("Limit", 5, True), ("On", True, False)],
            ["db"],
        )
    assert parse_ispac(build_ispac(tmp_path / "Sales.ispac", "Other")).name == "Other"


def test_one_package_is_built_with_the_project_files_but_under_its_own_name(tmp_path):
    project_folder(tmp_path, "Sales", PACKAGES, *PARTS)
    project = parse_ispac(build_ispac(tmp_path / "B.dtsx"))
    assert (project.name, list(project.packages), len(project.parameters)) == ("B", ["B.dtsx"], 2)


def test_names_ignore_case_and_a_broken_or_missing_package_fails_only_its_reader(tmp_path):
    dtproj = project_folder(tmp_path, "Sales", {**PACKAGES, "Broken.dtsx": "<", "Gone.dtsx": package()})
    (tmp_path / "B.dtsx").rename(tmp_path / "b.DTSX")
    (tmp_path / "Gone.dtsx").unlink()
    packages = load_project(dtproj).packages
    assert packages["b.dtsx"].file_name == "B.dtsx"
    with pytest.raises(SsisError, match="Broken.dtsx, line 1"):
        packages["Broken.dtsx"]
    with pytest.raises(SsisError, match="lists Gone.dtsx, but that file is missing"):
        packages["Gone.dtsx"]


def test_the_manifest_of_an_ispac_holds_the_value_of_the_build_configuration():
    built = changed(
        ispac("P", {"A.dtsx": package(parameter("Stage", "dev"))}), "@Project.manifest", b">dev<", b">live<"
    )
    assert parse_ispac(built).packages["A.dtsx"].parameters[0].value == "live"


def test_secrets_can_be_taken_out():
    secret = parameter("Key", "s3cret", sensitive=True), oledb("db", "Data Source=old", password="s3cret")
    cleaned = without_secrets(ispac("P", {"A.dtsx": package(*secret)}, *secret))
    with zipfile.ZipFile(io.BytesIO(cleaned)) as archive:
        assert not any(b"s3cret" in archive.read(name) for name in archive.namelist())
    project = parse_ispac(cleaned)
    for owner in (project, project.packages["A.dtsx"]):
        assert (owner.parameters[0].value, owner.parameters[0].sealed) == (None, True)
        assert owner.connections[0].sealed == ("Password",)


def test_what_is_no_project_is_named(tmp_path):
    whole = ispac("P", PACKAGES)
    for data, cause in [
        (b"", "which is a zip archive"),
        (whole[: len(whole) // 2], "which is a zip archive"),
        (whole.replace(b"@Project.manifest", b"@Project.manifesX"), "has no @Project.manifest"),
    ]:
        with pytest.raises(SsisError, match=cause):
            parse_ispac(data)
    with pytest.raises(SsisError, match="is damaged"):
        parse_ispac(whole[:60] + bytes(20) + whole[80:]).packages["Démo 1.dtsx"]
    with pytest.raises(SsisError, match="holds no .dtproj and no .dtsx"):
        load_project(tmp_path)
    for name in "AB":
        project_folder(tmp_path, name, PACKAGES)
    with pytest.raises(SsisError, match="several projects: A.dtproj, B.dtproj"):
        load_project(tmp_path)


def test_an_archive_that_unzips_past_the_limit_is_refused():
    with pytest.raises(SsisError, match="Big.dtsx in .* larger than the limit"):
        parse_ispac(ispac("P", {"Big.dtsx": bytes(101 * 2**20)}))
