"""How many of Babelfish's T-SQL test batches the local server answers as Babelfish does.

    python -m benchmarks.babelfish_tests PATH/TO/babelfish_extensions/test/JDBC [--every N] [--only REGEX] [--log FILE]

A batch matches if it gives the same rows and the same first error number; any error will do where Babelfish has no
number for its own. Column types, row counts, messages and the spacing of JSON are not compared.
Out of scope, whether or not it matches, is a batch that
- names something of PostgreSQL or Babelfish, a feature that the local server leaves out (_LEFT_OUT), or a sys or
  INFORMATION_SCHEMA view or system procedure that it does not have;
- has a character past U+FFFF, or one outside code page 1252 in a varchar literal: Babelfish keeps those in UTF-8;
- Babelfish refuses as unsupported, or answers with a PostgreSQL plan or a name that only it would make;
- Babelfish accepts though Microsoft's grammar (ScriptDom, through maxdop) does not;
- names an object that only a batch out of scope, or another suite, created or changed.
A batch that Babelfish accepts and the local server rejects under one of the rules of SQL Server in _STRICTER is counted
apart, with the batches that name what it would have created.
"""

import argparse
import re
import tempfile
from collections import Counter
from pathlib import Path

import pytds

from benchmarks.babelfish_expected import UNMAPPED_ERROR, Batch, batches, same_rows, suites
from ssisdb.localserver.errors import NotSupported
from ssisdb.localserver.server import LocalServer
from tests.support import scriptdom
from tests.support.server import result_sets

TARGET = 0.9
PASSWORD = "Bench-Passw0rd"
TIMEOUT_SECONDS = 20

_POSTGRES = (
    r"pg_\w+|\b(next|set|curr)val\b|\w_helper\s*\(|make_interval|fixeddecimal|@@pgerror|\b(big)?serial\b|babelfish\w*|bbf_\w+|set_config|current_setting|jdbc_\w+|\w::(?!\w+\s+(to|from)\b)|language\s+'?\w*sql|"
    r"\$\$|\bsys\.(?!sp_|fn_|dm_)\w+\s*\(|information_schema_tsql|\b(int[248]|float[48]|bool(ean)?|bytea|bpchar|oid)\b|"
    r"\bsys\.\"?(n?(var)?char|(var)?binary|bit|tinyint|\w*datetime\w*|\w*money|sysname|uniqueidentifier|sql_variant)\b"
)
_LEFT_OUT = (
    r"geography|geometry|hierarchyid|\bvector\b|fulltext|\bcontains\s*\(|freetext|partition\s+(function|scheme)|"
    r"\$partition|linkedserver|linkedsrv|openquery|showplan|\bdbcc\b|from\s+windows|create\s+assembly|"
    r"collate\s+(?!(sql_)?latin1_general_(cp1_|100_)?(c[is]_a[is]|bin2?)\b|database_default|catalog_default)"
)
_STRICTER = {
    4511: "each column of a view has a name",
    8155: "each column of a derived table has a name",
    1033: "no ORDER BY in a view or a subquery without TOP",
    13605: "each column of FOR JSON has a name",
    243: "CAST takes only system types",
    195: "no function but SQL Server's own, or a user's with its schema",
    206: "no conversion that the chart of conversions forbids",
    257: "no implicit conversion where the chart asks for an explicit one",
    529: "no explicit conversion that the chart forbids",
    455: "a function ends with RETURN",
    8111: "no primary key on a nullable column",
}
_OLDER_NUMBERS = {2628: 8152}  # truncation, before SQL Server 2019
_OWN_NAMES = re.compile(r"\bbbf_|_[pf]key\b")  # of Babelfish's collations, and of PostgreSQL's unnamed constraints
_OUT_OF_SCOPE = re.compile(f"{_POSTGRES}|{_LEFT_OUT}", re.IGNORECASE)
_REFUSED = re.compile(
    r"not (currently |yet )?supported|unsupported|not implemented|does not support|not immutable", re.IGNORECASE
)
_SYSTEM_OBJECT = re.compile(r"\b(sys|information_schema)\]?\.|\b[sx]p_|\bsys[a-z]+\b", re.IGNORECASE)
_DEFINE = (
    r"(?:create|alter)\s+(?:or\s+alter\s+)?(?:table|view|proc(?:edure)?|function|type|trigger|sequence|database|schema|"
    r"login|user|role)"
)
_NAME = r"\s+(?:into\s+)?(?:[^\s(]+\.)?[\[\"]?([\w#]+)"
_CREATED = re.compile(rf"\b(?:{_DEFINE}|into){_NAME}", re.IGNORECASE)
_CHANGED = re.compile(rf"\b(?:{_DEFINE}|into|insert|update){_NAME}", re.IGNORECASE)
_STRING = re.compile(r"([Nn]?)'((?:[^']|'')*)'")
_COMMENT = re.compile(r"--[^\n]*|/\*.*?\*/", re.DOTALL)
# These hold no T-SQL to compare: they test logins, crashes or Babelfish's upgrades from older versions.
_SKIPPED_SUITES = re.compile(r"crash|fuzz|auth|cve|inject|[-_]before[-_]|parallel", re.IGNORECASE)


def answer(connection: pytds.Connection, text: str) -> tuple[list[list[tuple]], tuple[int, str] | None]:
    results = []
    with connection.cursor() as cursor:
        try:
            cursor.execute(text)
            for rows in result_sets(cursor):
                results.append([tuple(row) for row in rows.fetchall()])
            return results, None
        except pytds.DatabaseError as error:
            first = cursor.messages and next((each for _, each in cursor.messages if each.severity > 10), None)
            while _has_more(cursor):
                pass
            return results, ((first or error).number, (first or error).text)


