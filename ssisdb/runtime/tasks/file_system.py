"""The File System Task."""

import os
import shutil
import stat
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from ssisdb.dtsx.details import FileAttributes, FileOperation
from ssisdb.errors import SsisError, Unsupported
from ssisdb.runtime.task import Task, TaskContext

FAILED = 0xC002F304

_WITH_DESTINATION = {
    FileOperation.COPY_FILE,
    FileOperation.MOVE_FILE,
    FileOperation.RENAME_FILE,
    FileOperation.COPY_DIRECTORY,
    FileOperation.MOVE_DIRECTORY,
}
_REMOVING_A_TREE = {
    FileOperation.MOVE_DIRECTORY,
    FileOperation.DELETE_DIRECTORY,
    FileOperation.DELETE_DIRECTORY_CONTENT,
}


class FileSystemTask(Task):
    def check(self, context: TaskContext) -> Iterable[SsisError]:
        operation = context.properties.choice("Operation", FileOperation.COPY_FILE)
        attributes = context.properties.integer("Attributes")
        if operation is FileOperation.SET_ATTRIBUTES and attributes & (FileAttributes.HIDDEN | FileAttributes.SYSTEM):
            yield Unsupported("The Hidden or System file attribute")
        for role in ("Source", "Destination") if operation in _WITH_DESTINATION else ("Source",):
            try:
                # A variable is often empty until a loop sets it.
                if text := _saved_path(context, role):
                    context.paths.require_mapped(text)
            except SsisError as error:
                yield error

    def execute(self, context: TaskContext) -> None:
        operation = context.properties.choice("Operation", FileOperation.COPY_FILE)
        overwrite = context.properties.flag("OverwriteDestinationFile")
        source = _path(context, "Source", removing_tree=operation in _REMOVING_A_TREE)
        try:
            if operation in _WITH_DESTINATION:
                _transfer(context, operation, source, _path(context, "Destination"), overwrite)
            else:
                _change(operation, source, overwrite, context.properties.integer("Attributes"))
        except OSError as error:
            where = f" ({error.filename})" if error.filename else ""
            what = operation.name.replace("_", " ").capitalize()
            cause = error.strerror or error
            raise SsisError(f"{what} failed for {_saved_path(context, 'Source')}: {cause}{where}.", FAILED) from error
        context.execution_value = 1


def _saved_path(context: TaskContext, role: str) -> str:
    reference = context.properties.text(role)
    if context.properties.flag(f"Is{role}PathVariable"):
        return str(context.variables.find(reference).get()).strip()
    return context.connection(reference).properties.text("ConnectionString").strip()


def _path(context: TaskContext, role: str, *, removing_tree: bool = False) -> Path:
    text = _saved_path(context, role)
    if not text:
        raise SsisError(f"The {role.lower()} path is empty.", FAILED)
    if "*" in text or "?" in text.removeprefix("\\\\?\\"):
        raise SsisError(
            f"The {role.lower()} {text} holds a wildcard. Use a Foreach Loop to reach several files.", FAILED
        )
    path = context.paths.local(text)
    # An expression whose variable was empty leaves only "\", "." or "C:\".
    if removing_tree and not text.strip("\\/. ").rpartition(":")[2]:
        raise SsisError(f"The {role.lower()} {text} names no folder of its own, so nothing is removed.", FAILED)
    return path


def _change(operation: FileOperation, path: Path, use_existing: bool, attributes: int) -> None:
    if operation is FileOperation.CREATE_DIRECTORY:
        path.mkdir(parents=True, exist_ok=use_existing)
    elif operation is FileOperation.DELETE_FILE:
        path.unlink(missing_ok=True)
    elif operation is FileOperation.DELETE_DIRECTORY:
        shutil.rmtree(path)
    elif operation is FileOperation.DELETE_DIRECTORY_CONTENT:
        for entry in list(path.iterdir()):
            if entry.is_dir() and not entry.is_symlink():
                shutil.rmtree(entry)
            else:
                entry.unlink()
    else:
        mode = path.stat().st_mode
        path.chmod(mode & ~0o222 if attributes & FileAttributes.READ_ONLY else mode | stat.S_IWUSR)


