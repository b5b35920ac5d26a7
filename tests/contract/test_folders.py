import pytest

from tests.support.catalog import refused, unique


def test_folders_are_created_renamed_described_and_deleted(catalog):
    name, other = unique("Folder"), catalog.folder()
    folder_id = catalog.call("create_folder", "folder_id", folder_name=name)
    with refused(27190):
        catalog.call("create_folder", folder_name=name.upper())
    with refused(27129):
        catalog.call("rename_folder", old_name=name, new_name=other)
    catalog.call("set_folder_description", folder_name=name, folder_description="Nightly")
    catalog.call("rename_folder", old_name=name, new_name=f"{name} 'é'")
    listed = "SELECT name, description FROM catalog.folders WHERE folder_id = @id"
    assert catalog.rows(listed, id=folder_id) == [(f"{name} 'é'", "Nightly")]

    catalog.call("delete_folder", folder_name=f"{name} 'é'")
    assert catalog.rows(listed, id=folder_id) == []
    with refused(27104):
        catalog.call("delete_folder", folder_name=name)


@pytest.mark.parametrize("name", ["", " a", "a ", "@a", "a|b", 'a"b', "a<b", "a\tb"])
def test_a_bad_folder_name_is_refused(catalog, name):
    with refused(27199):
        catalog.call("create_folder", folder_name=name)
