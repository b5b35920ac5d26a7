"""Opens what a package password encrypted. What a user key encrypted stays sealed."""

import base64
import hashlib

from ssisdb.dtsx.saved import DTS, SSIS
from ssisdb.dtsx.xml import Element, attributes, local_name, parse_xml
from ssisdb.errors import SettingNeeded, SsisError

_ENCRYPTED_DATA = "{http://www.w3.org/2001/04/xmlenc#}EncryptedData"
_CANNOT_DECRYPT = 0xC0014037
_AES_IV_BYTES = 16
_AES_ITERATIONS = 1000


def open_document(data: bytes, name: str, password: str | None) -> Element:
    """Parse a file of a project, with everything decrypted that the password opens."""
    root = parse_xml(data, name)
    if root.tag == _ENCRYPTED_DATA or (root.tag != DTS + "Executable" and "Salt" in attributes(root)):
        if password is None:
            raise SettingNeeded("secret", name, f"{name} is encrypted with a password. Give it with --password.")
        root = _decrypt(root, name, password)
    elif attributes(root).get("Encrypted", "0") != "0":
        raise SsisError(
            f"{name} is encrypted with its author's Windows key (EncryptAllWithUserKey), which only that user can open."
            " Save it with another ProtectionLevel.",
            _CANNOT_DECRYPT,
        )
    if password is not None:
        for element in root.xpath("//*[@*[local-name() = 'Salt'] and @*[local-name() = 'IV']]"):
            _replace(element, _decrypt(element, name, password))
    return root


def remove_secrets(root: Element) -> None:
    """Seal every readable sensitive value for good, keeping the mark that one was saved."""
    for element in list(root.iter("*")):
        values = attributes(element)
        if element.tag == DTS + "PackageParameter":
            if values.get("Sensitive", "").lower() in ("true", "1", "-1"):
                for value in element.iterchildren(DTS + "Property"):
                    _seal(value)
        elif element.tag == SSIS + "Properties":
            named = {child.get(SSIS + "Name"): child for child in element}
            if "Value" in named and "Sensitive" in named and (named["Sensitive"].text or "").strip() == "1":
                _seal(named["Value"])
        elif values.get("Sensitive") == "1":
            _seal(element)


def _seal(element: Element) -> None:
    if len(element) or (element.text or "").strip():
        del element[:]
        element.text = None
        element.set("Encrypted", "1")


def _replace(sealed: Element, opened: Element) -> None:
    parent = sealed.getparent()
    assert parent is not None
    # A parameter's value is encrypted inside an empty element of its own name.
    outer = parent.getparent()
    if parent.tag == opened.tag == DTS + "Property" and outer is not None:
        parent, sealed = outer, parent
    parent.replace(sealed, opened)


def _decrypt(element: Element, name: str, password: str) -> Element:
    # Most packages need no password, so they don't pay for this import.
    from cryptography.hazmat.decrepit.ciphers.algorithms import TripleDES
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

    values = attributes(element)
    try:
        salt, vector = base64.b64decode(values["Salt"]), base64.b64decode(values["IV"])
        data = base64.b64decode("".join(element.itertext()))
        if local_name(element.tag) == "EncryptedData":
            data = data[len(vector) :]  # XML Encryption repeats the IV in front.
        if len(vector) == _AES_IV_BYTES:  # SSIS 2017 and later
            key = hashlib.pbkdf2_hmac("sha1", password.encode(), salt, _AES_ITERATIONS, 32)
            decryptor = Cipher(algorithms.AES(key), modes.CBC(vector)).decryptor()
        else:
            decryptor = Cipher(TripleDES(_triple_des_key(password)), modes.CBC(vector)).decryptor()
        plain = decryptor.update(data) + decryptor.finalize()
        return parse_xml(plain[: -plain[-1]], name)
    except (KeyError, IndexError, ValueError, SsisError):
        raise SsisError(f"{name} does not open with this password.", _CANNOT_DECRYPT) from None


def _triple_des_key(password: str) -> bytes:
    """CryptoAPI's CryptDeriveKey with SHA-1, which ignores the salt."""
    digest = hashlib.sha1(password.encode()).digest().ljust(64, b"\0")
    return b"".join(hashlib.sha1(bytes(byte ^ pad for byte in digest)).digest() for pad in (0x36, 0x5C))[:24]
