"""The server's self-signed TLS certificate, made once and kept in its data folder."""

import os
import ssl
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

CERTIFICATE_FILE = "certificate.pem"
KEY_FILE = "certificate.key"
VALID_DAYS = 3650


@dataclass(frozen=True, slots=True)
class Contexts:
    wrapped: ssl.SSLContext  # for a handshake inside PRELOGIN packets, which TDS defines only up to TLS 1.2
    strict: ssl.SSLContext  # for TDS 8


def load_contexts(folder: Path) -> Contexts:
    if not (folder / CERTIFICATE_FILE).exists() or not (folder / KEY_FILE).exists():
        _create(folder)
    contexts = Contexts(ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
    for context in (contexts.wrapped, contexts.strict):
        context.load_cert_chain(folder / CERTIFICATE_FILE, folder / KEY_FILE)
        context.options |= ssl.OP_NO_TICKET | ssl.OP_NO_RENEGOTIATION
    contexts.wrapped.maximum_version = ssl.TLSVersion.TLSv1_2
    contexts.strict.set_alpn_protocols(["tds/8.0"])
    return contexts


def _create(folder: Path) -> None:
    # Imported here because only the first start needs them.
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "localhost")])
    hosts = [x509.DNSName("localhost"), x509.IPAddress(ip_address("127.0.0.1")), x509.IPAddress(ip_address("::1"))]
    start = datetime.now(UTC) - timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(start + timedelta(days=VALID_DAYS))
        .add_extension(x509.SubjectAlternativeName(hosts), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    (folder / CERTIFICATE_FILE).unlink(missing_ok=True)
    _write(folder / KEY_FILE, key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
    _write(folder / CERTIFICATE_FILE, certificate.public_bytes(pem))


def _write(path: Path, data: bytes) -> None:
    """Whole or not at all, and for the owner alone."""
    draft = path.with_name(path.name + ".new")
    with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