def _has_more(cursor: pytds.Cursor) -> bool:
    """Read on after an error, since leaving a reply would cancel the rest of its batch."""
    try:
        return bool(cursor.nextset())
    except pytds.DatabaseError:
        return True


def matches(batch: Batch, results: list[list[tuple]], error: tuple[int, str] | None) -> bool:
    if batch.errors or error:
        is_error = batch.errors and error and error[0] != NotSupported.NUMBER
        return bool(is_error) and batch.errors[0][0] in (UNMAPPED_ERROR, error[0], _OLDER_NUMBERS.get(error[0]))
    ordered = bool(re.search(r"order\s+by[^)]*$", batch.text, re.IGNORECASE)) and len(results) == 1
    pairs = zip(batch.results, results, strict=False)
    return len(results) == len(batch.results) and all(same_rows(want, got, ordered) for want, got in pairs)


def needs_utf8(code: str) -> bool:
    """Babelfish keeps all text in UTF-8. SQL Server has code page 1252 for varchar, and counts UTF-16 units."""
    narrow = "".join(text for prefix, text in _STRING.findall(code) if not prefix)
    return len(narrow.encode("cp1252", "ignore")) < len(narrow) or max(code, default="") > "\uffff"


def is_out_of_scope(batch: Batch, code: str, error: tuple[int, str] | None, created: set[str]) -> bool:
    if _OUT_OF_SCOPE.search(code) or any(_REFUSED.search(text) for _, text in batch.errors):
        return True
    if _OWN_NAMES.search(str(batch.results)) or "Query Text:" in str(batch.results):
        return True
    if error and error[0] == NotSupported.NUMBER:
        return bool(_SYSTEM_OBJECT.search(error[1]))
    missing = error and error[0] in (208, 2812, 3701) and not batch.errors and re.search(r"([\w#]+)'", error[1])
    return bool(missing) and missing[1].lower() not in created


def is_too_lax(batch: Batch, error: tuple[int, str] | None) -> bool:
    return bool(error) and error[0] in _STRICTER and not batch.errors


def run_suite(files: list[Path], folder: Path, log) -> Counter:
    listed = [batch for file in files for batch in batches(file)]
    rejected = scriptdom.rejected((batch.text for batch in listed), folder)
    created = {name.lower() for batch in listed for name in _CREATED.findall(batch.text)}
    tally, tainted, invalid = Counter(), set(), set()
    with LocalServer(folder / "data", 0, PASSWORD) as server:

        def connect() -> pytds.Connection:
            options = {"port": server.port, "autocommit": True, "timeout": TIMEOUT_SECONDS}
            return pytds.connect("127.0.0.1", "master", "sa", PASSWORD, **options)

        connection, file = connect(), listed[0].file if listed else ""
        for number, batch in enumerate(listed):
            if batch.file != file:
                connection.close()
                connection, file = connect(), batch.file
            try:
                results, error = answer(connection, batch.text)
            except Exception as failure:  # a lost connection, a timeout, or a value that pytds cannot hold
                connection.close()
                connection, results, error = connect(), [], (-1, repr(failure))
            code = _COMMENT.sub(" ", batch.text)
            words = set(re.findall(r"[\w#]+", code.lower()))
            diverges = bool(error) != bool(batch.errors) or needs_utf8(code)
            changed = {name.lower() for name in _CHANGED.findall(code)} if diverges else set()
            is_invalid = number in rejected and not batch.errors
            if is_invalid or tainted & words or needs_utf8(code) or is_out_of_scope(batch, code, error, created):
                verdict = "out of scope"
                tainted |= changed
            elif invalid & words or is_too_lax(batch, error):
                verdict = "invalid in SQL Server"
                invalid |= changed
            elif matches(batch, results, error):
                verdict = "match"
            else:
                verdict = "refused" if error and error[0] == NotSupported.NUMBER else "differs"
            tally[verdict] += 1
            if log and verdict in ("refused", "differs"):
                expected, actual = batch.errors[:1] or batch.results, error or results
                print(f"#### {batch.file}\n{code.strip()[:1500]}", file=log)
                print(f"#want {expected!r:.500}\n#got {actual!r:.500}", file=log, flush=True)
        connection.close()
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tests", type=Path)
    parser.add_argument("--every", type=int, default=1, help="run only every Nth suite")
    parser.add_argument("--first", type=int, default=0, help="the suite to start counting from")
    parser.add_argument("--only", default="", help="run only the suites whose name this matches")
    parser.add_argument("--log", type=argparse.FileType("w", errors="replace"), help="where to list the mismatches")
    arguments = parser.parse_args()
    found = suites(arguments.tests)
    names = [name for name in found if re.search(arguments.only, name) and not _SKIPPED_SUITES.search(name)]
    tally = Counter()
    for name in names[arguments.first :: arguments.every]:
        with tempfile.TemporaryDirectory() as folder:
            tally += run_suite(found[name], Path(folder), arguments.log)
    in_scope = tally.total() - tally["out of scope"]
    print(", ".join(f"{count} {verdict}" for verdict, count in tally.most_common()))
    valid = in_scope - tally["invalid in SQL Server"]
    print(f"{tally['match'] / valid:.1%} of the {valid} valid batches in scope match (target {TARGET:.0%})")
    print(f"{tally['match'] / in_scope:.1%} if those that are invalid in SQL Server count as failures")


if __name__ == "__main__":
    main()
