"""Celery's broker and the rate limits, on a real Redis with a certificate of its own."""

import urllib.error
from contextlib import closing

import pytest

from tests import club
from tests.servers import Redis, make_certificate

PROMPT = "from recommender.tasks import perform_step; perform_step.delay(0)"


@pytest.fixture(scope="module")
def secure(tmp_path_factory):
    certificate, key = make_certificate(tmp_path_factory.mktemp("tls"))
    with closing(Redis(tls=(certificate, key))) as server:
        yield server.port, certificate


@pytest.mark.parametrize(
    ("host", "options", "is_trusted"),
    [
        ("localhost", "", False),
        ("127.0.0.1", "?ssl_ca_certs={}", False),
        ("localhost", "?ssl_ca_certs={}", True),
        ("localhost", "?ssl_cert_reqs=CERT_REQUIRED&ssl_ca_certs={}", True),
        ("127.0.0.1", "?ssl_cert_reqs=CERT_NONE", True),
    ],
)
def test_both_clients_verify_the_certificate_and_limits_always_hold(
    site, secure, host, options, is_trusted
):
    port, certificate = secure
    site.env["REDIS_URL"] = f"rediss://{host}:{port}/0{options.format(certificate)}"
    site.prepare(club.simulate(members=3))
    prompting = site.manage("shell", "-c", PROMPT, check=False)
    assert ("certificate verify failed" not in prompting.stderr) == is_trusted
    assert (prompting.returncode == 0) == is_trusted
    site.sql("UPDATE recsite_apikey SET rate_limit = 2")
    site.run("web")
    with pytest.raises(urllib.error.HTTPError, match="429"):
        for _ in range(5):
            site.api("popular/")
    assert ("certificate verify failed" not in site.log.read_text()) == is_trusted
