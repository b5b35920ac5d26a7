"""SMTP servers on loopback, which keep what they are sent."""

from contextlib import ExitStack
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller

from tests.support.ports import free_port


class Mailbox:
    def __init__(self):
        self.envelopes = []

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.envelopes.append(envelope)
        return "250 OK"

    def message(self):
        (envelope,) = self.envelopes
        return message_from_bytes(envelope.content, policy=policy.default)


@pytest.fixture
def mail_server():
    """Starts a server with the options of aiosmtpd, and gives its mailbox. That has a `mapping` for settings."""

    def start(**options):
        mailbox, port = Mailbox(), free_port()
        controller = Controller(mailbox, "127.0.0.1", port, server_hostname="localhost", ready_timeout=60, **options)
        controller.start()
        running.callback(controller.stop)
        mailbox.mapping = f"Server=127.0.0.1,{port}"
        return mailbox

    with ExitStack() as running:
        yield start
