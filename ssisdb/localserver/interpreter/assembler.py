"""Turns statements into a program: declares variables, and lays control flow out as jumps."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial

from ssisdb.localserver.compiler import api as compiler
from ssisdb.localserver.ddl.table_builder import build_variable
from ssisdb.localserver.environment import Slot
from ssisdb.localserver.errors import CompileError, NotSupported, SqlError
from ssisdb.localserver.interpreter.binder import Binder, undeclared
from ssisdb.localserver.interpreter.context import Namespace
from ssisdb.localserver.interpreter.frame import Frame
from ssisdb.localserver.interpreter.program import Formal, Program, Step, TableVariable, unchanged
from ssisdb.localserver.interpreter.registry import HANDLERS, Action
from ssisdb.localserver.schema import Module, Routine
from ssisdb.localserver.tsql import batch_parser, definitions
from ssisdb.localserver.tsql import statements as tree
from ssisdb.localserver.tsql.syntax import nodes
from ssisdb.localserver.values import types as t
from ssisdb.localserver.values.collation import fold
from ssisdb.localserver.values.conversions import convert

_CACHED_BATCHES = 1000
_MAX_CACHED_CHARACTERS = 50_000
_REBINDING = (tree.Use, tree.ExecuteAs, definitions.Drop, definitions.DropFromTable, definitions.AlterColumn)


@lru_cache(maxsize=_CACHED_BATCHES)
def _cache_entry(*_: object) -> list[Program]:
    return []


def batch_program(frame: Frame, namespace: Namespace, text: str, parameters: str = "") -> Program:
    """The program of a batch or of dynamic SQL."""
    quoted = "QUOTED_IDENTIFIER" in frame.context.switches
    entry = _cache_entry(text, parameters, namespace, quoted) if len(text) < _MAX_CACHED_CHARACTERS else []
    if entry and unchanged(frame.context, entry[0].catalogs):
        return entry[0]
    assembler = Assembler(frame, namespace, None)
    assembler.declare_parameters(batch_parser.parse_parameters(parameters))
    program = assembler.finish(batch_parser.parse_batch(text, quoted_identifier=quoted))
    entry[:] = [program]
    return program


def _always(_: Binder) -> Action:
    return lambda frame: True


def _unless(condition: nodes.Condition, binder: Binder) -> Action:
    holds = compiler.compile_condition(condition, binder)
    return lambda frame: not holds(frame)


class Assembler:
    def __init__(self, frame: Frame, namespace: Namespace, module: Module | None) -> None:
        self.program = Program(module)
        self.binder = Binder(Frame(frame.context, self.program, namespace, frame))
        self._steps = self.program.steps
        self._handler: list[Step] | None = None  # the steps of the innermost TRY block
        self._catch: int | None = None
        self._loops: list[tuple[int, list[Step]]] = []
        self._labels: dict[str, tuple[int, object]] = {}
        self._gotos: list[tuple[Step, tree.Goto, list[object]]] = []
        self._blocks: list[object] = [None]  # the TRY and CATCH blocks that are open
        self._returns: list[Step] = []
        self._temporary: set[str] = set()

    def declare_parameters(self, parameters: Sequence[tree.Declaration]) -> None:
        formals = []
        for parameter in parameters:
            if parameter.type.name == "cursor":
                raise NotSupported("A cursor parameter")
            slot = self._declare(parameter, read_only=True)
            if slot is None and not parameter.read_only:
                message = f'The table-valued parameter "{parameter.name}" must be declared with the READONLY option.'
                raise CompileError(352, message, severity=15)
            if slot and parameter.read_only:
                message = (
                    f'The parameter "{parameter.name}" can not be declared READONLY since it is not a table-valued '
                    "parameter."
                )
                raise CompileError(346, message, severity=15)
            default = None
            if slot and parameter.value and not isinstance(parameter.value, nodes.Default):
                constant = compiler.compile_expression(parameter.value, self.binder)
                default = convert(constant.run(self.binder.frame), constant.type, slot.type)
            formals.append(Formal(parameter.name, slot, parameter.output, parameter.value is not None, default))
        self.program.formals = tuple(formals)

    def finish(self, body: Sequence[tree.Statement]) -> Program:
        self._add_all(body)
        for step in self._returns:
            step.target = len(self._steps)
        for step, goto, blocks in self._gotos:
            if fold(goto.label) not in self._labels:
                message = f"A GOTO statement references the label '{goto.label}' but the label has not been declared."
                raise CompileError(133, message, severity=15, line=goto.line)
            step.target, block = self._labels[fold(goto.label)]
            if not any(block is each for each in blocks):
                message = "GOTO cannot be used to jump into a TRY or CATCH scope."
                raise CompileError(1026, message, severity=15, line=goto.line)
        self.program.catalogs = self.binder.needs.catalogs
        return self.program

    def _add_all(self, body: Sequence[tree.Statement]) -> None:
        for statement in body:
            self.add(statement)

    def add(self, statement: tree.Statement) -> None:
        try:
            _FLOW.get(type(statement), Assembler._simple)(self, statement)
        except SqlError as error:
            error.line = error.line or statement.line
            raise

    def _emit(self, step: Step) -> Step:
        step.after, step.catch = len(self._steps) + 1, self._catch
        self._steps.append(step)
        if self._handler is not None:
            self._handler.append(step)
        return step

    def _jump(self, line: int, target: int = 0) -> Step:
        return self._emit(Step(_always, line, sets_error=True, target=target))

    def _simple(self, statement: tree.Statement) -> Step:
        handler = HANDLERS[type(statement)]
        if not isinstance(statement, definitions.Definition):
            self._check_variables(statement, statement.line)
        if self.program.is_function:
            _check_in_function(statement, handler.in_function)
        if self.program.module and isinstance(statement, tree.Use):
            message = "a USE database statement is not allowed in a procedure, function or trigger."
            raise CompileError(154, message, severity=15)
        self._check_temporary(statement)
        step = Step(partial(handler.compile, statement), statement.line, handler.rowcount, handler.sets_error)
        step.describes = handler.describes
        step.is_change = isinstance(statement, tree.Data) and isinstance(statement.statement, nodes.Change)
        step.rebinds = isinstance(statement, _REBINDING)
        return self._emit(step)

    def _check_temporary(self, statement: tree.Statement) -> None:
        """One batch may create a #table only once, whatever comes between."""
        name = statement.name if isinstance(statement, definitions.CreateTable) else None
        if isinstance(statement, tree.Data) and isinstance(statement.statement, nodes.Query):
            select = statement.statement.first_select
            name = select.into if select else None
        if name and name.name[0] == "#":
            if fold(name.name) in self._temporary:
                raise CompileError(2714, f"There is already an object named '{name.name}' in the database.")
            self._temporary.add(fold(name.name))

    def _check_variables(self, root: nodes.Node, line: int) -> None:
        """A variable can be used from its declaration on, in the order of the text."""
        known = self.program
        for node in root.walk():
            names: Sequence[str | None] = ()
            if isinstance(node, nodes.Variable | tree.SetVariable):
                names = (node.name,)
            elif isinstance(node, nodes.SelectItem | nodes.Assignment):
                names = (node.variable,)
            elif isinstance(node, tree.Execute):
                names = (node.status,)
            elif isinstance(node, tree.Fetch):
                names = (*node.into, node.name)
            elif isinstance(node, tree.DeclareCursor | tree.CursorControl):
                names = (node.name,)
            for name in names:
                if name and name[0] == "@" and not self._is_declared(name):
                    raise undeclared(name, line)
            if isinstance(node, nodes.TableName) and node.name.name[0] == "@" and node.name.schema is None:  # noqa: SIM102
                if fold(node.name.name) not in known.tables:
                    message = f'Must declare the table variable "{node.name.name}".'
                    raise CompileError(1087, message, severity=15, state=2)

    def _is_declared(self, name: str) -> bool:
        program, key = self.program, fold(name)
        return key in program.slots or key in program.tables or key in program.cursor_variables

    def _claim(self, name: str) -> str:
        if self._is_declared(name):
            message = (
                f"The variable name '{name}' has already been declared. Variable names must be unique within a query "
                "batch or stored procedure."
            )
            raise CompileError(134, message, severity=15)
        return fold(name)

    def _declare(self, variable: tree.Declaration, *, read_only: bool = False) -> Slot | None:
        key = self._claim(variable.name)
        if variable.type.name == "cursor":
            self.program.cursor_variables.add(key)
            return None
        user_type = self.binder.user_type(variable.type)
        if user_type and user_type.table:
            self.program.tables[key] = TableVariable(replace(user_type.table, name=variable.name, read_only=read_only))
            return None
        of = self.binder.type(variable.type, default_length=1)
        if of.kind in t.OLD_LOBS and not read_only:
            raise CompileError(2739, "The text, ntext, and image data types are invalid for local variables.")
        slot = self.program.slots[key] = Slot(len(self.program.slots), of)
        return slot

    def _declare_all(self, statement: tree.Declare) -> None:
        for variable in statement.variables:
            if variable.value:
                self._check_variables(variable.value, statement.line)
        for variable in statement.variables:
            self._declare(variable)
            if variable.value:
                self._simple(tree.SetVariable(variable.name, variable.value, line=statement.line))

    def declare_table(self, statement: definitions.DeclareTable) -> None:
        key = self._claim(statement.name)
        self.program.tables[key] = TableVariable(build_variable(self.binder, statement.name, statement.elements))

    def _block(self, statement: tree.Block) -> None:
        self._add_all(statement.body)

    def _test(self, condition: nodes.Condition, line: int) -> Step:
        self._check_variables(condition, line)
        return self._emit(Step(partial(_unless, condition), line, rowcount=0))

    def _if(self, statement: tree.If) -> None:
        test = last = self._test(statement.condition, statement.line)
        self.add(statement.then)
        if statement.otherwise:
            last = self._jump(statement.line)
            test.target = len(self._steps)
            self.add(statement.otherwise)
        last.target = test.after = len(self._steps)

    def _while(self, statement: tree.While) -> None:
        start = len(self._steps)
        test = self._test(statement.condition, statement.line)
        self._loops.append((start, [test]))
        self.add(statement.body)
        self._jump(statement.line, start)
        for step in self._loops.pop()[1]:
            step.target = test.after = len(self._steps)

    def _leave(self, statement: tree.Break | tree.Continue) -> None:
        is_break = isinstance(statement, tree.Break)
        if not self._loops:
            word = "BREAK" if is_break else "CONTINUE"
            message = f"Cannot use a {word} statement outside the scope of a WHILE statement."
            raise CompileError(135 if is_break else 136, message, severity=15)
        start, exits = self._loops[-1]
        jump = self._jump(statement.line, start)
        if is_break:
            exits.append(jump)

    def _label(self, statement: tree.Label) -> None:
        if fold(statement.name) in self._labels:
            message = (
                f"The label '{statement.name}' has already been declared. Label names must be unique within a query "
                "batch or stored procedure."
            )
            raise CompileError(132, message, severity=15)
        self._labels[fold(statement.name)] = len(self._steps), self._blocks[-1]

    def _goto(self, statement: tree.Goto) -> None:
        self._gotos.append((self._jump(statement.line), statement, list(self._blocks)))

    def _return(self, statement: tree.Return) -> None:
        module = self.program.module
        kind = module.kind if isinstance(module, Routine) else ""
        if statement.value and kind not in ("P", "FN"):
            raise CompileError(
                178, "A RETURN statement with a return value cannot be used in this context.", severity=15
            )
        if statement.value is None and kind == "FN":
            raise CompileError(
                1075, "RETURN statements in scalar valued functions must include an argument.", severity=15
            )
        self._returns.append(self._simple(statement))

    def _throw(self, statement: tree.Throw) -> None:
        if not statement.arguments and self._catch is None:
            message = (
                "To rethrow an error, a THROW statement must be used inside a CATCH block. Insert the THROW statement "
                "inside a CATCH block, or add error parameters to the THROW statement."
            )
            raise CompileError(10704, message, severity=15)
        self._simple(statement)

    def _try(self, statement: tree.Try) -> None:
        if self.program.is_function:
            raise _side_effect("BEGIN TRY")
        outer_handler, outer_catch = self._handler, self._catch
        guarded = self._handler = []
        self._blocks.append(guarded)
        self._add_all(statement.body)
        self._handler = outer_handler
        skip = self._jump(statement.line)
        self._catch = len(self._steps)
        for step in guarded:
            step.handler = self._catch
        self._blocks[-1] = object()
        self._add_all(statement.handler)
        self._blocks.pop()
        self._catch = outer_catch
        skip.target = len(self._steps)
        self._emit(Step(lambda _: lambda frame: None, statement.line, rowcount=None))


