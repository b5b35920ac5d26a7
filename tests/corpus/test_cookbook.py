"""The lookups and scripts of the SQL Server 2017 Integration Services Cookbook."""

import re
from collections import Counter

import pytest

from ssisdb.dtsx.load import load_project
from tests.support.scripts import needs_basic, needs_mono

pytestmark = pytest.mark.slow

REPOSITORY = "PacktPublishing__SQL-Server-2017-Integration-Services-Cookbook"
PROFILE = """<DataProfile xmlns="http://schemas.microsoft.com/sqlserver/2008/DataDebugger/"><DataProfileOutput>
<Profiles><ColumnPatternProfile><Column Name="EmailAddress"/><TopRegexPatterns>
<PatternDistributionItem><RegexText>{}</RegexText></PatternDistributionItem>
<PatternDistributionItem><RegexText>{}</RegexText></PatternDistributionItem>
</TopRegexPatterns></ColumnPatternProfile></Profiles></DataProfileOutput></DataProfile>"""


def lines(file):
    return file.read_text("utf-16").splitlines()[1:]


@pytest.mark.parametrize("package", ["CascadingLookup", "LookupCache", "LookupExpression"])
def test_clients_are_resolved_as_people_or_else_as_companies(corpus, lab, package):
    chapter = corpus / REPOSITORY / "Chapter06"
    file = chapter / f"Solution/AdventureWorksETL/{package}.dtsx"
    files = lab.copy(chapter / "Files", r"C:\SSIS2016Cookbook\Chapter06\Files")
    lab.deploy(file)
    lab.create_tables(load_project(file), file.name)
    database = lab.database("AdventureWorks2014")

    names = sorted(set(lines(files / "Clients.csv")))
    # The cascade fails on a client that is neither, so there every other client is a company.
    step = 1 if package != "LookupExpression" else 2
    people = {name: id for id, name in enumerate(names) if id % 3 and re.fullmatch("[A-Za-z]+( [A-Z])?, .+", name)}
    companies = {name: id for id, name in enumerate(names) if name not in people and id % step == 0}
    columns = {"BusinessEntityID": "int", **dict.fromkeys(["LastName", "MiddleName", "FirstName"], "nvarchar(50)")}
    database.create("Person.Person", columns)
    parts = [(id, *re.fullmatch("([A-Za-z]+)(?: ([A-Z]))?, (.+)", name).groups()) for name, id in people.items()]
    database.insert("Person.Person", columns, parts)
    database.create("Purchasing.Vendor", columns := {"Name": "nvarchar(256)", "BusinessEntityID": "int"})
    database.insert("Purchasing.Vendor", columns, list(companies.items()))

    lab.run(package)

    def resolved(name, first, last):
        if name in people and first <= name[0].upper() <= last:
            return name, people[name], True
        return name, companies.get(name), False if name in companies else None

    ranges = {"Clients.csv": "AZ"}
    if package != "CascadingLookup":
        narrows = package == "LookupExpression"
        ranges = {f"Clients_{a}-{z}.csv": a + z if narrows else "AZ" for a, z in ("AH", "HR", "RZ")}
    expected = Counter(resolved(name, *letters) for file, letters in ranges.items() for name in lines(files / file))
    found = database.select("dbo.ResolvedClient", ["ClientName", "BusinessEntityID", "IsPerson"])
    assert len(found) > 19_000 and Counter(found) == expected


@pytest.fixture
def chapter_7(corpus, scripted, lab):
    lab.deploy(scripted / REPOSITORY / "Chapter07/Solution/AdventureWorksETL/bin/Development/AdventureWorksETL.ispac")
    return lab.copy(corpus / REPOSITORY / "Chapter07/Files", r"C:\SSIS2016Cookbook\Chapter07\Files")


@needs_basic
def test_visual_basic_scripts_show_their_variables(lab, chapter_7):
    execution = lab.run("UsingVariables")
    assert lab.information(execution, "VariableDispenser") == [f"Iteration: {n}" for n in range(3)]
    assert lab.information(execution, "ReadOnlyVariables") == [f"File name: Ch07_{n:02}.txt" for n in (3, 8, 10)]


@needs_mono
def test_a_script_lists_the_larger_files_for_a_loop(lab, chapter_7):
    lab.copy(chapter_7, r"C:\SSIS2016Cookbook")  # The script looks here, and not in subfolders.
    execution = lab.run("FileSizes")
    assert lab.information(execution, "FilesBySize") == ["Matching files: 2"]
    assert lab.information(execution, "ShowFileNames") == [rf"C:\SSIS2016Cookbook\Ch07_{n:02}.txt" for n in (8, 10)]


@needs_mono
def test_a_script_component_validates_addresses_against_a_profile(lab, chapter_7):
    patterns = r"^[a-f]\w+@", r"^\w+0@"
    (chapter_7 / "DataProfiling.xml").write_text(PROFILE.format(*patterns))
    # Its first script writes two variables that it lists as read-only.
    writable = {r"\Package\ReadPatterns.Properties[ReadWriteVariables]": "User::EmailRegEx1,User::EmailRegEx2"}
    execution = lab.run("RegExValidation", overrides=writable, logging_level=3)

    assert lab.information(execution, "ReadPatterns") == list(patterns)
    addresses = [line.split("\t")[-1] for line in lines(chapter_7 / "Ch07_PersonData.csv")]
    invalid = [text for text in addresses if not re.search("|".join(patterns), text, re.IGNORECASE)]
    sent = """SELECT SUM(rows_sent) FROM catalog.execution_data_statistics
        WHERE execution_id = @id AND destination_component_name = N'Multicast'"""
    assert 0 < lab.catalog.value(sent, id=execution) == len(invalid) < len(addresses)
