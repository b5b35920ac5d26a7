"""The master key, certificates and symmetric keys, and the signing of modules.

The hierarchy and its permissions are SQL Server's. The ciphers are not, so ciphertext cannot move between the two.
"""

import hashlib
import secrets
from dataclasses import replace
from functools import partial

from ssisdb.localserver.ddl import places
from ssisdb.localserver.ddl.objects import DROPPERS, free_id, owner_named
from ssisdb.localserver.errors import NotSupported, SqlError, missing
from ssisdb.localserver.instance import now
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.interpreter.registry import runs
from ssisdb.localserver.records import Certificate, Class, Key
from ssisdb.localserver.schema import DBO, Module
from ssisdb.localserver.security import passwords
from ssisdb.localserver.security.tokens import by_sid
from ssisdb.localserver.tsql import definitions as tree
from ssisdb.localserver.tsql.syntax.nodes import ObjectName

MASTER_KEY_ID = 101
MASTER_KEY_NAME = "##MS_DatabaseMasterKey##"
_FIRST_ID = 256
_ALGORITHMS = ("AES_128", "AES_192", "AES_256")
ENCODED, _PUBLIC_BYTES = b"ssisdb certificate:", 32


def may(frame: Frame, permission: str, entry: Key | Certificate, database: int | None = None) -> bool:
    on = Class.SYMMETRIC_KEYS if isinstance(entry, Key) else Class.CERTIFICATE
    return frame.token(database).may(permission, on, entry.id, entry.owner)


def sees(frame: Frame, entry: Key | Certificate, database: int | None = None) -> bool:
    return any(may(frame, permission, entry, database) for permission in ("VIEW DEFINITION", "REFERENCES", "ALTER"))


def _master_material(frame: Frame) -> bytes:
    """The server opens the master key by itself while that has a copy for it; else the session must have."""
    key = frame.catalog.get(Key, MASTER_KEY_ID)
    opened = frame.context.open_keys.get((frame.context.database, key.guid)) if key else None
    material = next((sealed for kind, _, sealed in key.copies if kind == "SERVICE"), opened) if key else None
    if material is None:
        message = "Please create a master key in the database or open the master key in the session before performing"
        raise SqlError(15581, f"{message} this operation.")
    return material


def _certificate(frame: Frame, name: str, permission: str) -> Certificate:
    found = frame.catalog.named(Certificate, name)
    if found is None or not may(frame, permission, found):
        raise missing("find", "certificate", name)
    return found


def _private_key(frame: Frame, certificate: Certificate, password: str | None) -> bytes:
    if not certificate.secret:
        raise SqlError(15556, "Cannot decrypt or encrypt using the specified certificate: it has no private key.")
    if certificate.by_password:
        private = passwords.unseal_by_password(password or "", certificate.secret)
    else:
        private = passwords.unseal(_master_material(frame), certificate.secret)
    if private is None:
        raise SqlError(15466, "An error occurred during decryption.", state=9)
    return private


@runs(tree.CreateKey)
def _create(node: tree.CreateKey, frame: Frame) -> None:
    catalog = places.locked(frame, frame.context.database)
    if not frame.token().may("CONTROL" if node.kind == "MASTER KEY" else f"CREATE {node.kind}"):
        raise places.denied()
    if node.name.startswith("#"):
        raise NotSupported("A temporary key")
    entry: Key | Certificate
    if node.kind == "MASTER KEY":
        entry = _new_master_key(node, frame)
    elif node.kind == "CERTIFICATE":
        if catalog.named(Certificate, node.name):
            raise SqlError(15232, f"A certificate with name '{node.name}' already exists.")
        entry = _new_certificate(node, frame)
    else:
        if catalog.named(Key, node.name):
            raise SqlError(15282, f"A key with name '{node.name}' or user defined unique identifier already exists.")
        entry = _new_key(node, frame)
    places.change(frame, frame.context.database, [entry])


