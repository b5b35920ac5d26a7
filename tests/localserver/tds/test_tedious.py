import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import all_types


@pytest.mark.slow
def test_tedious(database):
    if not shutil.which("node") or subprocess.run(["node", "-e", "require('tedious')"], capture_output=True).returncode:
        pytest.skip("Node's tedious is absent: install it with npm, and name its node_modules in NODE_PATH")
    all_types.create(database)
    database.execute("CREATE TABLE t (id int NOT NULL, name nvarchar(10))")
    settings = {"port": database.server.port, "password": database.server.password, "database": database.name}
    command = ["node", str(Path(__file__).with_name("tedious_client.js"))]
    assert json.loads(subprocess.check_output(command, input=json.dumps(settings), text=True, timeout=60)) == {
        "parameters": [[42, "ж😀", "2024-02-29T01:02:03.456Z"]],
        "output": 5,
        "loaded": [[1, "a"], [2, None]],
        "afterReset": [[None]],
        "cancelled": "ETIMEOUT",
        "columns": [len(all_types.COLUMNS), 0],
    }