def _side_effect(operator: str) -> CompileError:
    return CompileError(443, f"Invalid use of a side-effecting operator '{operator}' within a function.", state=14)


def _check_in_function(statement: tree.Statement, allowed: bool) -> None:
    if not allowed or (isinstance(statement, tree.Execute) and statement.text):
        raise _side_effect(type(statement).__name__.upper())
    for node in statement.walk():
        if isinstance(node, nodes.Call) and node.name in ("NEWID", "RAND", "NEWSEQUENTIALID", "CRYPT_GEN_RANDOM"):
            raise _side_effect(node.name.lower())
        if isinstance(node, nodes.ObjectName) and node.name[0] == "#":
            raise CompileError(2772, "Cannot access temporary tables from within a function.")
    if not isinstance(statement, tree.Data):
        return
    data = statement.statement
    if isinstance(data, nodes.Query):
        select = data.first_select
        if select and select.into:
            raise _side_effect("SELECT")
        if not select or not any(isinstance(item, nodes.SelectItem) and item.variable for item in select.items):
            raise CompileError(444, "Select statements included within a function cannot return data to a client.")
        return
    target = fold(data.target.name.name)
    aliases = {fold(n.alias or "") for n in data.walk() if isinstance(n, nodes.TableName) and n.name.name[0] == "@"}
    escapes = any(not output.into or output.into.name[0] != "@" for output in data.outputs)
    if statement.execute or escapes or (target[0] != "@" and target not in aliases):
        raise _side_effect("INSERT EXEC" if statement.execute else type(data).__name__.upper())


_FLOW: dict[type, Callable[..., object]] = {
    tree.Block: Assembler._block,
    tree.If: Assembler._if,
    tree.While: Assembler._while,
    tree.Break: Assembler._leave,
    tree.Continue: Assembler._leave,
    tree.Label: Assembler._label,
    tree.Goto: Assembler._goto,
    tree.Return: Assembler._return,
    tree.Throw: Assembler._throw,
    tree.Try: Assembler._try,
    tree.Declare: Assembler._declare_all,
    definitions.DeclareTable: Assembler.declare_table,
}