def _new_master_key(node: tree.CreateKey, frame: Frame) -> Key:
    if frame.catalog.get(Key, MASTER_KEY_ID):
        message = "There is already a master key in the database. Please drop it before performing this statement."
        raise SqlError(15578, message)
    material = secrets.token_bytes(32)
    copies = (("SERVICE", 0, material), *(_copy(frame, protector, material) for protector in node.protectors))
    identifier = secrets.token_bytes(16)
    return Key(
        id=MASTER_KEY_ID,
        name=MASTER_KEY_NAME,
        owner=DBO,
        guid=identifier,
        algorithm="AES_256",
        copies=copies,
        created=now(),
    )


def _new_certificate(node: tree.CreateKey, frame: Frame) -> Certificate:
    private, public = passwords.key_pair()
    subject = node.options.get("SUBJECT", "")
    if "BINARY" in node.options:
        secret, (public, subject) = b"", _decoded(node.options["BINARY"])
    elif node.protectors:
        secret = passwords.seal_by_password(node.protectors[0].value, private)
    else:
        secret = passwords.seal(_master_material(frame), private)
    return Certificate(
        id=free_id({each.id for each in frame.catalog.all(Certificate)}, _FIRST_ID),
        name=node.name,
        owner=owner_named(frame, node.options.get("AUTHORIZATION")),
        subject=subject,
        thumbprint=hashlib.sha256(public).digest()[:20],
        public=public,
        secret=secret,
        by_password=bool(node.protectors),
        created=now(),
    )


def _decoded(digits: str) -> tuple[bytes, str]:
    """The public key and the subject, from what CERTENCODED gave."""
    encoded = bytes.fromhex("0" * (len(digits) % 2) + digits)
    if not encoded.startswith(ENCODED) or len(encoded) < len(ENCODED) + _PUBLIC_BYTES:
        raise NotSupported("A certificate that another kind of server made")
    content = encoded.removeprefix(ENCODED)
    return content[:_PUBLIC_BYTES], content[_PUBLIC_BYTES:].decode(errors="replace")


def _new_key(node: tree.CreateKey, frame: Frame) -> Key:
    options = node.options
    algorithm = options.get("ALGORITHM", "").upper()
    if algorithm not in _ALGORITHMS or not node.protectors:
        raise NotSupported(f"A symmetric key with the algorithm '{algorithm}' or without ENCRYPTION BY")
    material = passwords.stretch(options["KEY_SOURCE"], b"") if "KEY_SOURCE" in options else secrets.token_bytes(32)
    identity = options.get("IDENTITY_VALUE")
    return Key(
        id=free_id({each.id for each in frame.catalog.all(Key)}, _FIRST_ID),
        name=node.name,
        owner=owner_named(frame, options.get("AUTHORIZATION")),
        guid=hashlib.sha256(identity.encode()).digest()[:16] if identity else secrets.token_bytes(16),
        algorithm=algorithm,
        copies=tuple(_copy(frame, protector, material) for protector in node.protectors),
        created=now(),
    )


def _copy(frame: Frame, protector: tree.Protector, material: bytes) -> tuple[str, int, bytes]:
    if protector.kind == "PASSWORD":
        return "PASSWORD", 0, passwords.seal_by_password(protector.value, material)
    if protector.kind != "CERTIFICATE":
        raise NotSupported(f"ENCRYPTION BY {protector.kind}")
    certificate = _certificate(frame, protector.value, "VIEW DEFINITION")
    return "CERTIFICATE", certificate.id, passwords.seal_for(certificate.public, material)


def _unlocked(frame: Frame, key: Key, protector: tree.Protector) -> bytes | None:
    if protector.kind == "PASSWORD":
        id, unseal = 0, partial(passwords.unseal_by_password, protector.value)
    else:
        certificate = _certificate(frame, protector.value, "CONTROL")
        id, unseal = (
            certificate.id,
            partial(passwords.unseal_with, _private_key(frame, certificate, protector.password)),
        )
    opened = (unseal(sealed) for kind, by, sealed in key.copies if (kind, by) == (protector.kind, id))
    return next(filter(None, opened), None)


