"""Each task, enumerator and log provider, and checkpoints, against the same work by hand: python -m benchmarks.tasks

A package is parsed beforehand. Its time includes its own start and validation, about a millisecond.
"""

import ftplib
import json
import logging as python_logging
import os
import shutil
import smtplib
import subprocess
from contextlib import closing
from datetime import datetime
from email.message import EmailMessage
from logging.handlers import BufferingHandler

from lxml import etree

from benchmarks import file_jobs
from benchmarks.control_flow import counters
from benchmarks.database import TABLE
from benchmarks.ranking import Cases, Trial
from benchmarks.workbench import Workbench
from ssisdb.dtsx.details import FileAttributes
from tests.support import packages as build
from tests.support.flows_database import SAVED
from tests.support.packages import package, variable

cases = Cases(__doc__)
DB = build.oledb("db", SAVED)
LINE = b"1234,Soci\xe9t\xe9 & Fils,12.50,2024-01-05\r\n"


def times(count, *tasks):
    return [variable("i", 0), build.for_loop("Loop", "@i = 0", f"@i < {count}", "@i = @i + 1", *tasks)]


def counting(bench, iterations, tasks=1):
    return bench.loaded(package(variable("n", 0), times(iterations, build.chain(counters(tasks)))))


def holds(folder, files):
    return len(os.listdir(folder) if folder.exists() else ()) == files


@cases.add("File System, move each file, against shutil alone", 300, "shutil", "MoveFile", shutil.move, (0, 1), False)
@cases.add("File System, copy each file", 300, "a loop, and shutil", "CopyFile", shutil.copy2, (1, 1))
@cases.add("File System, move each file", 300, "a loop, and shutil", "MoveFile", shutil.move, (0, 1))
@cases.add("File System, rename each file", 300, "a loop, and shutil", "RenameFile", shutil.move, (0, 1))
@cases.add("File System, delete each file", 300, "a loop, and pathlib", "DeleteFile", lambda f, _: f.unlink(), (0, 0))
def each_file(bench, files, operation, by_hand, left, with_loop=True):
    """The baseline runs a loop of as many Expression Tasks, and then does the work."""
    source, target = bench.folder / "in", bench.folder / "out"
    loop_alone = counting(bench, files * with_loop)
    place = r'"C:\\Data\\out\\"' + ' + TOKEN(@file, "\\\\", 4)' * (operation == "RenameFile")
    task = build.file_system("Do", operation, "User::file", "User::target", DelayValidation=True)
    loop = build.for_each_file("Each", r"C:\Data\in", "*.csv", "file", task)
    return Trial(
        bench.loaded(package(variable("file", ""), variable("target", "", expression=place), loop)),
        lambda: (loop_alone(), [by_hand(file, target / file.name) for file in sorted(source.glob("*.csv"))]),
        lambda _: holds(source, left[0] * files) and holds(target, left[1] * files),
        lambda: (bench.fresh("in", files), bench.fresh("out")),
    )


def copy_tree(source, target):
    shutil.copytree(source, target, dirs_exist_ok=True)


def move_into(source, target):
    for file in source.iterdir():
        shutil.move(file, target / file.name)


def remove_tree(source, _):
    shutil.rmtree(source)


@cases.add("File System, copy a folder", 300, "shutil", "CopyDirectory", copy_tree, (1, 1))
@cases.add("File System, move a folder into another", 300, "shutil", "MoveDirectory", move_into, (0, 1))
@cases.add("File System, delete a folder", 300, "shutil", "DeleteDirectory", remove_tree, (0, 0))
@cases.add("File System, empty a folder", 300, "shutil", "DeleteDirectoryContent", remove_tree, (0, 0))
def whole_folder(bench, files, operation, by_hand, left):
    source, target = bench.folder / "in", bench.folder / "out"
    places = variable("in", r"C:\Data\in"), variable("out", r"C:\Data\out")
    return Trial(
        bench.loaded(package(places, build.file_system("Do", operation, "User::in", "User::out"))),
        lambda: by_hand(source, target),
        lambda _: holds(source, left[0] * files) and holds(target, left[1] * files),
        lambda: (bench.fresh("in", files, LINE * 500), bench.fresh("out")),
    )


