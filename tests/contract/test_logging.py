import re

from tests.support.catalog import refused, unique

ON_ERROR, ON_POST_EXECUTE, ERROR_CONTEXT = 1 << 8, 1 << 3, 1 << 40


def events(catalog, execution_id):
    return {message.event_name for message in catalog.client.messages(execution_id)}


def run_at(catalog, sales, level, name=None):
    execution_id = catalog.create(sales, "Fail.dtsx")
    catalog.set(execution_id, 50, "LOGGING_LEVEL", level)
    if name:
        catalog.set(execution_id, 50, "CUSTOMIZED_LOGGING_LEVEL", name)
    assert catalog.finish(execution_id) == 4
    return execution_id


def has_context(catalog, execution_id):
    return bool(catalog.rows("SELECT 1 FROM internal.event_message_context WHERE operation_id = @id", id=execution_id))


def test_each_level_keeps_its_events(catalog, sales):
    basic = {"OnPreValidate", "OnPostValidate", "OnPreExecute", "OnPostExecute", "OnError", "OnWarning", "OnTaskFailed"}

    assert events(catalog, run_at(catalog, sales, 0)) == set()
    assert events(catalog, run_at(catalog, sales, 1)) == basic
    assert events(catalog, run_at(catalog, sales, 2)) == {"OnError", "OnWarning"}
    assert events(catalog, run_at(catalog, sales, 3)) >= basic
    with refused(27217):
        run_at(catalog, sales, 5)


def test_every_executable_has_a_pair_of_messages_that_clients_parse(catalog, sales):
    execution_id = catalog.create(sales)
    catalog.finish(execution_id)

    pairs = [each for each in catalog.client.messages(execution_id) if each.event_name.endswith("Execute")]
    assert [(each.message_type, each.execution_path) for each in pairs] == [
        (30, r"\Load"),
        (30, r"\Load\Count"),
        (40, r"\Load\Count"),
        (40, r"\Load"),
    ]
    assert re.fullmatch(r"Load:Start, \d+:\d\d:\d\d [AP]M\.", pairs[0].message)
    assert re.fullmatch(r"Load:Finished, \d+:\d\d:\d\d [AP]M, Elapsed time: 00:00:\d\d\.\d{3}\.", pairs[3].message)


def test_a_customized_level_keeps_what_its_bits_say(catalog, sales):
    name = unique("Level")
    catalog.call("create_customized_logging_level", level_name=name, events_value=ON_ERROR | ON_POST_EXECUTE)
    execution_id = run_at(catalog, sales, 100, name)
    assert events(catalog, execution_id) == {"OnError", "OnPostExecute"}
    assert not has_context(catalog, execution_id) and not catalog.client.statistics(execution_id)

    for property_name, value in ("EVENTS_VALUE", ERROR_CONTEXT), ("profile_value", 1):
        catalog.call(
            "set_customized_logging_level_value", level_name=name, property_name=property_name, property_value=value
        )
    execution_id = run_at(catalog, sales, 100, name)
    assert events(catalog, execution_id) == {"OnError"}
    assert has_context(catalog, execution_id) and catalog.client.statistics(execution_id)


def test_a_customized_level_must_exist(catalog, sales):
    with refused(27176):
        catalog.set(catalog.create(sales), 50, "CUSTOMIZED_LOGGING_LEVEL", "Any")
    for name in "Unknown", None:
        with refused(27237):
            run_at(catalog, sales, 100, name)


def test_a_customized_level_becomes_the_servers_until_it_is_deleted(catalog, sales):
    name, levels = (
        unique("Level"),
        "SELECT property_value FROM catalog.catalog_properties WHERE property_name LIKE N'%LOGGING%'",
    )
    catalog.call("create_customized_logging_level", level_name=name, events_value=ON_ERROR)
    with refused(27235):
        catalog.call("create_customized_logging_level", level_name=name)
    with refused(27241):
        catalog.call("configure_catalog", property_name="SERVER_LOGGING_LEVEL", property_value="100")

    catalog.call("configure_catalog", property_name="SERVER_CUSTOMIZED_LOGGING_LEVEL", property_value=name)
    catalog.call("rename_customized_logging_level", old_name=name, new_name=f"{name}b")
    try:
        catalog.call("set_customized_logging_level_description", level_name=f"{name}b", level_description="Errors")
        assert set(catalog.column(levels)) == {"100", f"{name}b"}
        execution_id = catalog.create(sales, "Fail.dtsx")
        catalog.finish(execution_id)
        assert events(catalog, execution_id) == {"OnError"}
    finally:
        catalog.call("delete_customized_logging_level", level_name=f"{name}b")
    assert set(catalog.column(levels)) == {"1", ""}
