from datetime import datetime

from tests.support.flows import Flow


def test_copy_column_and_audit():
    flow = Flow("Load")
    people = flow.rows({"id": "I4", "name": "WSTR,5"}, [(1, "Ann")])
    copy = flow.component("CopyMap")
    copied = copy.output(synchronous=copy.input(people, ["name"]))
    saved = copied.column("copy", "WSTR,5", CopyColumnId=people["name"]).element.find("properties/property")
    saved.set("name", "copyColumnId")  # The builder would take this spelling for an attribute.
    audit = flow.component("Lineage")
    output = audit.output(synchronous=audit.input(copied))
    types = ["GUID", "GUID", "WSTR,64", "GUID", "DATE", "WSTR,64", "WSTR,64", "WSTR,64", "GUID"]
    for item, type in enumerate(types):
        output.column(f"item{item}", type, LineageItemSelected=item)
    flow.collect(output, columns=["copy", "item2", "item7", "item4"])
    [(*names, started)] = flow.run().rows()
    assert names == ["Ann", "Package", "Load"]
    assert abs((datetime.now() - started).total_seconds()) < 300
