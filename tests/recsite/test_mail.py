"""Password e-mails, through a real SMTP server that demands TLS and a login."""

import socket
import ssl
from types import SimpleNamespace

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from django.utils import timezone

from recsite.models import Mail
from recsite.operations import environment
from recsite.tasks import tend_mail
from tests.servers import make_certificate
from tests.sites import free_port

pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data")


class Inbox:
    def __init__(self):
        self.messages, self.reply = [], "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.reply.startswith("250"):
            self.messages.append(envelope)
        return self.reply


@pytest.fixture
def smtp(tmp_path, monkeypatch, settings):
    certificate, key = make_certificate(tmp_path)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate, key)
    server = Controller(
        Inbox(),
        hostname="127.0.0.1",
        port=free_port(),
        tls_context=context,
        require_starttls=True,
        auth_required=True,
        authenticator=lambda *args: AuthResult(
            success=args[-1] == (b"club", b"p@ss"), handled=False
        ),
    )

    def configure(password="p%40ss", port=server.port):
        monkeypatch.setenv("EMAIL_URL", f"smtp+tls://club:{password}@localhost:{port}")
        settings.MAILERS = {"default": environment.read_mailer()}

    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    configure()
    server.start()
    yield SimpleNamespace(inbox=server.handler, configure=configure)
    server.stop()


@pytest.fixture
def ask(client, owner, django_capture_on_commit_callbacks):
    def post(address=owner.email):
        with django_capture_on_commit_callbacks(execute=True):
            return client.post("/accounts/reset/", {"email": address}, follow=True)

    return post


def let_time_pass():
    Mail.objects.update(deadline=timezone.now())
    tend_mail()


def test_the_link_is_delivered_once(smtp, ask, owner):
    ask()
    let_time_pass()
    (message,) = smtp.inbox.messages
    assert message.rcpt_tos == [owner.email] and b"/accounts/reset/" in message.content


def test_an_unknown_address_gets_the_same_page_and_no_mail(smtp, ask):
    assert "Check your e-mail" in ask("nobody@example.com").text and not smtp.inbox.messages


def test_a_refused_mail_is_tried_again(smtp, ask, admin_client):
    smtp.inbox.reply = "451 Come back later"
    ask()
    smtp.inbox.reply = "250 OK"
    let_time_pass()
    assert len(smtp.inbox.messages) == 1
    assert "could not be sent" not in admin_client.get("/admin/").text


def test_staff_see_why_it_failed_and_can_send_it_again(
    smtp, ask, admin_client, django_capture_on_commit_callbacks
):
    smtp.configure(password="wrong")
    ask()
    for _ in range(3):
        let_time_pass()
    assert "SMTPAuthenticationError" in admin_client.get("/admin/").text
    smtp.configure()
    action = {"action": "send_again", "_selected_action": Mail.objects.get(status="failed").pk}
    with django_capture_on_commit_callbacks(execute=True):
        admin_client.post("/admin/recsite/mail/", action)
    assert len(smtp.inbox.messages) == 1


def test_a_server_that_hangs_counts_as_a_failure(smtp, ask, monkeypatch):
    monkeypatch.setattr(environment, "MAIL_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        smtp.configure(port=silent.getsockname()[1])
        ask()
    assert "timed out" in Mail.objects.get(status="waiting").error
