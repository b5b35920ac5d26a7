"""How errors reach a caller, and the numbers that no other test meets."""

import re

import pytest

from ssisdb.catalog.sources import SQL_FOLDER
from tests.support.catalog import refused, unique
from tests.support.packages import package

UNUSED_NUMBER = 927999


def test_a_bad_argument_lets_the_batch_go_on_and_a_failed_check_ends_it(catalog):
    def rows_after(call):
        batch = f"DECLARE @result int; EXEC @result = catalog.{call}; SELECT @result;"
        return [item for item in catalog.connection.stream(batch) if isinstance(item, tuple)]

    assert rows_after("start_execution NULL") == [(1,)]
    assert rows_after("start_execution 999999999") == []
    assert rows_after(f"create_folder N'{unique('Folder')}'") == [(0,)]


def test_a_catch_block_gets_the_number(catalog):
    [(number, text)] = catalog.rows(
        """BEGIN TRY EXEC catalog.delete_folder N'100% gone' END TRY
        BEGIN CATCH SELECT ERROR_NUMBER(), ERROR_MESSAGE() END CATCH"""
    )

    assert number == 27104 or (number == 50000 and text.startswith("Error 27104: "))
    assert "100% gone" in text


def test_where_the_server_lacks_the_message_the_number_is_in_the_text(catalog):
    [(number, text)] = catalog.rows(
        f"""BEGIN TRY EXEC internal.raise_error {UNUSED_NUMBER}, N'100% gone', NULL, NULL END TRY
        BEGIN CATCH SELECT ERROR_NUMBER(), ERROR_MESSAGE() END CATCH"""
    )

    assert (number, text) == (50000, f"Error {UNUSED_NUMBER}: 100% gone")


@pytest.mark.parametrize(
    ("template", "first", "second", "text"),
    [
        ("No folder %ls.", "100%", "more", "No folder 100%."),
        ("No execution %I64d.", "5000000000", "more", "No execution 5000000000."),
        ("Flow %ls of %I64d.", "{1}", "7", "Flow {1} of 7."),
        ("Permission %d on %d.", "3", "1", "Permission 3 on 1."),
        ("Nothing to fill in.", "a", "b", "Nothing to fill in."),
    ],
)
def test_the_servers_own_message_gets_arguments_of_its_types(catalog, template, first, second, text):
    """Nobody can add a 27xxx message, so a user's message with the same placeholders stands in."""
    catalog.host.skip_on_babelfish("has no sp_addmessage")
    catalog.execute(f"EXEC sp_addmessage 927000, 16, N'{template}', @lang = 'us_english'")
    try:
        with refused(927000, f"^{re.escape(text)}$"):
            catalog.execute(f"EXEC internal.raise_error 927000, N'Our wording', N'{first}', N'{second}'")
    finally:
        catalog.execute("EXEC sp_dropmessage 927000, 'all'")


def test_every_number_is_one_of_the_originals(shared):
    def numbers(path):
        return set(re.findall(r"\b27\d{3}\b", path.read_text(encoding="utf-8")))

    assert numbers(SQL_FOLDER / "errors/internal.error_texts.sql") < numbers(shared / "spec/catalog.md")


@pytest.mark.parametrize(
    ("number", "call"),
    [
        (27100, "catalog.stop_operation NULL"),
        (27105, "ssis_queue.wait_for_end 999999999, 1, 0"),
        (27106, "catalog.set_object_parameter_value 20, N'{folder}', N'Sales', N'region', N'South'"),
        (27145, "catalog.deploy_project N'{folder}', N'a|b', 0x00"),
        (27189, "catalog.create_folder NULL"),
        (27233, "catalog.create_customized_logging_level NULL"),
        (27234, "catalog.create_customized_logging_level N'@level'"),
        (27240, "catalog.create_customized_logging_level N'Negative', NULL, -1"),
    ],
)
def test_a_wrong_call_has_the_originals_number(catalog, sales, number, call):
    with refused(number):
        catalog.execute(f"EXEC {call.format(folder=sales.folder)}")


def test_a_missing_permission_has_the_originals_number(catalog, agent):
    project, other, user = catalog.deploy(package()), catalog.deploy(package(), name="Other"), catalog.user()
    catalog.client.create_environment(project.folder, "Prod")
    reference_id = catalog.client.create_reference(project.path, "Prod")
    for each in project, other:
        catalog.grant(user.principal_id, 1, each.folder_id, 1, 101)
    for procedure in "startup", "configure_catalog":
        catalog.execute(f"GRANT EXECUTE ON catalog.{procedure} TO {user.name}")

    with refused(27219):
        user.call("startup")
    with refused(27140):
        user.call("configure_catalog", property_name="RETENTION_WINDOW", property_value="1")
    with refused(27194):
        user.call("delete_environment_reference", reference_id=reference_id)
    catalog.grant(user.principal_id, 2, project.id, 2)
    with refused(27223):
        user.call("move_project", source_folder=project.folder, project_name="Sales", destination_folder=other.folder)
