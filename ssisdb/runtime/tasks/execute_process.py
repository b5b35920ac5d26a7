"""The Execute Process Task. No shell is involved, so an argument stays one argument."""

import ntpath
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from contextlib import suppress

import psutil

from ssisdb.connections.paths import is_windows_path
from ssisdb.datatypes.variables import value_text
from ssisdb.errors import SettingNeeded, SsisError
from ssisdb.runtime.command_line import split_arguments
from ssisdb.runtime.environment import package_environment
from ssisdb.runtime.task import Task, TaskContext

TIMED_OUT = 0xC002914C
WRONG_EXIT_CODE = 0xC0029151

_STREAM_VARIABLES = ("StandardInputVariable", "StandardOutputVariable", "StandardErrorVariable")
_SHOWN_ERROR_TEXT = 2000


class ExecuteProcessTask(Task):
    def check(self, context: TaskContext) -> Iterable[SsisError]:
        for name in filter(None, map(context.properties.text, _STREAM_VARIABLES)):
            context.variables.find(name)
        if not context.properties.text("Executable").strip():
            raise SsisError("No executable is specified.", 0xC0029152)
        _program(context)
        _working_directory(context)
        if os.name != "nt":
            _arguments(context)
        return ()

    def execute(self, context: TaskContext) -> None:
        properties = context.properties
        feed, output, errors = (
            context.variables.find(name) if name else None for name in map(properties.text, _STREAM_VARIABLES)
        )
        # A program's background child would hold a pipe open, and the task with it.
        with tempfile.TemporaryFile("w+", errors="backslashreplace") as kept:
            process = _start(
                context,
                stdin=subprocess.PIPE if feed else subprocess.DEVNULL,
                stdout=subprocess.PIPE if output else subprocess.DEVNULL,
                stderr=subprocess.PIPE if errors else kept.fileno(),
            )
            out, err = _wait(context, process, value_text(feed.get()) if feed else None)
            kept.seek(0)
            err = err or kept.read()
        if output:
            output.assign(out)
        if errors:
            errors.assign(err)
        context.execution_value = code = process.returncode
        expected = properties.integer("SuccessValue")
        if code != expected and properties.flag("FailTaskIfReturnCodeIsNotSuccessValue", True):
            said = f" It said: {err.strip()[-_SHOWN_ERROR_TEXT:]}" if err.strip() else ""
            raise SsisError(
                f'In executing "{properties.text("Executable")}", the process exit code was "{code}" while the '
                f'expected was "{expected}".{said}',
                WRONG_EXIT_CODE,
            )


def _start(context: TaskContext, *, stdin: int, stdout: int, stderr: int) -> "subprocess.Popen[str]":
    program = _program(context)
    line = f'"{program}" {context.properties.text("Arguments")}'
    try:
        return subprocess.Popen(
            line if os.name == "nt" else [program, *_arguments(context)],
            cwd=_working_directory(context),
            env=package_environment(),
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            text=True,
            errors="backslashreplace",
        )
    except OSError as error:
        raise SsisError(f"{program} cannot be started: {error.strerror} ({error.filename}).", 0xC0029153) from error


def _wait(context: TaskContext, process: "subprocess.Popen[str]", feed: str | None) -> tuple[str, str]:
    seconds = context.properties.integer("TimeOut")
    try:
        with context.cancellation.interrupting(lambda: _kill_tree(process)):
            streams = process.communicate(feed, seconds or None)
    except subprocess.TimeoutExpired:
        if context.properties.flag("TerminateProcessAfterTimeOut", True):
            _kill_tree(process)
        raise SsisError(f"The process timed out after {seconds} seconds.", TIMED_OUT) from None
    except BaseException:
        _kill_tree(process)
        raise
    context.cancellation.check()
    return streams


def _kill_tree(process: "subprocess.Popen[str]") -> None:
    if process.poll() is None:
        with suppress(psutil.Error):
            parent = psutil.Process(process.pid)
            for member in [parent, *parent.children(recursive=True)]:
                with suppress(psutil.Error):
                    member.kill()
        process.wait()


def _program(context: TaskContext) -> str:
    saved = context.properties.text("Executable").strip().strip('"')
    mapped = {name.lower() for name in context.settings.paths}
    if ntpath.basename(saved) == saved and saved.lower() not in mapped:
        folder = _working_directory(context)
        search = os.pathsep.join(filter(None, (folder, os.environ.get("PATH"))))
        found = shutil.which(saved, path=search) or shutil.which(saved.lower().removesuffix(".exe"), path=search)
        if found:
            return found
    else:
        with suppress(SettingNeeded):
            return str(context.paths.local(saved))
    raise SettingNeeded(
        "program", saved, f"The program {saved} is not on this machine. Map it with --map-path '{saved}=/your/program'."
    )


def _working_directory(context: TaskContext) -> str | None:
    folder = context.properties.text("WorkingDirectory").strip().strip('"')
    return str(context.paths.local(folder)) if folder else None


def _arguments(context: TaskContext) -> list[str]:
    """The program opens files itself, so a path on a drive or share is translated for it."""

    def translated(argument: str) -> str:
        option, equals, value = argument.rpartition("=")
        if is_windows_path(value) and (value[1:3] == ":\\" or value.startswith("\\\\")):
            return f"{option}{equals}{context.paths.local(value)}"
        return argument

    return [translated(argument) for argument in split_arguments(context.properties.text("Arguments"))]
