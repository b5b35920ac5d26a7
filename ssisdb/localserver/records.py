"""What a catalog holds besides schema objects. Like those, these are stored by field name."""

from dataclasses import dataclass, field
from enum import IntEnum

from ssisdb.localserver.values.types import DEFAULT_COLLATION

# Ids of databases. The server's own catalog (logins, databases, messages) is kept as a database that no name reaches.
SERVER, MASTER, TEMPDB, MODEL, MSDB = range(5)

# Ids of principals and schemas, as SQL Server numbers them.
PUBLIC, GUEST, INFORMATION_SCHEMA, SYS = 0, 2, 3, 4
SA, SERVER_PUBLIC, SYSADMIN = 1, 2, 3
DB_OWNER = 16384


class Class(IntEnum):
    """A class of securable, numbered as in sys.database_permissions."""

    DATABASE = 0
    OBJECT_OR_COLUMN = 1
    PARAMETER = 2
    SCHEMA = 3
    DATABASE_PRINCIPAL = 4
    TYPE = 6
    INDEX = 7
    SYMMETRIC_KEYS = 24
    CERTIFICATE = 25
    SERVER = 100
    SERVER_PRINCIPAL = 101


@dataclass(frozen=True, kw_only=True)
class Named:
    id: int
    name: str
    created: int = 0

    @property
    def key(self) -> object:
        return self.id


@dataclass(frozen=True, kw_only=True)
class Schema(Named):
    owner: int


@dataclass(frozen=True, kw_only=True)
class Principal(Named):
    """A login, user or role. `kind` is S, R, or C for one that is mapped to a certificate."""

    kind: str
    sid: bytes
    roles: tuple[int, ...] = ()
    owner: int | None = None
    fixed: bool = False
    default: str = ""  # a user's schema, or a login's database
    password: str = ""  # see security/passwords.py
    disabled: bool = False


@dataclass(frozen=True, kw_only=True)
class DatabaseRecord(Named):
    file: str
    owner: bytes
    collation: str = DEFAULT_COLLATION
    options: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Key(Named):
    """A symmetric key. `copies` holds its material once per protector: a kind, the protector's id, the sealed bytes."""

    owner: int
    guid: bytes
    algorithm: str
    copies: tuple[tuple[str, int, bytes], ...]


@dataclass(frozen=True, kw_only=True)
class Certificate(Named):
    """`secret` stands for the private key, sealed by a password or else by the master key."""

    owner: int
    subject: str
    thumbprint: bytes
    public: bytes
    secret: bytes
    by_password: bool


@dataclass(frozen=True, kw_only=True)
class Permission:
    """`state` is G (granted), W (granted with the grant option) or D (denied)."""

    on: int  # a Class
    major: int
    grantee: int
    name: str
    state: str
    grantor: int

    @property
    def key(self) -> object:
        return self.on, self.major, self.grantee, self.name


@dataclass(frozen=True, kw_only=True)
class ExtendedProperty:
    on: int
    major: int
    minor: int
    name: str
    value: str | None

    @property
    def key(self) -> object:
        return self.on, self.major, self.minor, self.name.lower()


@dataclass(frozen=True, kw_only=True)
class Message:
    id: int
    severity: int
    text: str

    @property
    def key(self) -> object:
        return self.id
