import threading
from contextlib import ExitStack

import pytest
import trustme
from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import DTPHandler, FTPHandler, TLS_FTPHandler
from pyftpdlib.ioloop import IOLoop
from pyftpdlib.servers import FTPServer

from tests.support.packages import connection_id, file_connection, ftp, ftp_connection, package, variable
from tests.support.running import run


class Site:
    """An FTP server, its folder, and the local folder C:\\Data."""

    def __init__(self, folder, port):
        self.remote, self.local, self.port = folder / "remote", folder / "local", port
        self.mapping = f"Server=127.0.0.1,{port}"

    def run(self, operation, local="", remote="", *, password="Ftp-Secret", **attributes):
        paths = {"TaskLocalPath": "User::local", "TaskIsLocalPathVar": True, "TaskRemotePath": remote}
        parts = (
            ftp_connection("ftp", "ftp.corp", 21, "etl", password),
            file_connection("folder", r"C:\Data"),
            variable("local", local),
            ftp("Transfer", "ftp", operation, **paths | attributes),
        )
        return run(package(*parts), servers={"ftp.corp": self.mapping}, paths={r"C:\Data": self.local})


@pytest.fixture
def start_site(tmp_path):
    def start(base=FTPHandler, **settings):
        for name in ("remote/in", "local"):
            (tmp_path / name).mkdir(parents=True)
        users, stop = DummyAuthorizer(), threading.Event()
        users.add_user("etl", "Ftp-Secret", str(tmp_path / "remote"), perm="elradfmw")
        handler = type("Handler", (base,), {"authorizer": users, "auth_failed_timeout": 0, **settings})
        server = FTPServer(("127.0.0.1", 0), handler, IOLoop())

        def serve():
            while not stop.is_set():
                server.ioloop.loop(0.01, blocking=False)
            server.close_all()

        thread = threading.Thread(target=serve)
        thread.start()
        running.callback(thread.join)
        running.callback(stop.set)
        return Site(tmp_path, server.address[1])

    with ExitStack() as running:
        yield start


@pytest.fixture
def site(start_site):
    return start_site()


def write(folder, *names):
    for name in names:
        (folder / name).write_bytes(name.encode() + b"\n\xff\r\n")


def files(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}


@pytest.mark.parametrize("lists_facts", [True, False])
def test_matching_files_go_up_and_come_down_unchanged(start_site, lists_facts):
    commands = {name: value for name, value in FTPHandler.proto_cmds.items() if lists_facts or name != "MLSD"}
    site = start_site(proto_cmds=commands)
    write(site.local, "a.csv", "é b.CSV", "c.txt")
    wanted = {name: data for name, data in files(site.local).items() if name != "c.txt"}
    assert site.run("Send", r"C:\Data\*.csv", "/in").errors == []
    assert files(site.remote / "in") == wanted
    for folder in (site.local / "back", site.remote / "in" / "folder.csv"):
        folder.mkdir()
    assert site.run("Receive", r"C:\Data\Back" + "\\", "/in/*.csv").errors == []
    assert files(site.local / "back") == wanted


def test_the_local_path_may_be_a_connection(site):
    write(site.remote, "a.csv")
    assert (
        site.run("Receive", remote="/a.csv", TaskIsLocalPathVar=None, TaskLocalPath=connection_id("folder")).errors
        == []
    )
    assert files(site.local) == files(site.remote)


@pytest.mark.parametrize(("operation", "local", "remote"), [("Send", "a.csv", "/"), ("Receive", "", "/a.csv")])
def test_a_file_is_replaced_only_when_asked(site, operation, local, remote):
    (site.local / "a.csv").write_text("local")
    (site.remote / "a.csv").write_text("remote")
    assert "a.csv already exists" in site.run(operation, rf"C:\Data\{local}", remote).errors[0]
    assert files(site.local) != files(site.remote)
    assert site.run(operation, rf"C:\Data\{local}", remote, TaskOverwriteDest=True).errors == []
    assert files(site.local) == files(site.remote) == {"a.csv": b"local" if local else b"remote"}


