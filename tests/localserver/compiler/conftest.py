import pytds
import pytest

from tests.support.server import Database
from tests.support.transcripts import row_text

SCHEMA = """
CREATE TABLE dept (id int PRIMARY KEY, name varchar(20) NOT NULL UNIQUE)
CREATE TABLE emp (
    id int IDENTITY PRIMARY KEY, name nvarchar(20) NOT NULL, dept int REFERENCES dept, boss int,
    pay decimal(12, 2) CHECK (pay > 0), hired date DEFAULT '20200101')
INSERT dept VALUES (1, 'Sales'), (2, 'ops'), (3, 'Legal')
INSERT emp (name, dept, boss, pay)
VALUES ('Ann', 1, NULL, 100.50), ('bob', 1, 1, 80), ('Cy', 2, 1, 80), ('Di', NULL, 3, NULL)
"""


@pytest.fixture(scope="session")
def staff(server):
    with Database(server) as database:
        database.execute(SCHEMA)
        yield database


@pytest.fixture
def outcome(staff):
    """Runs batches parted by GO, and undoes them. Gives the last result as `a,b; c,d`, or the error as `Msg 207`."""

    def run(script):
        staff.execute("BEGIN TRANSACTION")
        try:
            results = [rows for batch in script.split(" GO ") for rows in staff.results(batch)]
        except pytds.DatabaseError as error:
            print(error)
            return f"Msg {error.number}"
        finally:
            staff.execute("IF @@TRANCOUNT > 0 ROLLBACK")
        return "; ".join(map(row_text, results[-1])) or "-"

    return run