@cases.add("File System, create each folder and protect it", 300, "a loop, and pathlib")
def new_folders(bench, count):
    name = variable("name", "", expression=r'"C:\\Data\\out\\" + (DT_WSTR,9)@i')
    create = build.file_system("Create", "CreateDirectory", "User::name")
    protect = build.file_system(
        "Protect", "SetAttributes", "User::name", TaskFileAttributes=FileAttributes.READ_ONLY.value
    )
    target, loop_alone = bench.folder / "out", counting(bench, count, 2)

    def theirs():
        loop_alone()
        for number in range(count):
            (folder := target / str(number)).mkdir()
            folder.chmod(folder.stat().st_mode & ~0o222)

    return Trial(
        bench.loaded(package(name, times(count, build.chain(create, protect)))),
        theirs,
        lambda _: sum(not folder.stat().st_mode & 0o222 for folder in target.iterdir()) == count,
        lambda: bench.fresh("out"),
    )


@cases.add("Execute Process, each call", 20, "subprocess", False)
@cases.add("Execute Process, characters in and out", 1_000_000, "subprocess", True)
def process(bench, size, large):
    calls, text = (1, "Société  \n" * (size // 10) + ".") if large else (size, "text")
    streams = {"StandardInputVariable": "User::in", "StandardOutputVariable": "User::out"}
    task = build.execute_process("Echo", "cat", **streams)
    given = variable("in", "", expression=f'REPLICATE("Société  \\n", {size // 10}) + "."' if large else '"text"')
    run = bench.loaded(package(given, variable("out", ""), times(calls, task)))
    return Trial(
        lambda: run()["out"],
        lambda: [subprocess.check_output(["cat"], input=text, encoding="utf-8") for _ in range(calls)][-1],
        lambda out: out.replace("\r", "").strip() == text,
    )


@cases.add("Execute Package, each call of 10 tasks", 30, "the tasks in place", True)
@cases.add("Execute Package, tasks in one child", 500, "the tasks in place", False)
def child(bench, size, repeated):
    calls, tasks = (size, 10) if repeated else (1, size)
    work = build.chain(counters(tasks))
    call = build.execute_package("Call", "Child.dtsx")
    return Trial(
        bench.loaded(package(variable("n", 0), times(calls, call)), Child=package(work, name="Child")),
        bench.loaded(package(variable("n", 0), times(calls, build.sequence("Group", work)))),
        lambda variables: variables["n"] == calls * tasks,
    )


@cases.add("Execute Package, each call of 3 SQL tasks", 30, "the tasks in place")
def child_of_statements(bench, calls):
    work = build.chain(*(build.sql(f"Insert {n}", "db", f"INSERT t VALUES ({n})") for n in range(3)))
    bench.table("n int")
    return Trial(
        bench.loaded(package(times(calls, build.execute_package("Call", "Child.dtsx"))), Child=package(DB, work)),
        bench.loaded(package(DB, times(calls, build.sequence("Group", work)))),
        lambda _: bench.count() == calls * 3,
        lambda: bench.table("n int"),
    )


def sales_file(bench, rows):
    file_jobs.sales(rows, 0).write_csv(bench.folder / "sales.txt", include_header=False, separator="\t")
    bench.table(TABLE)
    task = build.bulk_insert("Load", "in", "db", "t", RowTerminator="{LF}")
    return bench.loaded(package(DB, build.file_connection("in", r"C:\Data\sales.txt"), task))


@cases.add("Bulk Insert, rows", 2000, "pytds copy_to")
def bulk_insert(bench, rows):
    def theirs():
        with closing(bench.database.connect()) as connection, (bench.folder / "sales.txt").open() as file:
            connection.cursor().copy_to(file, "t", columns=list(file_jobs.SALES))

    return Trial(sales_file(bench, rows), theirs, lambda _: bench.count() == rows, lambda: bench.table(TABLE))


def fetch(bench, query):
    with closing(bench.database.connect()) as connection, connection.cursor() as cursor:
        cursor.execute(query)
        return cursor.fetchall()


def full_result(query):
    return build.sql("Read", "db", query, build.result("0", "rows"), result_set="Rowset")


@cases.add("Execute SQL, rows of a full result", 3000, "pytds", "*")
@cases.add("Execute SQL, rows of 300 columns", 100, "pytds", ", ".join(list(file_jobs.SALES) * 50))
@cases.add("Execute SQL, rows of 4,000 characters", 300, "pytds", "REPLICATE(CAST(STR(id) AS nvarchar(max)), 400)")
def result_set(bench, rows, columns):
    sales_file(bench, rows)()
    query = f"SELECT {columns} FROM t"
    run = bench.loaded(package(DB, variable("rows"), full_result(query)))
    return Trial(lambda: run()["rows"].rows, lambda: fetch(bench, query), lambda found: len(found) == rows)


@cases.add("Execute SQL, rows as XML", 1000, "pytds")
def xml_result(bench, rows):
    sales_file(bench, rows)()
    query = "SELECT * FROM t FOR XML RAW"
    task = build.sql("Read", "db", query, build.result("0", "xml"), result_set="XML")
    run = bench.loaded(package(DB, variable("xml", ""), task))
    return Trial(
        lambda: run()["xml"],
        lambda: "".join(part for (part,) in fetch(bench, query)),
        lambda text: text.count("<row ") == rows,
    )


def orders(count):
    lines = (f'<order id="{n}"><name>Société {n}</name><price>{n % 97}.50</price></order>\n' for n in range(count))
    return f"<orders>\n{''.join(lines)}</orders>"


@cases.add("Foreach ADO, rows", 500, "a For Loop", "ADO")
@cases.add("Foreach From Variable, elements", 500, "a For Loop", "From Variable")
@cases.add("Foreach Item, items", 500, "a For Loop", "Item")
@cases.add("Foreach NodeList, nodes", 500, "a For Loop", "NodeList")
@cases.add("Foreach File, files", 500, "a For Loop", "File")
def enumerator(bench, count, kind):
    """Each against a For Loop of the same task."""
    sales_file(bench, count)()
    bench.fresh("in", count)
    task, read = counters(1), full_result("SELECT customer, price FROM t")
    children = build.for_each_variable("Each", "rows", "any", task)
    loops = {
        "ADO": build.chain(read, build.for_each_ado("Each", "rows", ["text", "any"], task)),
        "From Variable": build.for_each_node("Root", orders(count), "/*", "rows", children, EnumerationType="Node"),
        "Item": build.for_each_item("Each", [f"Item {n}" for n in range(count)], "text", task),
        "NodeList": build.for_each_node("Each", orders(count), "//name", "text", task),
        "File": build.for_each_file("Each", r"C:\Data\in", "*.csv", "text", task, recurse=True),
    }
    parts = DB, variable("n", 0), variable("text", ""), variable("rows"), variable("any")
    return Trial(
        bench.loaded(package(parts, loops[kind])),
        bench.loaded(package(parts, times(count, task))),
        lambda variables: variables["n"] == count,
    )


SCHEMA = """<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="orders"><complexType><sequence>
<element name="order" maxOccurs="unbounded"><complexType><sequence><element name="name" type="string"/>
<element name="price" type="decimal"/></sequence><attribute name="id" type="int"/></complexType></element>
</sequence></complexType></element></schema>"""
SHEET = """<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform"><output method="text"/>
<template match="order"><value-of select="name"/>;<value-of select="price"/></template></stylesheet>"""


def validate(tree, second):
    return str(etree.XMLSchema(etree.fromstring(second)).validate(tree)).lower()


def transform(tree, second):
    return str(etree.XSLT(etree.fromstring(second))(tree))


def values(tree, second):
    return "\r\n".join("".join(node.itertext()) for node in tree.xpath(second))


def nodes(tree, second):
    return "".join(etree.tostring(node, encoding="unicode", with_tail=False) for node in tree.xpath(second))


def merge(tree, second):
    tree.getroot().extend(etree.fromstring(second))
    return etree.tostring(tree, encoding="unicode")


def compare(tree, second):
    return str(etree.tostring(tree, method="c14n") == etree.tostring(etree.fromstring(second), method="c14n"))


def compare_loosely(tree, second):
    def records(root):
        return sorted(
            sorted((each.tag, each.items(), (each.text or "").split()) for each in one.iter()) for one in root
        )

    return str(records(tree.getroot()) == records(etree.fromstring(second)))


LOOSELY = {"DiffOptions": "IgnoreChildOrder, IgnoreWhitespace"}


@cases.add("XML Validate, records", 3000, "lxml", "Validate", SCHEMA, validate, {"ValidationType": "XSD"})
@cases.add("XML XSLT, records", 3000, "lxml", "XSLT", SHEET, transform, {})
@cases.add("XML XPath, values", 3000, "lxml", "XPATH", "//name", values, {"XPathOperation": "Values"})
@cases.add("XML XPath, nodes", 3000, "lxml", "XPATH", "//order", nodes, {"XPathOperation": "NodeList"})
@cases.add("XML Merge, records", 3000, "lxml", "Merge", orders, merge, {})
@cases.add("XML Diff, equal records", 3000, "lxml", "Diff", orders, compare, {})
@cases.add("XML Diff, prices changed", 3000, "lxml", "Diff", lambda n: orders(n).replace("96.50", "9"), compare, {})
@cases.add(
    "XML Diff, records in any order",
    1000,
    "lxml",
    "Diff",
    lambda count: f"<orders>{''.join(orders(count).splitlines()[-2:0:-1])}</orders>",
    compare_loosely,
    LOOSELY,
)
def xml(bench, count, operation, second, by_hand, settings):
    second = second(count) if callable(second) else second
    (file := bench.folder / "orders.xml").write_text(orders(count), "utf-8")
    source = {"SourceType": "FileConnection", "Source": build.connection_id("in")}
    target = {"SaveOperationResult": True, "DestinationType": "Variable", "Destination": "User::out"}
    operand = {"SecondOperandType": "Variable", "SecondOperand": "User::second"}
    task = build.xml_task("XML", operation, **source, **operand, **target, **settings)
    parts = build.file_connection("in", r"C:\Data\orders.xml"), variable("second", second), variable("out", "")
    run, expected = bench.loaded(package(parts, task)), by_hand(etree.parse(file), second)
    return Trial(lambda: run()["out"], lambda: by_hand(etree.parse(file), second), lambda text: text == expected)


def upload(client, source, target, text):
    for file in sorted(source.iterdir()):
        with file.open("rb") as stream:
            (client.storlines if text else client.storbinary)(f"STOR out/{file.name}", stream)


def download(client, source, target, text):
    for name in client.nlst("in"):
        with (target / name).open("wb") as stream:
            client.retrbinary(f"RETR in/{name}", stream.write)


def delete(client, source, target, text):
    for name in client.nlst("in"):
        client.delete(f"in/{name}")


FTP = {
    "Send": (r"C:\Data\in\*.csv", "/out", upload),
    "Receive": (r"C:\Data\out", "/in/*.csv", download),
    "DeleteRemote": ("", "/in/*.csv", delete),
}


@cases.add("FTP, send files", 30, "ftplib", "Send", "files")
@cases.add("FTP, send lines", 200_000, "ftplib", "Send", "lines")
@cases.add("FTP, send lines as ASCII", 5000, "ftplib", "Send", "ASCII")
@cases.add("FTP, receive files", 30, "ftplib", "Receive", "files")
@cases.add("FTP, receive lines", 200_000, "ftplib", "Receive", "lines")
@cases.add("FTP, delete files", 100, "ftplib", "DeleteRemote", "files")
def ftp(bench, size, operation, unit):
    port, (local, remote, by_hand) = bench.ftp_port, FTP[operation]
    files, lines = (size, 100) if unit == "files" else (1, size)
    source, target = bench.folder / "in", bench.folder / "out"
    settings = {"TaskLocalPath": "User::local", "TaskIsLocalPathVar": True, "TaskRemotePath": remote}
    task = build.ftp("Transfer", "ftp", operation, **settings, TaskTransferType="ASCII" if unit == "ASCII" else None)

    def theirs():
        with ftplib.FTP() as client:
            client.connect("127.0.0.1", port)
            client.login("etl", "etl")
            by_hand(client, source, target, unit == "ASCII")

    def check(_):
        arrived = sum(file.read_bytes().count(b"\n") for file in target.iterdir())
        return holds(source, 0) if operation == "DeleteRemote" else arrived == files * lines

    return Trial(
        bench.loaded(package(build.ftp_connection("ftp", "ftp", 21, "etl", "etl"), variable("local", local), task)),
        theirs,
        check,
        lambda: (bench.fresh("in", files, LINE * lines), bench.fresh("out")),
    )


@cases.add("Send Mail, each mail", 10, "smtplib", False)
@cases.add("Send Mail, lines of an attachment", 10_000, "smtplib", True)
def mail(bench, size, large):
    port, (mails, lines) = bench.smtp_port, (1, size) if large else (size, 10)
    file = bench.fresh("in", 1, LINE * lines) / "0.csv"
    headers = {"From": "etl@example.com", "To": "ann@example.com", "Subject": "Loaded"}
    task = build.send_mail("Mail", "smtp", **headers, MessageSource="42 rows", attachments=[r"C:\Data\in\0.csv"])

    def theirs():
        for _ in range(mails):
            message = EmailMessage()
            for name, value in headers.items():
                message[name] = value
            message.set_content("42 rows")
            message.add_attachment(file.read_bytes(), maintype="text", subtype="csv", filename=file.name)
            with smtplib.SMTP("127.0.0.1", port) as client:
                client.send_message(message)

    return Trial(
        bench.loaded(package(build.smtp_connection("smtp", "SmtpServer=smtp;"), times(mails, task))),
        theirs,
        lambda _: sum(each.stat().st_size > len(LINE) * lines for each in bench.folder.glob("mail/new/*")) == mails,
        lambda: bench.fresh("mail/new"),
    )


@cases.add("Log to a text file, entries", 300, "no log, and open", "TextFile")
@cases.add("Log to an XML file, entries", 300, "no log, and open", "XMLFile")
@cases.add("Log to the event log, entries", 300, "no log, and logging", "EventLog")
@cases.add("Log to a table, entries", 50, "no log, and pytds", "SQLServer")
def log(bench, count, kind):
    """The baseline runs the package without its log, and then writes as many entries."""
    file, logger, kept = bench.folder / "out/log", python_logging.getLogger("ssisdb.eventlog"), BufferingHandler(10**6)
    logger.handlers, logger.level = [kept], python_logging.INFO
    work = DB, build.file_connection("file", r"C:\Data\out\log"), variable("n", 0), times(count - 2, counters(1))
    provider = build.log_provider("log", kind, "db" if kind == "SQLServer" else "file")
    entry = (
        "OnPreExecute",
        "host",
        "user",
        "Task",
        build.guid("a"),
        build.guid("b"),
        *[datetime(2024, 1, 5)] * 2,
        0,
        "",
    )
    columns = "event, computer, operator, source, sourceid, executionid, starttime, endtime, datacode, message"

    def to_file():
        with file.open("a") as stream:
            print(*entry, sep=",", file=stream)

    def to_table():
        bench.database.execute(f"INSERT sysssislog ({columns}) VALUES ({', '.join(['%s'] * 10)})", entry)

    def entries(_):
        if kind == "SQLServer":
            return bench.count("sysssislog WHERE event = 'OnPreExecute'")
        return len(kept.buffer) if kind == "EventLog" else file.read_text().count("OnPreExecute")

    def reset():
        bench.fresh("out")
        kept.flush()
        bench.database.execute("IF OBJECT_ID('sysssislog') IS NOT NULL DELETE sysssislog")

    write = {"SQLServer": to_table, "EventLog": lambda: logger.info(entry[0])}.get(kind, to_file)
    reset()
    plain = bench.loaded(package(work))
    return Trial(
        bench.loaded(package(work, provider, build.logging(["OnPreExecute"], ["log"]))),
        lambda: (plain(), [write() for _ in range(count)]),
        lambda _: count <= entries(_) <= count + 2,  # The event log has the package's start and end too.
        reset,
    )


@cases.add("Checkpoints, tasks", 50, "none, and fsync")
def checkpoints(bench, count):
    """The baseline runs the package without checkpoints, and then saves a number for each task."""
    work = variable("n", 0), [variable(f"v{n}", f"Text {n}") for n in range(count // 5)], build.chain(counters(count))
    plain = bench.loaded(package(work))

    def theirs():
        for number in range(count):
            with (draft := bench.folder / "draft").open("w") as stream:
                json.dump({"finished": number}, stream)
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(bench.folder / "progress")
        return plain()

    saving = {"SaveCheckpoints": True, "CheckpointUsage": 1, "CheckpointFileName": r"C:\Data\load.chk"}
    return Trial(bench.loaded(package(work, **saving)), theirs, lambda variables: variables["n"] == count)


if __name__ == "__main__":
    cases.run(Workbench)
