"""Opens a pytds connection from a connection string: SQL logins, Kerberos and Microsoft Entra ID."""

import os
import socket
import struct
from contextlib import suppress
from typing import Any

from pytds import instance_browser_client, tds_base
from pytds.connection import NonMarsConnection
from pytds.login import SpnegoAuth
from pytds.row_strategies import tuple_row_strategy
from pytds.tds_socket import _TdsSocket

from ssisdb.connections.connection_string import DEFAULT_PORT, Address, ConnectionString
from ssisdb.connections.link import LOGIN_SECONDS, ConnectError
from ssisdb.connections.tls import Transport, encryption_required
from ssisdb.errors import SettingNeeded, SsisError, Unsupported

PACKET_BYTES = 16000  # SQL Server allows at most 16,383 on an encrypted connection.
_ENCRYPT_ON, _ENCRYPT_NOT_SUPPORTED = 1, 2
_ENTRA_SCOPE = "https://database.windows.net/.default"
_KEEPALIVE_SECONDS = 30


class _NoEncryption(Exception):
    pass


def connect(connection_string: str | ConnectionString, *, timeout: float | None = None) -> Any:
    """Return a pytds connection in autocommit mode, whose rows are tuples. `timeout` bounds each later wait.

    It is encrypted and the certificate verified, unless the string says otherwise. Raises ConnectError.
    """
    options = ConnectionString(connection_string) if isinstance(connection_string, str) else connection_string
    return NonMarsConnection(pooling=False, key=None, tds_socket=log_in(options, timeout))


def log_in(options: ConnectionString, timeout: float | None = None) -> Any:
    """Return pytds's socket object, logged in. Its `sock` is a Transport."""
    if options.get("attachdbfilename"):
        raise Unsupported("AttachDbFilename", "AttachDbFilename is not supported. Attach the database, and name it.")
    address = options.address
    try:
        tds = _reach(options, address)
        if tds.route:  # Azure's gateway and read-only routing hand the client on.
            tds.close()
            tds = _reach(options, Address(tds.route["server"].partition("\\")[0], port=tds.route["port"]))
    except (SettingNeeded, Unsupported):
        raise
    except (OSError, ValueError, struct.error, tds_base.Error, SsisError) as error:
        reason = getattr(error, "text", None) or getattr(error, "strerror", None) or str(error)
        message = f"Cannot connect to {address}: {reason.rstrip('.')}."
        raise ConnectError(message, getattr(error, "number", 0) or 0) from None
    tds.query_timeout = timeout
    tds.sock.settimeout(timeout)
    return tds


def _reach(options: ConnectionString, address: Address) -> Any:
    with suppress(_NoEncryption):
        return _attempt(options, address, _ENCRYPT_ON)
    if encryption_required(options):
        raise SsisError("the server does not offer encryption. To go without, add Encrypt=no.")
    return _attempt(options, address, _ENCRYPT_NOT_SUPPORTED)


def _attempt(options: ConnectionString, address: Address, encryption: int) -> Any:
    seconds = int(options.get("connect timeout") or LOGIN_SECONDS) or None
    port = address.port or _instance_port(address, seconds)
    login = _login(options, address, port)
    strict = options.get("encrypt", "").lower() == "strict"
    login.enc_flag = _ENCRYPT_NOT_SUPPORTED if strict else encryption
    transport = Transport(socket.create_connection((address.host, port), seconds))
    try:
        _tune(transport.socket)
        if strict:
            transport.encrypt(options, address.host, strict=True)
        tds = _TdsSocket(transport, login, row_strategy=tuple_row_strategy, autocommit=True)

        def read_prelogin(octets: bytes, login: Any) -> None:
            answers = _prelogin_options(bytes(octets))
            tds.fedauth_required = answers.get(tds_base.PreLoginToken.FEDAUTHREQUIRED) == b"\1"
            login.nonce = answers.get(tds_base.PreLoginToken.NONCEOPT)
            if login.enc_flag == _ENCRYPT_ON:
                if answers.get(tds_base.PreLoginToken.ENCRYPTION) not in (b"\1", b"\3"):
                    raise _NoEncryption
                transport.encrypt(options, address.host, strict=False)

        tds.main_session.parse_prelogin = read_prelogin
        try:
            tds.login()
        except tds_base.DatabaseError:
            # "Login failed" comes last; the error before it, such as 4060, gives the cause.
            errors = [message for message in tds.main_session.messages if message["severity"] > 10]
            if not errors:
                raise
            raise tds_base._create_exception_by_message(errors[0]) from None
    except BaseException:
        transport.close()
        raise
    return tds


