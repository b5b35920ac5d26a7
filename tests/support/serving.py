"""`ssisdb serve` in a process of its own, and other commands that find it as a user's would."""

from contextlib import ExitStack

from tests.support.commands import command, environment, in_background, run_command
from tests.support.server import PASSWORD


class Served:
    def __init__(self, home, *arguments, password=PASSWORD):
        self.home, self.password = home, password
        self.environment = environment(home) | ({"SSISDB_PASSWORD": password} if password else {})
        self.log_file = home / "serve.log"
        home.mkdir(exist_ok=True)
        (home / "ssisdb.toml").write_text("dashboard_port = 0\n")
        self._stack = ExitStack()
        serve = command("serve", "--port", 0, *arguments)
        self.process = self._stack.enter_context(in_background(serve, home, self.environment, self.log_file))
        self.greeting = self.process.greeting
        self.port = int(self.greeting.partition("127.0.0.1,")[2].split()[0])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stack.close()

    def address(self, database="SSISDB"):
        login = f"User Id=sa;Password={self.password};TrustServerCertificate=yes"
        return f"Server=127.0.0.1,{self.port};Database={database};{login}"

    def ssisdb(self, *arguments, code=0):
        """Run a command, and return all that it printed."""
        done = run_command(self.home, None, *arguments, code=code, variables=self.environment)
        return done.stdout + done.stderr
