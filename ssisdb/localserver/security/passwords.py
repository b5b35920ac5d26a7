"""Salted password hashes, and the sealing of keys."""

import hashlib
import hmac
import secrets

_SALT_BYTES = 16
_NONCE_BYTES = 12


def stretch(password: str, salt: bytes) -> bytes:
    return hashlib.scrypt(password.encode(errors="surrogatepass"), salt=salt, n=2**14, r=8, p=1, dklen=32)


def hashed(password: str) -> str:
    salt = secrets.token_bytes(_SALT_BYTES)
    return f"scrypt:{salt.hex()}:{stretch(password, salt).hex()}"


class Verifier:
    """Checks passwords. Stretching takes 50 ms, so one that passed is remembered, under a key that is never stored."""

    def __init__(self) -> None:
        self._key = secrets.token_bytes(32)
        self._passed: dict[str, bytes] = {}

    def _quick(self, password: str) -> bytes:
        return hmac.digest(self._key, password.encode(errors="surrogatepass"), "sha256")

    def remember(self, password: str, stored: str) -> None:
        self._passed[stored] = self._quick(password)

    def matches(self, password: str, stored: str) -> bool:
        """An unknown login passes "" for `stored`, and takes as long to refuse."""
        if hmac.compare_digest(self._passed.get(stored, b""), self._quick(password)):
            return True
        _, salt, digest = (stored or "::").split(":")
        if not hmac.compare_digest(stretch(password, bytes.fromhex(salt)), bytes.fromhex(digest)):
            return False
        self.remember(password, stored)
        return True


def seal(key: bytes, data: bytes, context: bytes = b"") -> bytes:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    nonce = secrets.token_bytes(_NONCE_BYTES)
    return nonce + AESGCM(key).encrypt(nonce, data, context)


def unseal(key: bytes, sealed: bytes, context: bytes = b"") -> bytes | None:
    from cryptography.exceptions import InvalidTag
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    try:
        return AESGCM(key).decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], context)
    except (InvalidTag, ValueError):
        return None


def key_pair() -> tuple[bytes, bytes]:
    """A private key and its public one."""
    from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

    key = X25519PrivateKey.generate()
    return key.private_bytes_raw(), key.public_key().public_bytes_raw()


def _shared(private: bytes, public: bytes) -> bytes:
    from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

    secret = X25519PrivateKey.from_private_bytes(private).exchange(X25519PublicKey.from_public_bytes(public))
    return hashlib.sha256(secret).digest()


def seal_for(public: bytes, data: bytes) -> bytes:
    private, sender = key_pair()
    return sender + seal(_shared(private, public), data)


def unseal_with(private: bytes, sealed: bytes) -> bytes | None:
    return unseal(_shared(private, sealed[:32]), sealed[32:]) if len(sealed) > 32 else None


def seal_by_password(password: str, data: bytes) -> bytes:
    salt = secrets.token_bytes(_SALT_BYTES)
    return salt + seal(stretch(password, salt), data)


def unseal_by_password(password: str, sealed: bytes) -> bytes | None:
    return unseal(stretch(password, sealed[:_SALT_BYTES]), sealed[_SALT_BYTES:])
