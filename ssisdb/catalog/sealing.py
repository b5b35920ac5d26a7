"""Encrypts a project stream that holds secrets. T-SQL encrypts 8,000 bytes at a time, so it seals only the key."""

import os

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from ssisdb.errors import SsisError

REPAIR_MASTER_KEY = (
    "OPEN MASTER KEY DECRYPTION BY PASSWORD = '...'; ALTER MASTER KEY ADD ENCRYPTION BY SERVICE MASTER KEY;"
)
_NONCE_BYTES = 12


def encrypt(data: bytes) -> tuple[bytes, str]:
    """Return the encrypted data, and its new key as text."""
    key, nonce = AESGCM.generate_key(256), os.urandom(_NONCE_BYTES)
    return nonce + AESGCM(key).encrypt(nonce, data, None), key.hex()


def decrypt(data: bytes, key: str) -> bytes:
    try:
        return AESGCM(bytes.fromhex(key)).decrypt(data[:_NONCE_BYTES], data[_NONCE_BYTES:], None)
    except InvalidTag:
        raise SsisError("The stored project is damaged, and cannot be decrypted. Deploy it again.") from None
