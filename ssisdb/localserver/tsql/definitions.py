"""The syntax tree of the statements that define objects, principals and keys."""

from dataclasses import dataclass, field

from ssisdb.localserver.tsql.statements import Declaration, Statement
from ssisdb.localserver.tsql.syntax.nodes import Condition, Node, ObjectName, Query, TypeName

Options = dict[str, str]  # names in upper case; "" for one that takes no value


@dataclass(frozen=True)
class Definition(Statement):
    """A statement that has no variables and no plan."""


@dataclass(frozen=True)
class ColumnDefinition(Node):
    name: str
    type: TypeName | None
    collation: str | None = None
    nullable: bool | None = None
    identity: tuple[int, int] | None = None
    computed: str = ""
    persisted: bool = False
    rowguid: bool = False


@dataclass(frozen=True)
class DefaultDefinition(Node):
    name: str | None
    column: str
    text: str
    with_values: bool


@dataclass(frozen=True)
class CheckDefinition(Node):
    name: str | None
    text: str
    column: str | None


@dataclass(frozen=True)
class ForeignKeyDefinition(Node):
    name: str | None
    columns: tuple[str, ...]
    parent: ObjectName
    parent_columns: tuple[str, ...]
    on_delete: str
    on_update: str


@dataclass(frozen=True)
class IndexDefinition(Node):
    """An index or, with `constraint`, a PRIMARY KEY or UNIQUE. Each column comes with whether it descends."""

    name: str | None
    columns: tuple[tuple[str, bool], ...]
    unique: bool = False
    constraint: str = ""
    clustered: bool | None = None
    columnstore: bool = False
    included: tuple[str, ...] = ()
    filter: Condition | None = None
    filter_text: str = ""
    options: Options = field(default_factory=dict)


TableElement = ColumnDefinition | DefaultDefinition | CheckDefinition | ForeignKeyDefinition | IndexDefinition


@dataclass(frozen=True)
class DeclareTable(Statement):
    name: str
    elements: tuple[TableElement, ...]


@dataclass(frozen=True)
class CreateTable(Definition):
    name: ObjectName
    elements: tuple[TableElement, ...]


@dataclass(frozen=True)
class AddToTable(Definition):
    table: ObjectName
    elements: tuple[TableElement, ...]
    check: bool


@dataclass(frozen=True)
class AlterColumn(Definition):
    table: ObjectName
    column: ColumnDefinition


@dataclass(frozen=True)
class DropFromTable(Definition):
    """Each item is COLUMN or CONSTRAINT, a name, and whether IF EXISTS was given."""

    table: ObjectName
    items: tuple[tuple[str, str, bool], ...]


@dataclass(frozen=True)
class EnableConstraints(Definition):
    """Without names, ALL."""

    table: ObjectName
    names: tuple[str, ...]
    enabled: bool
    check: bool


@dataclass(frozen=True)
class EnableTriggers(Definition):
    table: ObjectName
    names: tuple[str, ...]
    enabled: bool


@dataclass(frozen=True)
class Maintain(Definition):
    """Work on statistics or physical layout, which changes no result. Only the table is checked."""

    table: ObjectName | None


@dataclass(frozen=True)
class Truncate(Definition):
    table: ObjectName


@dataclass(frozen=True)
class CreateIndex(Definition):
    table: ObjectName
    index: IndexDefinition


@dataclass(frozen=True)
class AlterIndex(Definition):
    """`action` is REBUILD, DISABLE, REORGANIZE or SET. Without a name, ALL."""

    table: ObjectName
    name: str | None
    action: str
    refuses_duplicates: bool


@dataclass(frozen=True)
class DropIndex(Definition):
    indexes: tuple[tuple[ObjectName, str], ...]
    if_exists: bool


@dataclass(frozen=True)
class Drop(Definition):
    """`kind` is TABLE, VIEW, PROCEDURE, LOGIN, SYMMETRIC KEY and so on."""

    kind: str
    names: tuple[ObjectName, ...]
    if_exists: bool


