import pytest

from tests.support.packages import connection, package, send_mail, smtp_connection, sql
from tests.support.running import run


@pytest.mark.parametrize(
    ("kind", "text", "named"),
    [
        ("SQLMOBILE", "Data Source=a.sdf", "SQLMOBILE"),
        ("ADO.NET:System.Data.SqlServerCe.SqlCeConnection", "Data Source=a.sdf", "SqlServerCe"),
    ],
)
def test_other_databases_are_refused_by_name(kind, text, named):
    ran = run(package(connection("db", kind, text), sql("Read", "db", "SELECT 1")))
    assert any(f"{named} " in error and "is not supported" in error for error in ran.errors), ran.errors


def test_mapping_every_database_keeps_mail_from_its_saved_server():
    mail = send_mail("Mail", "smtp", From="a@example.com", To="b@example.com")
    saved = package(smtp_connection("smtp", "SmtpServer=127.0.0.1:1"), mail)
    assert "Map the SMTP server too" in run(saved, servers={"*": "Server=127.0.0.1,1"}).errors[0]