def _transfer(context: TaskContext, operation: FileOperation, source: Path, target: Path, overwrite: bool) -> None:
    if operation in (FileOperation.COPY_DIRECTORY, FileOperation.MOVE_DIRECTORY):
        _transfer_directory(context, source, target, overwrite, move=operation is FileOperation.MOVE_DIRECTORY)
        return
    if not source.is_file():
        raise SsisError(f"The source file {_saved_path(context, 'Source')} ({source}) does not exist.", FAILED)
    saved = _saved_path(context, "Destination")
    if operation is not FileOperation.RENAME_FILE and target.is_dir():
        target = context.paths.local(f"{saved}\\{source.name}")
    elif operation is FileOperation.MOVE_FILE or saved.endswith(("\\", "/")) or not target.parent.is_dir():
        raise SsisError(f"The destination folder of {saved} ({target}) does not exist.", FAILED)
    _refuse_clash(source, target, overwrite)
    if operation is FileOperation.COPY_FILE:
        shutil.copy2(source, target)
    else:
        shutil.move(source, target)


def _refuse_clash(source: Path, target: Path, overwrite: bool) -> None:
    if not target.exists():
        return
    if source.samefile(target):
        raise SsisError(f"The source and the destination are the same file, {source}.", FAILED)
    if target.is_dir():
        raise SsisError(f"The destination {target} is a folder.", FAILED)
    if not overwrite:
        raise SsisError(f"The file {target} already exists, and OverwriteDestination is false.", FAILED)


def _transfer_directory(context: TaskContext, source: Path, target: Path, overwrite: bool, *, move: bool) -> None:
    if not source.is_dir():
        raise SsisError(f"The source folder {_saved_path(context, 'Source')} ({source}) does not exist.", FAILED)
    if target.resolve().is_relative_to(source.resolve()):
        raise SsisError(f"The destination {target} lies inside the source {source}.", FAILED)
    if move and not target.exists() and target.parent.is_dir():
        with suppress(OSError):  # Across disks the files go one by one.
            source.rename(target)
            return
    if move and source.is_symlink():
        raise SsisError(
            f"The source {source} is a link. Moving its files would empty the folder that it points at.", FAILED
        )
    folders, files = _contents(source, with_links=move)
    for name in files:  # Every clash is found before anything is written.
        if os.path.exists(os.path.join(target, name)):
            _refuse_clash(source / name, target / name, overwrite)
    if not move:
        shutil.copytree(
            source, target, copy_function=partial(_transfer_file, context, shutil.copy2), dirs_exist_ok=True
        )
        return
    for name in folders:
        (target / name).mkdir(parents=True, exist_ok=True)
    for name in files:
        _transfer_file(context, shutil.move, os.path.join(source, name), os.path.join(target, name))
    for name in reversed(folders):
        if not os.listdir(source / name):  # A file that has arrived meanwhile stays.
            (source / name).rmdir()


def _contents(root: Path, *, with_links: bool) -> tuple[list[str], list[str]]:
    """Return the relative paths of the folders and the files. `with_links` counts a link to a folder as a file."""

    def fail(error: OSError) -> None:
        raise error

    folders, files = [], []
    for folder, inner, names in os.walk(root, onerror=fail):
        folders.append(relative := os.path.relpath(folder, root))
        links = [name for name in inner if with_links and os.path.islink(os.path.join(folder, name))]
        files += [os.path.join(relative, name) for name in names + links]
    return folders, files


def _transfer_file(context: TaskContext, how: Callable[[str, str], object], file: str, destination: str) -> None:
    context.cancellation.check()
    how(file, destination)
