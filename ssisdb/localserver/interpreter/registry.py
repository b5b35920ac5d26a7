"""The table of statements: for each kind of node, the function that compiles or runs it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from ssisdb.localserver.tsql.statements import Statement

if TYPE_CHECKING:
    from ssisdb.localserver.interpreter.binder import Binder
    from ssisdb.localserver.interpreter.frame import Frame

S = TypeVar("S", bound=Statement)

# A true result makes the step jump to its target.
Action = Callable[["Frame"], object]
Compiler = Callable[[S, "Binder"], Action]
Runner = Callable[[S, "Frame"], None]


@dataclass(frozen=True)
class Handler:
    compile: Compiler[Any]
    rowcount: int | None  # what it sets @@ROWCOUNT to, unless it does that itself
    sets_error: bool  # it leaves @@ERROR as it should be
    describes: bool  # it runs under FMTONLY too
    in_function: bool


HANDLERS: dict[type, Handler] = {}


def compiles(
    kind: type[S],
    *,
    rowcount: int | None = 0,
    sets_error: bool = False,
    describes: bool = False,
    in_function: bool = False,
) -> Callable[[Compiler[S]], Compiler[S]]:
    def register(compiler: Compiler[S]) -> Compiler[S]:
        HANDLERS[kind] = Handler(compiler, rowcount, sets_error, describes, in_function)
        return compiler

    return register


def runs(kind: type[S], *, atomic: bool = True) -> Callable[[Runner[S]], Runner[S]]:
    """For a statement that looks its names up each time, as DDL does."""

    def register(runner: Runner[S]) -> Runner[S]:
        def compiler(node: S, _: "Binder") -> Action:
            def run(frame: "Frame") -> None:
                if atomic:
                    frame.context.begin_implicitly()
                    with frame.context.transaction:
                        runner(node, frame)
                else:
                    runner(node, frame)
                frame.done()

            return run

        compiles(kind)(compiler)
        return runner

    return register