def _tune(connected: socket.socket) -> None:
    connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connected.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    # A query has no time limit by default, so only these notice a server that has vanished.
    for name, value in (("TCP_KEEPIDLE", _KEEPALIVE_SECONDS), ("TCP_KEEPINTVL", 5), ("TCP_KEEPCNT", 6)):
        if hasattr(socket, name):
            connected.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)


def _instance_port(address: Address, seconds: float | None) -> int:
    if address.instance.upper() in ("", "MSSQLSERVER"):
        return DEFAULT_PORT
    try:
        return int(
            instance_browser_client.resolve_instance_port(
                address.host, None, address.instance.upper(), min(seconds or 5, 5)
            )
        )
    except (TimeoutError, RuntimeError):
        raise SsisError("SQL Server Browser did not say which port the instance has. Write host,port.") from None


def _prelogin_options(message: bytes) -> dict[int, bytes]:
    options = {}
    for position in range(0, len(message), 5):
        if message[position] == 0xFF:
            break
        token, start, length = struct.unpack_from(">BHH", message, position)
        options[token] = message[start : start + length]
    return options


def _login(options: ConnectionString, address: Address, port: int) -> Any:
    login = tds_base._TdsLogin()
    login.client_host_name = (options.get("workstation id") or socket.gethostname())[:128]
    login.pid = os.getpid()
    login.library = "ssisdb"
    login.app_name = (options.get("application name") or "ssisdb")[:128]
    login.server_name = address.host
    login.instance_name = address.instance
    login.database = options.get("database", "")
    login.language = options.get("language", "")
    login.readonly = options.get("applicationintent", "").lower() == "readonly"
    login.client_lcid = 1033
    login.option_flag2 = tds_base.TDS_ODBC_ON  # ANSI defaults, as every Microsoft driver asks
    login.blocksize = PACKET_BYTES
    login.bulk_copy = True
    login.bytes_to_unicode = True
    method = options.get("authentication", "").lower().replace(" ", "")
    if options.get("access token") or method not in ("", "sqlpassword", "notspecified"):
        if not encryption_required(options):
            raise SsisError("Microsoft Entra ID needs a verified connection. Add Encrypt=yes.")
        login.access_token = options.get("access token") or _entra_token(method, options)
    elif options.integrated:
        login.auth = _kerberos(options, address.host, port)
    else:
        login.user_name, login.password = options.get("user", ""), options.get("password", "")
    return login


def _kerberos(options: ConnectionString, host: str, port: int) -> Any:
    service, _, name = (options.get("serverspn") or f"MSSQLSvc/{host}:{port}").partition("/")
    try:
        from spnego.exceptions import SpnegoError
    except ImportError:
        raise SettingNeeded(
            "program", "pyspnego", "Integrated Security needs Kerberos: pip install 'ssisdb[kerberos]', then kinit."
        ) from None

    class Negotiation(SpnegoAuth):  # type: ignore[misc]
        def create_packet(self) -> bytes:
            try:
                return bytes(super().create_packet())
            except SpnegoError as error:
                raise SsisError(f"there is no Kerberos ticket for {service}/{name} ({error})") from None

    try:
        return Negotiation(hostname=name, service=service, protocol="negotiate" if os.name == "nt" else "kerberos")
    except (SpnegoError, ImportError) as error:
        raise SsisError(f"Kerberos has no credentials; run kinit ({error})") from None


def _entra_token(method: str, options: ConnectionString) -> str:
    from azure import identity
    from azure.core.credentials import TokenCredential
    from azure.core.exceptions import AzureError

    user = options.get("user", "")
    credential: TokenCredential
    match method.removeprefix("activedirectory"):
        case "default":
            credential = identity.DefaultAzureCredential()
        case "msi" | "managedidentity":
            credential = identity.ManagedIdentityCredential(client_id=user or None)
        case "workloadidentity":
            credential = identity.WorkloadIdentityCredential(client_id=user or None)
        case "serviceprincipal":
            client, _, tenant = user.partition("@")
            if not tenant:
                raise SsisError("a service principal needs its tenant. Write User Id=client-id@tenant-id.")
            credential = identity.ClientSecretCredential(tenant, client, options.get("password", ""))
        case _:
            raise Unsupported(
                f"Authentication={options['authentication']}",
                f"Authentication={options['authentication']} is not supported. Use ActiveDirectoryDefault, "
                "ActiveDirectoryManagedIdentity, ActiveDirectoryWorkloadIdentity or ActiveDirectoryServicePrincipal.",
            )
    try:
        return credential.get_token(_ENTRA_SCOPE).token
    except AzureError as error:
        raise SsisError(f"Microsoft Entra ID gave no token: {error.message}") from None
