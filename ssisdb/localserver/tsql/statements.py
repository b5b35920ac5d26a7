"""The syntax tree of procedural statements."""

from dataclasses import dataclass, field

from ssisdb.localserver.tsql.syntax.nodes import Condition, DataStatement, Expression, Node, ObjectName, Query, TypeName


@dataclass(frozen=True)
class Statement(Node):
    line: int = field(default=0, kw_only=True)


@dataclass(frozen=True)
class Refused(Statement):
    """Valid T-SQL that the local server does not run. It parses, so that a branch that is not taken does no harm."""

    construct: str


@dataclass(frozen=True)
class Block(Statement):
    body: tuple[Statement, ...]


@dataclass(frozen=True)
class If(Statement):
    condition: Condition
    then: Statement
    otherwise: Statement | None


@dataclass(frozen=True)
class While(Statement):
    condition: Condition
    body: Statement


@dataclass(frozen=True)
class Break(Statement):
    pass


@dataclass(frozen=True)
class Continue(Statement):
    pass


@dataclass(frozen=True)
class Label(Statement):
    name: str


@dataclass(frozen=True)
class Goto(Statement):
    label: str


@dataclass(frozen=True)
class Return(Statement):
    value: Expression | None


@dataclass(frozen=True)
class Try(Statement):
    body: tuple[Statement, ...]
    handler: tuple[Statement, ...]


@dataclass(frozen=True)
class Throw(Statement):
    """The number, message and state, or nothing to pass on the error that was caught."""

    arguments: tuple[Expression, ...]


@dataclass(frozen=True)
class RaiseError(Statement):
    arguments: tuple[Expression, ...]
    options: tuple[str, ...]


@dataclass(frozen=True)
class Print(Statement):
    value: Expression


@dataclass(frozen=True)
class WaitFor(Statement):
    delay: bool
    value: Expression


@dataclass(frozen=True)
class Declaration(Node):
    """A variable or a parameter. A cursor variable's type is named `cursor`."""

    name: str
    type: TypeName
    value: Expression | None = None
    output: bool = False
    read_only: bool = False


@dataclass(frozen=True)
class Declare(Statement):
    variables: tuple[Declaration, ...]


@dataclass(frozen=True)
class SetVariable(Statement):
    name: str
    value: Expression


@dataclass(frozen=True)
class SetOption(Statement):
    """SET NOCOUNT, XACT_ABORT ON gives two names. ON is true, and a bare word is a string."""

    names: tuple[str, ...]
    value: bool | Expression


@dataclass(frozen=True)
class SetIdentityInsert(Statement):
    table: ObjectName
    on: bool


@dataclass(frozen=True)
class CallArgument(Node):
    name: str
    value: Expression
    output: bool


@dataclass(frozen=True)
class ResultColumn(Node):
    name: str
    type: TypeName
    nullable: bool


@dataclass(frozen=True)
class Execute(Statement):
    """A call of `procedure` (a name or a variable), or else EXEC (text + ...)."""

    procedure: ObjectName | Expression | None
    arguments: tuple[CallArgument, ...] = ()
    status: str | None = None
    text: tuple[Expression, ...] = ()
    context: "ExecuteAs | None" = None
    result_sets: tuple[tuple[ResultColumn, ...], ...] | None = None


@dataclass(frozen=True)
class Data(Statement):
    """A query or a change; `execute` gives the rows of INSERT ... EXEC."""

    statement: DataStatement
    execute: Execute | None = None


@dataclass(frozen=True)
class Use(Statement):
    database: str


@dataclass(frozen=True)
class TransactionControl(Statement):
    """`action` is BEGIN, COMMIT, ROLLBACK or SAVE."""

    action: str
    name: Expression | None


@dataclass(frozen=True)
class DeclareCursor(Statement):
    """DECLARE name CURSOR, or SET @name = CURSOR."""

    name: str
    options: tuple[str, ...]
    query: Query


@dataclass(frozen=True)
class CursorControl(Statement):
    """`action` is OPEN, CLOSE or DEALLOCATE."""

    action: str
    name: str
    is_global: bool


@dataclass(frozen=True)
class Fetch(Statement):
    name: str
    is_global: bool
    direction: str
    offset: Expression | None
    into: tuple[str, ...]


@dataclass(frozen=True)
class ExecuteAs(Statement):
    """`kind` is LOGIN, USER or CALLER."""

    kind: str
    name: Expression | None
    no_revert: bool = False


@dataclass(frozen=True)
class Revert(Statement):
    pass


@dataclass(frozen=True)
class Kill(Statement):
    session: int


@dataclass(frozen=True)
class Dbcc(Statement):
    command: str
    arguments: tuple[Expression, ...]
    options: tuple[str, ...]


@dataclass(frozen=True)
class BulkInsert(Statement):
    """BULK INSERT from `path`; without one, the INSERT BULK that announces a client's bulk load."""

    table: ObjectName
    path: str | None
    columns: tuple[str, ...]
    options: dict[str, str]