@dataclass(frozen=True, kw_only=True)
class CreateModule(Definition):
    """`kind` is as in sys.objects: P, FN, IF, TF, V or TR. `mode` is CREATE, ALTER or CREATE OR ALTER."""

    kind: str
    mode: str
    name: ObjectName
    text: str
    options: Options
    parameters: tuple[Declaration, ...] = ()
    returns: TypeName | DeclareTable | None = None
    body: tuple[Statement, ...] = ()
    query: Query | None = None
    columns: tuple[str, ...] = ()
    parent: ObjectName | None = None
    actions: tuple[str, ...] = ()
    instead: bool = False


@dataclass(frozen=True)
class CreateSchema(Definition):
    name: str
    owner: str | None


@dataclass(frozen=True)
class Transfer(Definition):
    schema: str
    kind: str
    name: ObjectName


@dataclass(frozen=True)
class CreateType(Definition):
    name: ObjectName
    base: TypeName | None
    nullable: bool
    elements: tuple[TableElement, ...]


@dataclass(frozen=True)
class CreateSynonym(Definition):
    name: ObjectName
    target: ObjectName


@dataclass(frozen=True)
class DefineSequence(Definition):
    """Options are START, RESTART, INCREMENT, MINVALUE, MAXVALUE and CYCLE; None stands for NO, or for no value."""

    name: ObjectName
    alter: bool
    type: TypeName | None
    options: dict[str, int | None]


@dataclass(frozen=True)
class CreateDatabase(Definition):
    name: str
    collation: str | None


@dataclass(frozen=True)
class AlterDatabase(Definition):
    """Without a name, CURRENT. MODIFY NAME and COLLATE are the options NAME and COLLATE."""

    name: str | None
    options: Options
    disconnect: bool = False


@dataclass(frozen=True)
class DefinePrincipal(Definition):
    """`kind` is LOGIN, USER, ROLE or SERVER ROLE. Clauses such as FOR LOGIN and AUTHORIZATION are among the options."""

    kind: str
    name: str
    alter: bool
    options: Options


@dataclass(frozen=True)
class ChangeMembership(Definition):
    role: str
    member: str
    add: bool
    server: bool


@dataclass(frozen=True)
class Securable(Node):
    """`kind` is OBJECT, SCHEMA, USER and so on."""

    kind: str
    name: ObjectName


@dataclass(frozen=True)
class ChangePermissions(Definition):
    """`action` is GRANT, DENY or REVOKE. Each permission comes with its columns."""

    action: str
    permissions: tuple[tuple[str, tuple[str, ...]], ...]
    on: Securable | None
    principals: tuple[str, ...]
    grant_option: bool
    cascade: bool


@dataclass(frozen=True)
class AlterAuthorization(Definition):
    on: Securable
    owner: str | None


@dataclass(frozen=True)
class Protector(Node):
    """What encrypts a key: a PASSWORD, or the CERTIFICATE or SYMMETRIC KEY that `value` names."""

    kind: str
    value: str
    password: str | None = None


@dataclass(frozen=True)
class CreateKey(Definition):
    """`kind` is MASTER KEY, CERTIFICATE or SYMMETRIC KEY."""

    kind: str
    name: str
    options: Options
    protectors: tuple[Protector, ...]


@dataclass(frozen=True)
class AlterMasterKey(Definition):
    """ADD or DROP ENCRYPTION BY a password or, without one, by the service master key."""

    add: bool
    password: str | None


@dataclass(frozen=True)
class OpenKey(Definition):
    """Without a name, the master key."""

    name: str | None
    protector: Protector


@dataclass(frozen=True)
class CloseKey(Definition):
    """Without a name, all of them."""

    name: str | None


@dataclass(frozen=True)
class Sign(Definition):
    module: ObjectName
    certificate: Protector
    add: bool