def test_ascii_mode_gives_each_side_its_line_ends(site):
    (site.local / "a.txt").write_bytes(b"one\r\ntwo\n")
    assert site.run("Send", r"C:\Data\a.txt", "/", TaskTransferType="ASCII").errors == []
    assert files(site.remote) == {"a.txt": b"one\ntwo\n"}
    assert site.run("Receive", r"C:\Data", "/a.txt", TaskTransferType="ASCII", TaskOverwriteDest=True).errors == []
    assert files(site.local) == {"a.txt": b"one\r\ntwo\r\n"}


@pytest.mark.parametrize("side", ["Local", "Remote"])
def test_files_and_folders_are_made_and_deleted(site, side):
    folder = site.local if side == "Local" else site.remote

    def do(operation, path):
        assert site.run(operation + side, rf"C:\Data\{path}", f"/{path}").errors == []

    write(folder, "a.csv", "b.txt")
    do("Delete", "*.csv")
    assert list(files(folder)) == ["b.txt"]
    do("MakeDir", "new")
    assert (folder / "new").is_dir()
    do("RemoveDir", "new")
    assert not (folder / "new").exists()


@pytest.mark.parametrize(
    ("arguments", "settings", "cause"),
    [
        (("Receive", r"C:\Data", "/*.xml"), {}, "No file matches"),
        (("Receive", r"C:\Data", "/absent.csv"), {}, "absent.csv"),
        (("Receive", r"C:\Data", "/a.csv"), {"password": "Wrong-Secret"}, "530"),
        (("Send", r"C:\Data\b.csv", "/absent"), {}, "/absent"),
        (("DeleteRemote", "", ""), {}, "remote path is empty"),
        (("DeleteRemote", "", "/x\r\nDELE a.csv"), {}, "control character"),
        (("DeleteLocal", ""), {}, "path is empty"),
        (("DeleteLocal", "*.absent"), {}, "names no folder"),
        (("DeleteLocal", r"D:\*.csv"), {}, "--map-path"),
    ],
)
def test_a_failure_says_why_and_changes_nothing(site, arguments, settings, cause):
    write(site.remote, "a.csv")
    write(site.local, "b.csv")
    (error,) = site.run(*arguments, **settings).errors
    assert cause in error and "Secret" not in error
    assert (list(files(site.remote)), list(files(site.local))) == (["a.csv"], ["b.csv"])


def test_a_download_that_breaks_off_leaves_the_old_file(start_site):
    class Breaking(DTPHandler):
        def send(self, data):
            super().send(data[:3])
            raise OSError("the disk failed")

    site = start_site(dtp_handler=Breaking, use_sendfile=False)
    write(site.remote, "a.csv")
    (site.local / "a.csv").write_text("old")
    assert "426" in site.run("Receive", r"C:\Data", "/a.csv", TaskOverwriteDest=True).errors[0]
    assert files(site.local) == {"a.csv": b"old"}


def test_a_listed_name_cannot_choose_the_local_folder(site):
    write(site.remote, r"..\up.csv")
    assert "is not the name of a file" in site.run("Receive", r"C:\Data", "/*.csv").errors[0]
    assert files(site.local) == files(site.local.parent) == {}


def test_a_mapping_may_ask_for_tls(start_site, tmp_path, monkeypatch):
    issuer = trustme.CA()
    issuer.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    issuer.cert_pem.write_to_path(tmp_path / "authority.pem")
    required = {"tls_control_required": True, "tls_data_required": True}
    site = start_site(TLS_FTPHandler, certfile=str(tmp_path / "server.pem"), **required)
    site.mapping += ";Encrypt=yes"
    write(site.local, "a.csv")
    assert "certificate" in site.run("Send", r"C:\Data\a.csv", "/").errors[0]
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    assert site.run("Send", r"C:\Data\a.csv", "/").errors == []
    sent = files(site.local)
    (site.local / "a.csv").unlink()
    assert site.run("Receive", r"C:\Data", "/*").errors == []
    assert files(site.local) == files(site.remote) == sent
