"""Encrypts as the designer does, with the password "open". It is written from the format's description."""

import hashlib
from base64 import b64encode

from cryptography.hazmat.decrepit.ciphers.algorithms import TripleDES
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from lxml import etree


def encrypted(element, cipher):
    salt = b"12345678"
    if cipher == "aes256":
        algorithm = algorithms.AES(hashlib.pbkdf2_hmac("sha1", b"open", salt, 1000, 32))
    else:
        digest = hashlib.sha1(b"open").digest().ljust(64, b"\0")
        inner, outer = (hashlib.sha1(bytes(byte ^ pad for byte in digest)).digest() for pad in (0x36, 0x5C))
        algorithm = TripleDES((inner + outer)[:24])
    vector, plain = bytes(range(algorithm.block_size // 8)), etree.tostring(element, with_tail=False)
    padding = len(vector) - len(plain) % len(vector)
    data = Cipher(algorithm, modes.CBC(vector)).encryptor().update(plain + bytes([padding]) * padding)
    salt, vector, data = (b64encode(value).decode() for value in (salt, vector, vector + data))
    return etree.fromstring(
        f'<EncryptedData Salt="{salt}" IV="{vector}" xmlns="http://www.w3.org/2001/04/xmlenc#">'
        f"<CipherData><CipherValue>{data}</CipherValue></CipherData></EncryptedData>"
    )
