"""The built-in functions that find keys and certificates, and encrypt with them."""

from functools import lru_cache

from ssisdb.localserver.errors import SqlError
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.records import Certificate, Key
from ssisdb.localserver.security import passwords
from ssisdb.localserver.security.keys import ENCODED, sees
from ssisdb.localserver.system.registry import scalar
from ssisdb.localserver.values import guid
from ssisdb.localserver.values.types import MAX_BYTES

_OVERHEAD = 45  # the key's GUID, the nonce, the tag, and the count of padding


def _visible_key(frame: Frame, name: str | None) -> Key | None:
    key = frame.catalog.named(Key, name or "")
    return key if key and sees(frame, key) else None


@scalar("KEY_GUID", "uniqueidentifier", "sysname")
def _key_guid(frame: Frame, name: str | None) -> bytes | None:
    key = _visible_key(frame, name)
    return guid.from_bytes(key.guid) if key else None


@scalar("KEY_ID", "int", "sysname")
def _key_id(frame: Frame, name: str | None) -> int | None:
    key = _visible_key(frame, name)
    return key.id if key else None


@scalar("CERT_ID", "int", "sysname")
def _certificate_id(frame: Frame, name: str | None) -> int | None:
    certificate = frame.catalog.named(Certificate, name or "")
    return certificate.id if certificate and sees(frame, certificate) else None


@scalar("CERTENCODED", "varbinary(max)", "int")
def _encoded(frame: Frame, id: int | None) -> bytes | None:
    found = frame.catalog.get(Certificate, id)
    return ENCODED + found.public + found.subject.encode(errors="replace") if found and sees(frame, found) else None


def _bound_to(authenticate: int | None, authenticator: bytes | None) -> bytes:
    return (authenticator or b"") if authenticate else b""


def _bounded(sealed: bytes) -> bytes:
    if len(sealed) > MAX_BYTES:
        raise SqlError(8152, "String or binary data would be truncated.", state=10)
    return sealed


@scalar(
    "ENCRYPTBYKEY", "varbinary(8000)", "uniqueidentifier", "varbinary(max)", "int?", "varbinary(max)?", volatile=True
)
def _encrypt(
    frame: Frame, key: bytes | None, data: bytes | None, authenticate: int | None = 0, authenticator: bytes | None = b""
) -> bytes | None:
    identifier = guid.to_bytes(key) if key else b""
    material = frame.context.open_keys.get((frame.context.database, identifier))
    if material is None or data is None:
        return None
    # Padded to the length that SQL Server's AES gives, so that a column which is too short there is too short here.
    length = 36 + 16 * ((len(data) + (28 if authenticate else 8)) // 16 + 1)
    padding = length - _OVERHEAD - len(data)
    padded = data + bytes(padding) + bytes([padding])
    return _bounded(identifier + passwords.seal(material, padded, _bound_to(authenticate, authenticator)))


@scalar("DECRYPTBYKEY", "varbinary(8000)", "varbinary(max)", "int?", "varbinary(max)?")
def _decrypt(
    frame: Frame, sealed: bytes | None, authenticate: int | None = 0, authenticator: bytes | None = b""
) -> bytes | None:
    material = frame.context.open_keys.get((frame.context.database, sealed[:16])) if sealed else None
    if not material or not sealed:
        return None
    padded = passwords.unseal(material, sealed[16:], _bound_to(authenticate, authenticator))
    return padded[: -1 - padded[-1]] if padded else None


@scalar(
    "ENCRYPTBYPASSPHRASE",
    "varbinary(8000)",
    "varbinary(max)",
    "varbinary(max)",
    "int?",
    "varbinary(max)?",
    volatile=True,
)
def _encrypt_by_phrase(
    _: Frame, phrase: bytes | None, data: bytes | None, authenticate: int | None = 0, authenticator: bytes | None = b""
) -> bytes | None:
    if phrase is None or data is None:
        return None
    return _bounded(passwords.seal(_phrase_key(phrase), data, _bound_to(authenticate, authenticator)))


@scalar("DECRYPTBYPASSPHRASE", "varbinary(8000)", "varbinary(max)", "varbinary(max)", "int?", "varbinary(max)?")
def _decrypt_by_phrase(
    _: Frame,
    phrase: bytes | None,
    sealed: bytes | None,
    authenticate: int | None = 0,
    authenticator: bytes | None = b"",
) -> bytes | None:
    if phrase is None or sealed is None:
        return None
    return passwords.unseal(_phrase_key(phrase), sealed, _bound_to(authenticate, authenticator))


@lru_cache(maxsize=16)
def _phrase_key(phrase: bytes) -> bytes:
    return passwords.stretch(phrase.hex(), b"passphrase")
