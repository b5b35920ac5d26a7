"""Protected packages. test_corpus.py opens files that SSIS itself encrypted."""

import pytest
from lxml import etree

from ssisdb.dtsx.load import build_ispac, parse_ispac, parse_package
from ssisdb.errors import SettingNeeded, SsisError
from tests.support.packages import DTS, oledb, package, parameter
from tests.support.packages.protection import encrypted

SECRETS = package(parameter("Key", "s3cret", sensitive=True), oledb("db", "Data Source=old", password="pa55"))


def with_sensitive_values(protect):
    root = etree.fromstring(SECRETS)
    password = root.find(f".//{DTS}Password")
    password.getparent().replace(password, protect(password))
    value = root.find(f".//{DTS}PackageParameter/{DTS}Property")
    sealed = protect(value)
    value.clear()
    value.set(DTS + "Name", "ParameterValue")
    value.append(sealed)
    return etree.tostring(root)


def secrets(loaded):
    [key], [connection] = loaded.parameters, loaded.connections
    return key.value, key.sealed, connection.properties.get("Password"), connection.sealed


OPEN, SEALED = ("s3cret", False, "pa55", ()), (None, True, None, ("Password",))


@pytest.mark.parametrize("cipher", ["tripledes", "aes256"])
def test_sensitive_values_open_with_the_password_and_are_absent_without(cipher):
    data = with_sensitive_values(lambda element: encrypted(element, cipher))
    assert secrets(parse_package(data, "A.dtsx", "open")) == OPEN
    assert secrets(parse_package(data, "A.dtsx")) == SEALED
    with pytest.raises(SsisError, match="A.dtsx does not open with this password"):
        parse_package(data, "A.dtsx", "wrong")


@pytest.mark.parametrize("cipher", ["tripledes", "aes256"])
def test_a_wholly_encrypted_package_opens_with_the_password_and_deploys_decrypted(cipher, tmp_path):
    data = etree.tostring(encrypted(etree.fromstring(SECRETS), cipher))
    with pytest.raises(SettingNeeded, match="--password"):
        parse_package(data, "A.dtsx")
    (tmp_path / "A.dtsx").write_bytes(data)
    assert secrets(parse_ispac(build_ispac(tmp_path / "A.dtsx", password="open")).packages["A.dtsx"]) == OPEN


def test_what_a_user_key_sealed_stays_sealed():
    def seal(element):
        sealed = etree.Element(element.tag, element.attrib, Encrypted="1")
        sealed.text = "AQAAANCMnd8BFdERjHoAwE"
        return sealed

    assert secrets(parse_package(with_sensitive_values(seal), "A.dtsx", "any")) == SEALED

    def seal_without_a_mark(element):
        sealed = seal(element)
        del sealed.attrib["Encrypted"]
        return sealed

    assert secrets(parse_package(with_sensitive_values(seal_without_a_mark), "A.dtsx")) == SEALED
    whole = b'<DTS:Executable xmlns:DTS="www.microsoft.com/SqlServer/Dts" Encrypted="1">AQAAANCMnd8</DTS:Executable>'
    with pytest.raises(SsisError, match="EncryptAllWithUserKey"):
        parse_package(whole, "A.dtsx")
