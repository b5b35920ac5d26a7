"""The catalog for Python programs. Each method calls the procedures and views that T-SQL callers use."""

import json
import re
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

from ssisdb.catalog.codes import MessageType, ObjectType, Status
from ssisdb.catalog.connection import CatalogError, Client, Reply, Row, output, typed
from ssisdb.catalog.records import Deployed, Execution, ExecutionFailed, Message, Statistic
from ssisdb.catalog.values import as_variant, data_type_of, value_text
from ssisdb.datatypes.types import VariableType
from ssisdb.errors import SsisError

_FOLDER_EXISTS, _ENVIRONMENT_EXISTS, _VARIABLE_EXISTS, _NOTHING_TO_STOP, _STOPPING = 27190, 27157, 27173, 27124, 27126
_DEPLOYMENT_FAILED = (27203, 27231)
_FOLLOW_SECONDS = 0.25


def _columns(record: type) -> str:
    return ", ".join(field.name for field in fields(record))


_EXECUTIONS = f"{_columns(Execution)} FROM catalog.executions"
_MESSAGES = f"SELECT {_columns(Message)} FROM catalog.event_messages WHERE operation_id = @id"
_PACKAGES = """
SELECT k.name
FROM catalog.folders AS f
JOIN catalog.projects AS p ON p.folder_id = f.folder_id
JOIN catalog.packages AS k ON k.project_id = p.project_id
WHERE f.name = @folder AND p.name = @project
ORDER BY k.package_id"""
_DEPLOY_PACKAGE = """
DECLARE @packages catalog.Package_Table_Type, @operation_id bigint;
INSERT @packages (name, package_data) VALUES (@name, @data);
EXEC catalog.deploy_packages @folder, @project, @packages, @operation_id OUTPUT;
SELECT @operation_id;"""


