"""The FTP Task."""

import ftplib
import ntpath
import os
import posixpath
import re
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import BinaryIO

from ssisdb.connections.tls import endpoint_context
from ssisdb.dtsx.details import FtpOperation
from ssisdb.errors import SsisError
from ssisdb.runtime.task import Task, TaskContext

FAILED = 0xC002918F
_TIMEOUT_SECONDS = 60
_BLOCK_BYTES = 1 << 16
_LOCAL_ONLY = (FtpOperation.DELETE_LOCAL, FtpOperation.MAKE_DIR_LOCAL, FtpOperation.REMOVE_DIR_LOCAL)
_FOLDERS = ("dir", "cdir", "pdir")  # as MLSD calls them
_TRANSFERS = (FtpOperation.SEND, FtpOperation.RECEIVE)


class FtpTask(Task):
    def check(self, context: TaskContext) -> Iterator[SsisError]:
        properties = context.properties
        operation = properties.choice("Operation", FtpOperation.SEND)
        if operation not in _LOCAL_ONLY:
            context.connection(properties.text("Connection")).require("FTP")
            if properties.flag("IsRemotePathVariable"):
                context.variables.find(properties.text("RemotePath"))
        if operation in (*_LOCAL_ONLY, *_TRANSFERS) and (saved := _saved_local_path(context)).strip():
            context.paths.require_mapped(saved)
        yield from ()

    def execute(self, context: TaskContext) -> None:
        operation = context.properties.choice("Operation", FtpOperation.SEND)
        try:
            if operation is FtpOperation.DELETE_LOCAL:
                saved = _saved_local_path(context).strip()
                if _has_wildcard(saved) and not ntpath.dirname(saved).strip("/"):
                    raise SsisError(f"{saved} names no folder, as if a variable were empty.", FAILED)
                for file in _local_files(context):
                    file.unlink()
            elif operation is FtpOperation.MAKE_DIR_LOCAL:
                _local_path(context).mkdir(parents=True, exist_ok=context.properties.flag("OverwriteDestination"))
            elif operation is FtpOperation.REMOVE_DIR_LOCAL:
                _local_path(context).rmdir()
            else:
                with _connected(context) as client:
                    _Session(context, client).run(operation)
        except (ftplib.Error, OSError, EOFError, UnicodeError) as error:
            context.cancellation.check()
            what = operation.name.replace("_", " ").lower()
            if operation not in _LOCAL_ONLY:
                what += f", {_remote_path(context)}"
            reason = str(error) or "the server hung up."
            raise SsisError(f"The FTP operation ({what}) failed: {reason}", FAILED) from None


@contextmanager
def _connected(context: TaskContext) -> Iterator[ftplib.FTP]:
    """Always in passive mode, which gives the same result and needs no open port here."""
    manager = context.connection(context.properties.text("Connection"))
    server = manager.endpoint()
    client = ftplib.FTP_TLS(context=endpoint_context(server.verify)) if server.encrypt else ftplib.FTP()
    with closing(client):
        try:
            client.connect(server.host, server.port, manager.properties.integer("Timeout") or _TIMEOUT_SECONDS)
            client.login(server.user, server.password)
        except (ftplib.Error, OSError, EOFError, ValueError) as error:
            raise SsisError(f"Cannot connect to the FTP server {server.host}:{server.port}: {error}", FAILED) from None
        if isinstance(client, ftplib.FTP_TLS):
            client.prot_p()
        yield client


