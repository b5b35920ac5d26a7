"""The Send Mail Task."""

import mimetypes
import re
import smtplib
import socket
from collections.abc import Iterator
from contextlib import closing, suppress
from email.message import EmailMessage
from email.utils import format_datetime, formataddr, getaddresses, make_msgid

from ssisdb.connections.text_files import read_bytes, read_text
from ssisdb.connections.tls import endpoint_context
from ssisdb.datatypes.types import VariableType
from ssisdb.dtsx.details import MailPriority, MessageSourceType
from ssisdb.errors import SsisError
from ssisdb.runtime.task import Task, TaskContext

FAILED = 0xC002F304
_TIMEOUT_SECONDS = 100
_IMPLICIT_TLS_PORT = 465
_RECIPIENTS = {"To": "ToLine", "Cc": "CCLine", "Bcc": "BCCLine"}
_PRIORITIES = {MailPriority.HIGH: ("1", "high"), MailPriority.LOW: ("5", "low")}


class SendMailTask(Task):
    def check(self, context: TaskContext) -> Iterator[SsisError]:
        properties, computed = context.properties, self.definition.expressions
        context.connection(properties.text("SmtpConnection")).require("SMTP")
        if not properties.text("FromLine").strip() and "FromLine" not in computed:
            yield SsisError("The From line is empty.", 0xC00291D8)
        if not any(properties.text(line).strip() or line in computed for line in _RECIPIENTS.values()):
            yield SsisError("No recipient is specified.", 0xC00291D9)
        source = properties.choice("MessageSourceType", MessageSourceType.DIRECT_INPUT)
        if source is MessageSourceType.FILE_CONNECTION:
            context.connection(properties.text("MessageSource")).require("FILE", "FLATFILE")
        elif source is MessageSourceType.VARIABLE:
            slot = context.variables.find(properties.text("MessageSource"))
            if slot.type is not VariableType.STRING:
                yield SsisError(f'The variable "{slot.qualified_name}" holds the message, so it must be a String.')
        for path in _attachments(context):
            context.paths.require_mapped(path)

    def execute(self, context: TaskContext) -> None:
        message = _message(context)
        server = context.connection(context.properties.text("SmtpConnection")).endpoint()
        implicit = server.encrypt and server.port == _IMPLICIT_TLS_PORT
        try:
            client = (
                smtplib.SMTP_SSL(
                    server.host, server.port, timeout=_TIMEOUT_SECONDS, context=endpoint_context(server.verify)
                )
                if implicit
                else smtplib.SMTP(server.host, server.port, timeout=_TIMEOUT_SECONDS)
            )
            with closing(client), context.cancellation.interrupting(lambda: _interrupt(client)):
                if server.encrypt and not implicit:
                    client.starttls(context=endpoint_context(server.verify))
                if server.user:
                    client.login(server.user, server.password)
                refused = client.send_message(message)
                with suppress(OSError):  # The server has the mail.
                    client.quit()
        except smtplib.SMTPRecipientsRefused as error:
            raise SsisError(f"The mail was not sent: {_refusals(error.recipients)}.", FAILED) from None
        except (OSError, UnicodeError) as error:
            context.cancellation.check()
            raise SsisError(f"The mail was not sent through {server.host}:{server.port}: {error}", FAILED) from None
        if refused:
            raise SsisError(f"The mail reached only some of its recipients: {_refusals(refused)}.", FAILED)


def _interrupt(client: smtplib.SMTP) -> None:
    if client.sock:
        client.sock.shutdown(socket.SHUT_RDWR)


def _refusals(refused: dict[str, tuple[int, bytes]]) -> str:
    return "; ".join(
        f"{name} was refused ({code} {text.decode(errors='replace')})" for name, (code, text) in refused.items()
    )


def _attachments(context: TaskContext) -> list[str]:
    return [path for path in context.properties.text("FileAttachments").split("|") if path.strip()]


def _message(context: TaskContext) -> EmailMessage:
    properties, message = context.properties, EmailMessage()
    senders = _addresses(properties.text("FromLine"), "From")
    if len(senders) != 1:
        raise SsisError("The From line must hold one address.", 0xC00291D8)
    message["From"] = senders[0]
    for header, line in _RECIPIENTS.items():
        if addresses := _addresses(properties.text(line), header):
            message[header] = ", ".join(addresses)
    if not any(header in message for header in _RECIPIENTS):
        raise SsisError("No recipient is specified.", 0xC00291D9)
    message["Subject"] = " ".join(properties.text("Subject").splitlines())
    message["Date"] = format_datetime(context.now())
    message["Message-ID"] = make_msgid(domain=socket.gethostname())
    if priority := _PRIORITIES.get(properties.choice("Priority", MailPriority.NORMAL)):
        message["X-Priority"], message["Importance"] = priority
    message.set_content(_body(context), cte="quoted-printable")
    for saved in _attachments(context):
        path = context.paths.local(saved)
        type, compression = mimetypes.guess_type(path.name)
        main, _, sub = (type if type and not compression else "application/octet-stream").partition("/")
        message.add_attachment(read_bytes(path), maintype=main, subtype=sub, filename=path.name)
    return message


def _addresses(line: str, header: str) -> list[str]:
    found = []
    for part in re.findall(r'(?:"[^"]*"|[^;,])+', line):
        if part.strip():
            parsed = getaddresses([part.strip()]) if part.strip().isprintable() else []
            if len(parsed) != 1 or not re.fullmatch(r"[!-~]+@[A-Za-z0-9.\[\]_-]+", parsed[0][1]):
                raise SsisError(f"{part.strip()!r} in the {header} line is no mail address.", FAILED)
            found.append(formataddr(parsed[0]))
    return found


def _body(context: TaskContext) -> str:
    source = context.properties.choice("MessageSourceType", MessageSourceType.DIRECT_INPUT)
    text = context.properties.text("MessageSource")
    if source is MessageSourceType.FILE_CONNECTION:
        return read_text(context.connection(text).path())
    return str(context.variables.find(text).get()) if source is MessageSourceType.VARIABLE else text
