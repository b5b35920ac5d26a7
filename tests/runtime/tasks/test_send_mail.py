import ssl

import pytest
import trustme
from aiosmtpd.smtp import AuthResult

from tests.support.packages import expression, file_connection, package, send_mail, smtp_connection, variable
from tests.support.running import run


def send(mapping, *parts, task=(), paths=None, name="mail.corp", **attributes):
    attributes = {"From": "etl@example.com", "To": "ann@example.com", **attributes}
    manager = smtp_connection("smtp", "SmtpServer=mail.corp;UseWindowsAuthentication=False;EnableSsl=False;")
    saved = package(manager, *parts, send_mail("Mail", "smtp", *task, **attributes))
    return run(saved, servers={name: mapping}, paths=paths)


def test_a_mail_has_its_recipients_text_and_attachments(mail_server, tmp_path):
    mailbox = mail_server()
    (tmp_path / "Rejected é.csv").write_bytes(b"a,b\r\n\xff\n")
    ran = send(
        mailbox.mapping,
        To='ann@example.com; "Bo, Jr" <bo@example.com>;',
        CC="cy@example.com",
        BCC="hidden@example.com",
        Subject="Geschäft",
        Priority="High",
        MessageSource="Première\n.\nend",
        attachments=[r"C:\Out\rejected é.csv"],
        paths={r"C:\Out": tmp_path},
    )
    assert ran.errors == []
    message, (envelope,) = mailbox.message(), mailbox.envelopes
    assert sorted(envelope.rcpt_tos) == [f"{name}@example.com" for name in ("ann", "bo", "cy", "hidden")]
    assert b"hidden" not in envelope.content
    assert (message["Subject"], message["X-Priority"]) == ("Geschäft", "1")
    assert message.get_body().get_content().splitlines() == ["Première", ".", "end"]
    (attached,) = message.iter_attachments()
    assert (attached.get_filename(), attached.get_payload(decode=True)) == ("Rejected é.csv", b"a,b\r\n\xff\n")


@pytest.mark.parametrize(("kind", "source"), [("Variable", "User::text"), ("FileConnection", "body")])
def test_the_text_may_come_from_a_variable_or_a_file(mail_server, tmp_path, kind, source):
    mailbox = mail_server()
    (tmp_path / "body.txt").write_text("42 rows", "utf-16")
    parts = variable("text", "42 rows"), file_connection("body", tmp_path / "body.txt")
    assert send(mailbox.mapping, *parts, MessageSourceType=kind, MessageSource=source).errors == []
    assert mailbox.message().get_content().strip() == "42 rows"


def test_one_mapping_may_cover_every_mail_server(mail_server):
    mailbox = mail_server()
    assert send(mailbox.mapping, name="SMTP:*", Subject="Done").errors == []
    assert mailbox.message()["Subject"] == "Done"


def test_a_line_break_adds_no_header(mail_server):
    mailbox = mail_server()
    text = variable("text", "a@example.com\r\nBcc: spy@example.com")
    assert "is no mail address" in send(mailbox.mapping, text, task=[expression("ToLine", "@text")]).errors[0]
    text = variable("text", "Failed\r\nBcc: spy@example.com")
    assert send(mailbox.mapping, text, task=[expression("Subject", "@text")]).errors == []
    assert mailbox.message()["Subject"] == "Failed Bcc: spy@example.com"
    assert mailbox.envelopes[0].rcpt_tos == ["ann@example.com"]


@pytest.mark.parametrize(
    ("settings", "cause", "sent"),
    [
        ({"To": "nobody@example.com"}, "not sent: nobody@example.com was refused (550", 0),
        ({"CC": "nobody@example.com"}, "only some of its recipients", 1),
        ({"attachments": ["/absent/report.csv"]}, "report.csv cannot be read", 0),
        ({"attachments": [r"D:\report.csv"]}, "--map-path", 0),
        ({"From": ""}, "From line is empty", 0),
    ],
)
def test_failures_say_why(mail_server, settings, cause, sent):
    mailbox = mail_server()
    assert cause in send(mailbox.mapping, **settings).errors[0]
    assert len(mailbox.envelopes) == sent


def test_a_password_goes_only_to_a_verified_server(mail_server, tmp_path, monkeypatch):
    issuer, context, logins = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), []
    issuer.issue_cert("127.0.0.1").configure_cert(context)
    issuer.cert_pem.write_to_path(tmp_path / "authority.pem")

    def authenticate(server, session, envelope, mechanism, login):
        logins.append(tuple(login))
        return AuthResult(success=True)

    login = ";User Id=etl;Password=Mail-Secret"
    plain = mail_server(authenticator=authenticate, auth_require_tls=False)
    secure = mail_server(authenticator=authenticate, tls_context=context, auth_required=True)
    assert "STARTTLS" in send(plain.mapping + login).errors[0]
    assert "certificate" in send(secure.mapping + login).errors[0]
    assert logins == []
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    assert send(secure.mapping + login).errors == []
    assert (logins, len(secure.envelopes)) == ([(b"etl", b"Mail-Secret")], 1)
