import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import all_types


@pytest.fixture
def node_modules(tmp_path):
    command = ["npm", "install", "--ignore-scripts", "--no-audit", "--prefix", tmp_path, "tedious@19.2.2"]
    if not shutil.which("npm"):
        pytest.skip("npm is absent")
    subprocess.run(command, check=True)
    return tmp_path / "node_modules"


@pytest.mark.slow
def test_tedious(database, node_modules):
    all_types.create(database)
    database.execute("CREATE TABLE t (id int NOT NULL, name nvarchar(10))")
    settings = {"port": database.server.port, "password": database.server.password, "database": database.name}
    command = ["node", str(Path(__file__).with_name("tedious_client.js"))]
    environment = os.environ | {"NODE_PATH": str(node_modules)}
    printed = subprocess.check_output(command, input=json.dumps(settings), env=environment, text=True, timeout=60)
    assert json.loads(printed) == {
        "parameters": [[42, "ж😀", "2024-02-29T01:02:03.456Z"]],
        "output": 5,
        "loaded": [[1, "a"], [2, None]],
        "afterReset": [[None]],
        "cancelled": "ETIMEOUT",
        "columns": [len(all_types.COLUMNS), 0],
    }
