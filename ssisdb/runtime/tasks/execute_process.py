"""The Execute Process Task. No shell is involved, so an argument stays one argument."""

import math
import ntpath
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import IO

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
_TICK_SECONDS = 0.2  # how soon a wait notices a request to stop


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
        # Only what goes to a variable is a pipe, since the task waits for every process that holds one.
        with _scratch_file() as fed, _scratch_file() as kept:
            fed.write(value_text(feed.get()) if feed else "")
            fed.seek(0)
            process = _start(
                context,
                stdin=fed.fileno(),
                stdout=subprocess.PIPE if output else subprocess.DEVNULL,
                stderr=subprocess.PIPE if errors else kept.fileno(),
            )
            out, err = _wait(context, process)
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


def _scratch_file() -> IO[str]:
    return tempfile.TemporaryFile("w+", errors="backslashreplace")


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


def _wait(context: TaskContext, process: "subprocess.Popen[str]") -> tuple[str, str]:
    """To kill the program would not end the wait, since a background child of it may hold its pipes."""
    seconds = context.properties.integer("TimeOut")
    deadline = time.monotonic() + (seconds or math.inf)
    try:
        while time.monotonic() < deadline:
            try:
                return process.communicate(timeout=_TICK_SECONDS)
            except subprocess.TimeoutExpired:
                continue
            finally:
                context.cancellation.check()
    except BaseException:
        _kill_tree(process)
        raise
    cause = "" if process.poll() is None else " It had ended, but left a process that holds its output open."
    if context.properties.flag("TerminateProcessAfterTimeOut", True):
        _kill_tree(process)
    raise SsisError(f"The process timed out after {seconds} seconds.{cause}", TIMED_OUT)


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
