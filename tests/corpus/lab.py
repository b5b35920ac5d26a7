"""Deploys a real project, makes its tables and files, and runs its packages through the catalog."""

import shutil
from pathlib import PureWindowsPath

from tests.corpus.tables import create_table, saved_tables
from tests.support.catalog import unique

SHARE = r"\\ECSC00A014AD\shared"
VERBOSE = 3


class Database:
    """Reached with plain pytds, so that no code of ours makes or reads the rows."""

    def __init__(self, server, name):
        self.connection = server.connect(name)
        self.tables = {}

    def execute(self, *batches):
        with self.connection.cursor() as cursor:
            for batch in batches:
                cursor.execute(batch)
                while cursor.nextset():
                    pass

    def rows(self, sql):
        with self.connection.cursor() as cursor:
            cursor.execute(sql)
            return [tuple(row) for row in cursor.fetchall()]

    def select(self, table, columns):
        """The rows in the order of the first column."""
        return self.rows(f"SELECT {', '.join(f'[{name}]' for name in columns)} FROM {table} ORDER BY 1")

    def create(self, table, columns, identity=None):
        self.tables[table] = columns
        self.execute(*create_table(table, columns, identity))

    def insert(self, table, columns, rows):
        row = f"({', '.join(['%s'] * len(columns))})"
        with self.connection.cursor() as cursor:
            for start in range(0, len(rows), step := 1000 // len(columns)):
                some = rows[start : start + step]
                names = ", ".join(f"[{name}]" for name in columns)
                text = f"INSERT {table} ({names}) VALUES {', '.join([row] * len(some))}"
                cursor.execute(text, [value for values in some for value in values])


class Lab:
    def __init__(self, server, catalog, files):
        self.server, self.catalog, self.files = server, catalog, files
        self.client = catalog.client
        self.folder = unique("Folder")
        self.databases = {}

    def close(self):
        for name, database in self.databases.items():
            database.connection.close()
            # An execution has ended a moment before its worker closes its connections.
            self.catalog.host.drop(f"DROP DATABASE [{name}]")

    def database(self, name):
        if name not in self.databases:
            self.catalog.host.master.execute(f"CREATE DATABASE [{name}]")
            self.databases[name] = Database(self.server, name)
        return self.databases[name]

    def create_tables(self, project, *packages, identity=lambda table, columns: None):
        """Make each table that a source or a destination of these packages, or of all, opens by name."""
        for (database, table), columns in saved_tables(project, packages or project.packages).items():
            self.database(database).create(table, columns, identity(table, columns))

    def path(self, windows_path):
        """The scratch file that a package's path leads to. Its folder exists."""
        file = self.files.joinpath(*PureWindowsPath(windows_path).parts[1:])
        file.parent.mkdir(parents=True, exist_ok=True)
        return file

    def copy(self, source, windows_path):
        target = self.path(windows_path)
        if source.is_dir():
            for file in filter(lambda file: file.is_file(), source.rglob("*")):
                self.copy(file, PureWindowsPath(windows_path, file.relative_to(source)))
        else:
            shutil.copyfile(source, target)
        return target

    def deploy(self, source):
        self.project = self.client.deploy(source, self.folder).project_name

    def run(self, package, parameters=None, **options):
        """Run a package of the last project deployed, and return the execution's id. Only success passes."""
        name = f"{self.folder}/{self.project}/{package}.dtsx"
        return self.client.run(name, parameters, timeout=240, **options).execution_id

    def information(self, execution, source):
        """What one task said."""
        return [
            message.message.partition("Information: ")[2].strip()
            for message in self.client.messages(execution)
            if (message.event_name, message.message_source_name) == ("OnInformation", source)
        ]