class Catalog(Client):
    """Any thread may call. A package is named FOLDER/PROJECT/X.dtsx, a project FOLDER/PROJECT.

    Methods raise CatalogError, whose `number` is the 27xxx number, if the catalog refuses.
    """

    def call(self, procedure: str, /, **arguments: object) -> Reply:
        """Call any procedure of the schema `catalog`."""
        return self._connection().call(f"catalog.{procedure}", **arguments)

    def rows(self, sql: str, /, **values: object) -> list[Row]:
        """Run a query in which `@name` stands for each value."""
        return self._connection().rows(sql, **values)

    def create_folder(self, name: str) -> None:
        """Does nothing if the folder exists."""
        if not self.rows("SELECT 1 FROM catalog.folders WHERE name = @name", name=name):
            self._call_unless(_FOLDER_EXISTS, "create_folder", folder_name=name)

    def deploy(
        self, source: Path | str | bytes, folder: str, project: str | None = None, *, password: str | None = None
    ) -> Deployed:
        """Deploy an .ispac or its bytes, a .dtproj, a project's folder or one .dtsx, and create the folder if need be.

        One .dtsx is added to a project that has other packages, and leaves those as they are.
        """
        from ssisdb.dtsx.files import ispac_files
        from ssisdb.dtsx.load import build_ispac

        stream = source if isinstance(source, bytes) else build_ispac(source, project, password)
        files = ispac_files(stream, "The project stream", None)
        project = project or files.name
        self.create_folder(folder)
        single = not isinstance(source, bytes) and Path(source).suffix.lower() == ".dtsx" and Path(source).is_file()
        others = set(map(str.casefold, self.packages(folder, project))) - set(map(str.casefold, files.packages))
        with self._deployment_explained():
            if single and others:
                ((name, read),) = files.packages.items()
                ((operation_id,),) = self.rows(_DEPLOY_PACKAGE, folder=folder, project=project, name=name, data=read())
            else:
                arguments = {"folder_name": folder, "project_name": project, "project_stream": stream}
                reply = self.call("deploy_project", **arguments, operation_id=output("bigint"))
                operation_id = reply.outputs["operation_id"]
        warnings = self._texts(operation_id, MessageType.WARNING)
        return Deployed(operation_id, folder, project, tuple(self.packages(folder, project)), tuple(warnings))

    def packages(self, folder: str, project: str) -> list[str]:
        return [name for (name,) in self.rows(_PACKAGES, folder=folder, project=project)]

    def create_environment(self, folder: str, name: str, variables: Mapping[str, object] | None = None) -> None:
        """Create an environment unless it exists, and set plain variables in it."""
        self._call_unless(_ENVIRONMENT_EXISTS, "create_environment", folder_name=folder, environment_name=name)
        for variable, value in (variables or {}).items():
            self.set_variable(folder, name, variable, value)

    def set_variable(
        self,
        folder: str,
        environment: str,
        name: str,
        value: object,
        *,
        sensitive: bool = False,
        data_type: VariableType | None = None,
    ) -> None:
        """Create a variable, by default of its value's type; or change its value. This never unseals one."""
        place = {"folder_name": folder, "environment_name": environment, "variable_name": name}
        type_name = (data_type or data_type_of(value)).value
        new = {"data_type": type_name, "sensitive": sensitive, "value": as_variant(value)}
        if not self._call_unless(_VARIABLE_EXISTS, "create_environment_variable", **place, **new):
            if sensitive:
                self.call("set_environment_variable_protection", **place, sensitive=True)
            self.call("set_environment_variable_value", **place, value=as_variant(value))

    def create_reference(self, project: str, environment: str, environment_folder: str | None = None) -> int:
        """Let a project run with an environment: of its own folder, unless another is named."""
        folder_name, project_name = _split(project, "FOLDER/PROJECT")
        reply = self.call(
            "create_environment_reference",
            folder_name=folder_name,
            project_name=project_name,
            environment_name=environment,
            reference_type="A" if environment_folder else "R",
            environment_folder_name=environment_folder,
            reference_id=output("bigint"),
        )
        return int(reply.outputs["reference_id"])

    def set_parameter(self, owner: str, name: str, value: object = None, *, variable: str | None = None) -> None:
        """Give a project's or a package's parameter a server value, or bind it to an environment variable."""
        of_package = owner.lower().endswith(".dtsx")
        folder, project, *package = _split(owner, "FOLDER/PROJECT/X.dtsx" if of_package else "FOLDER/PROJECT")
        self.call(
            "set_object_parameter_value",
            object_type=int(ObjectType.PACKAGE if of_package else ObjectType.PROJECT),
            folder_name=folder,
            project_name=project,
            parameter_name=name,
            parameter_value=as_variant(variable or value),
            object_name=package[0] if package else None,
            value_type="R" if variable else "V",
        )

    def start(
        self,
        package: str,
        parameters: Mapping[str, object] | None = None,
        *,
        environment: str | None = None,
        reference_id: int | None = None,
        overrides: Mapping[str, str] | None = None,
        logging_level: int | None = None,
    ) -> int:
        """Queue an execution and return its id. Names and values are those of catalog.run_package."""
        folder_name, project_name, package_name = _split(package, "FOLDER/PROJECT/X.dtsx")
        values = {name: None if value is None else value_text(value) for name, value in (parameters or {}).items()}
        if logging_level is not None:
            values["$ServerOption::LOGGING_LEVEL"] = str(int(logging_level))
        reply = self.call(
            "run_package",
            folder_name=folder_name,
            project_name=project_name,
            package_name=package_name,
            environment_name=environment,
            parameters=json.dumps(values) if values else None,
            overrides=json.dumps(dict(overrides)) if overrides else None,
            reference_id=typed(reference_id, "bigint"),
            wait=False,
            execution_id=output("bigint"),
        )
        return int(reply.outputs["execution_id"])

    def run(
        self,
        package: str,
        parameters: Mapping[str, object] | None = None,
        *,
        timeout: float | None = None,
        check: bool = True,
        **options: Any,
    ) -> Execution:
        """Start as `start` does, and wait. With `check`, anything but success raises ExecutionFailed.

        After `timeout` seconds the execution is stopped, and TimeoutError raised.
        """
        execution_id = self.start(package, parameters, **options)
        try:
            execution = self._ended(execution_id, timeout, fail_unserved=True)
        except TimeoutError:
            self.stop(execution_id, if_running=True)
            raise
        if check and not execution.succeeded:
            raise ExecutionFailed(execution, self.errors(execution_id))
        return execution

    def wait(self, execution_id: int, timeout: float | None = None) -> Execution:
        """Return an execution when it has ended. If no agent is there to take it, this raises and it stays queued."""
        return self._ended(execution_id, timeout, fail_unserved=False)

    def follow(self, execution_id: int, *, fail_unserved: bool = False) -> Iterator[Message]:
        """Yield an execution's messages as they arrive, until it has ended.

        If no agent is there to take it, this raises; with `fail_unserved` the execution then fails too.
        """
        self.execution(execution_id)
        after = 0
        # The wait watches the agent's lease, which takes one long call; so it has a connection of its own.
        ending: Future[None] = Future()
        waiter = threading.Thread(target=self._watch, args=(execution_id, fail_unserved, ending), daemon=True)
        waiter.start()
        while True:
            waiter.join(_FOLLOW_SECONDS)
            ended = ending.done()
            for message in self.messages(execution_id, after=after):
                after = message.event_message_id
                yield message
            if ended:
                return ending.result()

    def stop(self, execution_id: int, *, if_running: bool = False) -> None:
        """Cancel a queued execution, or tell a running one to stop. Does not wait."""
        try:
            self.call("stop_operation", operation_id=execution_id)
        except CatalogError as error:
            if not if_running or error.number not in (_NOTHING_TO_STOP, _STOPPING):
                raise

    def execution(self, execution_id: int) -> Execution:
        found = self.rows(f"SELECT {_EXECUTIONS} WHERE execution_id = @id", id=execution_id)
        if not found:
            raise CatalogError(f"There is no execution {execution_id}, or you may not see it.", 27103)
        return _execution(found[0])

    def executions(
        self,
        *,
        folder: str | None = None,
        project: str | None = None,
        package: str | None = None,
        status: Status | None = None,
        limit: int = 100,
    ) -> list[Execution]:
        """The newest first."""
        wanted = {
            "folder_name": folder,
            "project_name": project,
            "package_name": package,
            "status": status and int(status),
        }
        given = {column: value for column, value in wanted.items() if value is not None}
        where = " AND ".join(f"{column} = @{column}" for column in given) or "1 = 1"
        query = f"SELECT TOP (@limit) {_EXECUTIONS} WHERE {where} ORDER BY execution_id DESC"
        return [_execution(row) for row in self.rows(query, limit=limit, **given)]

    def messages(self, operation_id: int, *, after: int = 0) -> list[Message]:
        """In order, from the one after the message with this id."""
        query = f"{_MESSAGES} AND event_message_id > @after ORDER BY event_message_id"
        return [Message(*row) for row in self.rows(query, id=operation_id, after=after)]

    def errors(self, operation_id: int) -> list[str]:
        return self._texts(operation_id, MessageType.ERROR)

    def statistics(self, execution_id: int) -> list[Statistic]:
        """A row for each run of each task and container, in the order in which they ended."""
        query = f"SELECT {_columns(Statistic)} FROM catalog.executable_statistics WHERE execution_id = @id"
        return [Statistic(*row) for row in self.rows(f"{query} ORDER BY statistics_id", id=execution_id)]

    @contextmanager
    def _deployment_explained(self) -> Iterator[None]:
        """SQL Server's own text for these errors gives only the operation, whose messages hold the reason."""
        try:
            yield
        except CatalogError as error:
            operation = re.search(r"\d+", str(error).removeprefix(f"Error {error.number}"))
            if error.number not in _DEPLOYMENT_FAILED or not operation:
                raise
            reason = " ".join(self.errors(int(operation[0])))
            raise CatalogError(f"The deployment failed (operation {operation[0]}). {reason}", error.number) from None

    def _ended(self, execution_id: int, timeout: float | None, *, fail_unserved: bool) -> Execution:
        self._wait(execution_id, timeout, fail_unserved=fail_unserved)
        execution = self.execution(execution_id)
        if not execution.status.ended:
            raise TimeoutError(f"Execution {execution_id} has not ended: it is {execution.status.label}.")
        return execution

    def _wait(self, operation_id: int, seconds: float | None, *, fail_unserved: bool) -> None:
        milliseconds = None if seconds is None else round(seconds * 1000)
        self._connection().call(
            "ssis_queue.wait_for_end",
            operation_id=operation_id,
            timeout_ms=typed(milliseconds, "bigint"),
            fail_unserved=fail_unserved,
        )

    def _watch(self, operation_id: int, fail_unserved: bool, ending: Future[None]) -> None:
        try:
            self._wait(operation_id, None, fail_unserved=fail_unserved)
        except Exception as error:
            ending.set_exception(error)
        else:
            ending.set_result(None)

    def _texts(self, operation_id: int, kind: MessageType) -> list[str]:
        query = "SELECT message FROM catalog.operation_messages WHERE operation_id = @id AND message_type = @kind"
        return [
            text for (text,) in self.rows(f"{query} ORDER BY operation_message_id", id=operation_id, kind=int(kind))
        ]

    def _call_unless(self, expected_error: int, procedure: str, /, **arguments: object) -> bool:
        try:
            self.call(procedure, **arguments)
        except CatalogError as error:
            if error.number != expected_error:
                raise
            return False
        return True


def _execution(row: Row) -> Execution:
    values = dict(zip((field.name for field in fields(Execution)), row, strict=True))
    values["status"] = Status(values["status"])
    return Execution(**values)


def _split(path: str, form: str) -> list[str]:
    parts = path.replace("\\", "/").strip("/").split("/")
    if len(parts) == form.count("/") + 2 and parts[0].upper() == "SSISDB":
        del parts[0]
    if len(parts) != form.count("/") + 1 or not all(parts):
        raise SsisError(f"{path} is not of the form {form}.")
    return parts