class _Session:
    def __init__(self, context: TaskContext, client: ftplib.FTP) -> None:
        self._context = context
        self._client = client
        self._overwrite = context.properties.flag("OverwriteDestination")
        self._ascii = context.properties.flag("IsTransferTypeASCII")
        self._path = _remote_path(context)
        if not self._path or not self._path.isprintable():
            raise SsisError("The remote path is empty, or holds a control character.", FAILED)

    def run(self, operation: FtpOperation) -> None:
        if operation is FtpOperation.SEND:
            self._send()
        elif operation is FtpOperation.RECEIVE:
            self._receive()
        elif operation is FtpOperation.DELETE_REMOTE:
            for name in self._remote_files():
                self._client.delete(name)
        elif operation is FtpOperation.REMOVE_DIR_REMOTE:
            self._client.rmd(self._path)
        elif not (self._overwrite and self._is_folder(self._path)):
            self._client.mkd(self._path)

    def _send(self) -> None:
        files = _local_files(self._context)
        self._client.cwd(self._path)
        if not self._overwrite:
            # A server on Windows would take another case for the same name.
            names = {file.name.lower() for file in files}
            self._refuse_existing(set(self._listing(lambda name: name.lower() in names)), self._path)
        for file in files:
            if not file.name.isprintable():
                raise SsisError(f"The name {file.name!r} holds a control character.", FAILED)
            with file.open("rb") as source:
                self._client.voidcmd("TYPE A" if self._ascii else "TYPE I")
                with self._client.transfercmd(f"STOR {file.name}") as channel:
                    for block in self._blocks(source):
                        self._context.cancellation.check()
                        channel.sendall(block)
                    if hasattr(channel, "unwrap"):
                        channel.unwrap()
                self._client.voidresp()

    def _blocks(self, source: BinaryIO) -> Iterable[bytes]:
        if self._ascii:  # FTP's text has CRLF line ends.
            return (line[:-1].removesuffix(b"\r") + b"\r\n" if line.endswith(b"\n") else line for line in source)
        return iter(lambda: source.read(_BLOCK_BYTES), b"")

    def _receive(self) -> None:
        folder = _local_path(self._context)
        if not folder.is_dir():
            raise SsisError(f"The local path {folder} is not a folder.", FAILED)
        saved = _saved_local_path(self._context)
        targets = {name: self._context.paths.local(ntpath.join(saved, name)) for name in self._remote_files()}
        if not self._overwrite:
            self._refuse_existing({name for name, target in targets.items() if target.exists()}, str(folder))
        for name, target in targets.items():
            # A broken transfer must not look like a whole file, nor destroy the old one.
            draft = target.with_name(f".{uuid.uuid4().hex}.part")
            try:
                with draft.open("xb") as file:
                    self._download(name, file)
                os.replace(draft, target)
            finally:
                draft.unlink(missing_ok=True)

    def _download(self, name: str, file: BinaryIO) -> None:
        # Text arrives with CRLF line ends, which is what a package expects on disk.
        self._client.voidcmd("TYPE A" if self._ascii else "TYPE I")
        with self._client.transfercmd(f"RETR {name}") as channel:
            while block := channel.recv(_BLOCK_BYTES):
                self._context.cancellation.check()
                file.write(block)
            if hasattr(channel, "unwrap"):
                channel.unwrap()
        self._client.voidresp()

    def _remote_files(self) -> list[str]:
        """Change to the remote path's folder, and return the names that it means there."""
        folder, pattern = posixpath.split(self._path)
        if folder:
            self._client.cwd(folder)
        names = self._listing(partial(_matches, pattern)) if _has_wildcard(pattern) else [pattern]
        for name in names:
            # The server chooses these names, and must not choose a place on this machine with them.
            if name in ("", ".", "..") or re.search(r"[\\/:]", name) or not name.isprintable():
                raise SsisError(f"{name!r} in {self._path} is not the name of a file.", FAILED)
        if not names:
            raise SsisError(f"No file matches {self._path} on the FTP server.", FAILED)
        return names

    def _listing(self, wanted: Callable[[str], bool]) -> list[str]:
        """The wanted files of the current folder."""
        try:
            names = [name for name, facts in self._client.mlsd() if facts.get("type", "").lower() not in _FOLDERS]
            return sorted(filter(wanted, names))
        except ftplib.error_perm:  # IIS and vsftpd have no MLSD.
            names = [posixpath.basename(name) for name in self._client.nlst()]
            return sorted(name for name in names if wanted(name) and not self._is_folder(name))

    def _is_folder(self, path: str) -> bool:
        here = self._client.pwd()
        try:
            self._client.cwd(path)
        except ftplib.error_perm:
            return False
        self._client.cwd(here)
        return True

    def _refuse_existing(self, names: set[str], folder: str) -> None:
        if names:
            raise SsisError(f"{min(names)} already exists in {folder}, and OverwriteDestination is off.", FAILED)


def _remote_path(context: TaskContext) -> str:
    path = context.properties.text("RemotePath")
    if context.properties.flag("IsRemotePathVariable"):
        path = str(context.variables.find(path).get())
    return path.strip().replace("\\", "/")


def _saved_local_path(context: TaskContext) -> str:
    reference = context.properties.text("LocalPath")
    if context.properties.flag("IsLocalPathVariable"):
        return str(context.variables.find(reference).get())
    return context.connection(reference).properties.text("ConnectionString")


def _local_path(context: TaskContext) -> Path:
    return context.paths.local(_saved_local_path(context))


def _local_files(context: TaskContext) -> list[Path]:
    path = _local_path(context)
    if not _has_wildcard(path.name):
        return [path]
    files = sorted(file for file in path.parent.iterdir() if _matches(path.name, file.name) and file.is_file())
    if not files:
        raise SsisError(f"No file matches {path}.", FAILED)
    return files


def _has_wildcard(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern


def _matches(pattern: str, name: str) -> bool:
    return pattern == "*.*" or fnmatchcase(name.lower(), pattern.lower().replace("[", "[[]"))
