"""`ssisdb serve` in a process of its own, and other commands that find it as a user's would."""

import os
import subprocess

from tests.support.commands import command
from tests.support.server import PASSWORD


class Served:
    def __init__(self, home, *arguments, password=PASSWORD):
        self.home = home
        own = {name: value for name, value in os.environ.items() if not name.startswith("SSISDB_")}
        self.environment = own | {"SSISDB_HOME": str(home)} | ({"SSISDB_PASSWORD": password} if password else {})
        self.password = password
        self.log_file = home / "serve.log"
        home.mkdir(exist_ok=True)
        (home / "ssisdb.toml").write_text("dashboard_port = 0\n")
        serve = command("serve", "--port", 0, *arguments)
        with self.log_file.open("w") as log:
            self.process = subprocess.Popen(
                serve, cwd=home, env=self.environment, stdout=subprocess.PIPE, stderr=log, text=True
            )
        self.greeting = self.process.stdout.readline()
        assert self.greeting.startswith("ready"), self.log_file.read_text()
        self.port = int(self.greeting.partition("127.0.0.1,")[2].split()[0])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            self.process.communicate(timeout=30)
        finally:
            self.process.kill()

    def address(self, database="SSISDB"):
        login = f"User Id=sa;Password={self.password};TrustServerCertificate=yes"
        return f"Server=127.0.0.1,{self.port};Database={database};{login}"

    def ssisdb(self, *arguments, code=0):
        """Run a command, and return all that it printed."""
        done = subprocess.run(command(*arguments), cwd=self.home, env=self.environment, capture_output=True, text=True)
        assert done.returncode == code, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done.stdout + done.stderr
