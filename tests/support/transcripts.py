"""Runs T-SQL scripts through pytds, and gives all that the server says as one line to compare.

Result sets read `a,b; c,d` (`-` if empty), errors `Msg 547`, and printed text `'text'`, with ` | ` between them.
"""

import pytest

from tests.support.answers import cases
from tests.support.server import result_sets


def row_text(row):
    return ",".join("NULL" if value is None else str(value) for value in row)


def transcript(connection, script):
    """` GO ` parts the script's batches. An error does not stop the reading."""
    said = []
    with connection.cursor() as cursor:
        session = cursor._session
        read_message = session.process_msg

        def note_message(marker):
            read_message(marker)
            message = session.messages.pop()
            if message["severity"] > 10:
                print(message["msgno"], message["message"])
                said.append(f"Msg {message['msgno']}")
            elif not 0 < message["msgno"] < 50000:
                said.append(f"'{message['message']}'")

        session.process_msg, session.raise_db_exception = note_message, lambda: None
        try:
            for batch in script.split(" GO "):
                cursor.execute(batch.replace("\\n", "\n"))
                for result in result_sets(cursor):
                    said.append(rows := [])  # before any message that comes among its rows
                    rows.extend(map(row_text, result))
        finally:
            del session.process_msg, session.raise_db_exception
    return " | ".join(each if isinstance(each, str) else "; ".join(each) or "-" for each in said)


def scripts(table, setup=""):
    """A test of each `script => transcript` line, in a new database in which `setup` has run."""

    @cases(table)
    def test(database, expression, expected):
        if setup and (said := transcript(database.connection, setup)):
            pytest.fail(f"the set-up said {said}")
        said = transcript(database.connection, expression)
        assert said == expected, f"{expression} => {said}"

    return test