@runs(tree.AlterMasterKey)
def _alter_master_key(node: tree.AlterMasterKey, frame: Frame) -> None:
    key = places.locked(frame, frame.context.database).get(Key, MASTER_KEY_ID)
    if key is None or not frame.token().may("CONTROL"):
        raise missing("find", "symmetric key", "master key")
    material, password = _master_material(frame), node.password
    if password is None:
        new = ("SERVICE", 0, material)
        same = [copy for copy in key.copies if copy == new]
    else:
        new = _copy(frame, tree.Protector("PASSWORD", password), material)
        same = [
            copy for copy in key.copies if copy[0] == "PASSWORD" and passwords.unseal_by_password(password, copy[2])
        ]
    if not node.add and not same:
        raise SqlError(15313, "The key is not encrypted using the specified decryptor.")
    copies = tuple(copy for copy in key.copies if copy not in same) + (new,) * node.add
    if not any(kind == "PASSWORD" for kind, _, _ in copies):
        raise SqlError(15558, "Cannot drop the last encryption by password of the master key.")
    places.change(frame, frame.context.database, [replace(key, copies=copies)])


@runs(tree.OpenKey, atomic=False)
def _open(node: tree.OpenKey, frame: Frame) -> None:
    key = frame.catalog.named(Key, node.name or MASTER_KEY_NAME)
    if key is None or not sees(frame, key):
        raise missing("find", "symmetric key", node.name or "master key")
    material = _unlocked(frame, key, node.protector)
    if material is None:
        raise SqlError(15313, "The key is not encrypted using the specified decryptor.")
    frame.context.open_keys[frame.context.database, key.guid] = material


@runs(tree.CloseKey, atomic=False)
def _close(node: tree.CloseKey, frame: Frame) -> None:
    context = frame.context
    if node.name is None:
        context.open_keys.clear()
        return
    key = frame.catalog.named(Key, node.name or MASTER_KEY_NAME)
    if key is None or not context.open_keys.pop((context.database, key.guid), None):
        raise SqlError(
            15315, f"The key '{node.name or 'master key'}' is not open. Please open the key before using it."
        )


@runs(tree.Sign)
def _sign(node: tree.Sign, frame: Frame) -> None:
    module = places.existing(frame, node.module)
    if not isinstance(module, Module) or module.database != frame.context.database:
        raise missing("alter", "object", node.module.name)
    certificate = _certificate(frame, node.certificate.value, "CONTROL")
    if node.add:
        _private_key(frame, certificate, node.certificate.password)
    if node.add == (certificate.id in module.signatures):
        state = "already exists" if node.add else "does not exist"
        raise SqlError(15557 if node.add else 15560, f"A signature by certificate '{certificate.name}' {state}.")
    signatures = tuple(set(module.signatures) ^ {certificate.id})
    places.change(frame, module.database, [replace(module, signatures=signatures)])


def _drop_key(frame: Frame, name: ObjectName) -> bool:
    catalog = places.locked(frame, frame.context.database)
    key = catalog.named(Key, name.name or MASTER_KEY_NAME)
    if key is None or not may(frame, "CONTROL", key):
        return False
    for certificate in catalog.all(Certificate) if key.id == MASTER_KEY_ID else ():
        if certificate.secret and not certificate.by_password:
            raise SqlError(
                15580, f"Cannot drop master key because certificate '{certificate.name}' is encrypted by it."
            )
    places.change(frame, frame.context.database, remove=[key, *catalog.attached_to(Class.SYMMETRIC_KEYS, key.id)])
    return True


def _drop_certificate(frame: Frame, name: ObjectName) -> bool:
    catalog = places.locked(frame, frame.context.database)
    gone = catalog.named(Certificate, name.name)
    if gone is None or not may(frame, "CONTROL", gone):
        return False
    if by_sid(catalog, gone.thumbprint):
        raise SqlError(15559, f"Cannot drop certificate '{gone.name}' because there is a user mapped to it.")
    protects = any(copy[:2] == ("CERTIFICATE", gone.id) for key in catalog.all(Key) for copy in key.copies)
    if protects or any(gone.id in module.signatures for module in catalog.all(Module)):
        raise SqlError(
            15352,
            "The certificate cannot be dropped because one or more entities are either signed or encrypted using it.",
        )
    places.change(frame, frame.context.database, remove=[gone, *catalog.attached_to(Class.CERTIFICATE, gone.id)])
    return True


DROPPERS.update({"MASTER KEY": _drop_key, "SYMMETRIC KEY": _drop_key, "CERTIFICATE": _drop_certificate})
