"""A script sees the same paths and servers as the rest of its package."""

from ssisdb.runtime.events import EventName
from tests.support.packages import (
    ado_net,
    assign,
    chain,
    file_connection,
    for_each_ado,
    package,
    result,
    sequence,
    sql,
    variable,
)
from tests.support.running import run
from tests.support.scripts import c_sharp, needs_mono

pytestmark = needs_mono

SAVED = "Data Source=OLD\\SQL;Integrated Security=True"


def test_files_are_reached_by_their_windows_paths(tmp_path):
    (tmp_path / "In").mkdir()
    for name in ("b.CSV", "A.csv", "c.txt"):
        (tmp_path / "In" / name).write_bytes(b"caf\xe9")
    body = r"""
        var folder = (string)Dts.Connections["Folder"].AcquireConnection(Dts.Transaction);
        using (var log = new StreamWriter(Path.Combine(Path.GetDirectoryName(folder), "log.txt"))) {
            foreach (var file in Directory.GetFiles(folder, "*.csv"))
                log.WriteLine(file + " " + Path.GetFileNameWithoutExtension(file) + " "
                    + File.ReadAllText(file, Encoding.Default));
            log.Write(new DirectoryInfo(folder).GetFiles("C.*")[0].FullName + Environment.NewLine);
        }
        var document = new System.Xml.XmlDocument();
        document.LoadXml("<a/>");
        document.Save(@"c:\data\a.xml");
        new List<string> { @"C:\DATA\in\a.csv" }.ForEach(File.Delete);
        Dts.Connections["Folder"].ConnectionString = @"C:\Data\Next";"""
    show = 'MessageBox.Show(Dts.Connections["Folder"].ConnectionString);'
    steps = chain(c_sharp("Script", body), c_sharp("Show", show))
    ran = run(package(file_connection("Folder", "C:\\Data\\in"), steps), paths={"C:\\Data": tmp_path})
    assert (ran.errors, ran.texts(EventName.INFORMATION)) == ([], ["C:\\Data\\Next"])
    assert (tmp_path / "log.txt").read_bytes().decode() == (
        "C:\\Data\\in\\A.csv A café\r\nC:\\Data\\in\\b.CSV b café\r\nC:\\Data\\In\\c.txt\r\n"
    )
    assert (tmp_path / "a.xml").exists() and not (tmp_path / "In" / "A.csv").exists()


def test_folders_separators_and_time_zones_have_their_windows_names(tmp_path):
    (tmp_path / "In").mkdir()
    (tmp_path / "In" / "a.csv").touch()
    body = r"""
        var root = new DirectoryInfo(@"C:\Data");
        var folder = root.EnumerateDirectories("IN").Single();
        Show(root, root.Name, folder, folder.Parent, folder.GetFileSystemInfos()[0]);
        Show(new FileInfo(@"c:\data\in\a.csv").Directory, Directory.GetParent(@"C:\Data\x"));
        Environment.CurrentDirectory = @"C:\Data\In";
        Show(File.Exists("A.CSV"), Path.GetFullPath("b").Split(Path.DirectorySeparatorChar)[1]);
        var noon = new DateTime(2024, 7, 1, 12, 0, 0, DateTimeKind.Utc);
        Show(TimeZoneInfo.ConvertTimeBySystemTimeZoneId(noon, "Eastern Standard Time").Hour);"""
    members = 'void Show(params object[] all) { MessageBox.Show(string.Join(" ", all)); }'
    ran = run(package(c_sharp("Script", body, members=members)), paths={"C:\\Data": tmp_path})
    assert (ran.errors, ran.texts(EventName.INFORMATION)) == (
        [],
        [r"C:\Data Data In C:\Data a.csv", r"C:\Data\In C:\Data", "True Data", "8"],
    )


def test_an_unmapped_path_fails_the_task_even_if_the_script_catches_it():
    ran = run(package(c_sharp("Script", r'try { File.Exists(@"D:\Lost\a.txt"); } catch { }')))
    assert "--map-path 'D:\\Lost=" in ran.errors[0]


def test_connections_reach_the_mapped_server(database):
    database.execute("CREATE TABLE Note (Text nvarchar(20))")
    body = r"""
        var acquired = (System.Data.SqlClient.SqlConnection)Dts.Connections["db"].AcquireConnection(Dts.Transaction);
        Insert(acquired, "acquired");
        var typed = @"Server=old\sql;Trusted_Connection=True";
        foreach (var text in new[] { Dts.Connections["db"].ConnectionString, typed })
            using (var own = new System.Data.SqlClient.SqlConnection(text)) { own.Open(); Insert(own, "own"); }
        using (var late = new System.Data.SqlClient.SqlConnection()) {
            late.ConnectionString = typed;
            late.Open();
            Insert(late, "late");
        }"""
    members = """void Insert(System.Data.SqlClient.SqlConnection connection, string text) {
        var command = new System.Data.SqlClient.SqlCommand("INSERT Note VALUES (@text)", connection);
        command.Parameters.AddWithValue("@text", text);
        command.ExecuteNonQuery(); }"""
    script = c_sharp("Script", body, members=members)
    servers = {"OLD\\SQL": database.connection_string}
    assert run(package(ado_net("db", SAVED), script), servers=servers).errors == []
    assert sorted(row[0] for row in database.rows("SELECT Text FROM Note")) == ["acquired", "late", "own", "own"]

    refused = run(package(ado_net("db", SAVED), sequence("All", script, TransactionOption=2)), servers=servers)
    assert "inside the package's transaction is not supported" in refused.errors[0]


def test_a_recordset_fills_a_data_table_and_a_change_to_it_is_kept(database):
    body = """var table = new DataTable();
        using (var adapter = new System.Data.OleDb.OleDbDataAdapter()) adapter.Fill(table, Dts.Variables["Rows"].Value);
        MessageBox.Show((short)table.Rows[0]["n"] + " " + (decimal)table.Rows[0][1] + " " + table.Rows[1].IsNull("m"));
        ((DataSet)Dts.Variables["Rows"].Value).Tables[0].Rows.RemoveAt(0);"""
    query = (
        "SELECT CAST(1 AS smallint) AS n, CAST(2.5 AS numeric(4, 2)) AS m UNION ALL SELECT CAST(2 AS smallint), NULL"
    )
    steps = chain(
        sql("Read", "db", query, result("0", "Rows"), result_set="Rowset"),
        c_sharp("Script", body, read=["Rows"]),
        for_each_ado("Each", "Rows", "n", assign("Add", "@Sum = @Sum + @n")),
    )
    parts = ado_net("db", SAVED), variable("Rows"), variable("n", 0), variable("Sum", 0), steps
    ran = run(package(*parts), servers={"*": database.connection_string})
    assert (ran.errors, ran.texts(EventName.INFORMATION), ran.variables["Sum"]) == ([], ["1 2.50 True"], 2)


def test_mail_goes_to_the_mapped_server(mail_server):
    body = 'new System.Net.Mail.SmtpClient("localhost", 1).Send("etl@example.com", "team@example.com", "Done", "");'
    mailbox = mail_server()
    ran = run(package(c_sharp("Script", body)), servers={"localhost": mailbox.mapping})
    assert (ran.errors, [envelope.rcpt_tos for envelope in mailbox.envelopes]) == ([], [["team@example.com"]])
