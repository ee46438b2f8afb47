import subprocess
import sys
from pathlib import Path

from tests import club

CHECKS = ["not_a_server_error", "negative_data_rejection"]
CHECKS += [f"{part}_conformance" for part in ("status_code", "content_type", "response_schema")]
# Its own list lacks 414, with which the server refuses an address over 64 KB.
CONFIGURATION = """
[checks.negative_data_rejection]
expected-statuses = [400, 401, 403, 404, 405, 409, 414, 415, 429]
"""


def test_schemathesis_finds_no_server_error_and_no_mismatch(site, tmp_path):
    site.prepare(club.simulate())
    site.manage("train")
    site.up()
    (tmp_path / "schemathesis.toml").write_text(CONFIGURATION)

    command = [
        Path(sys.executable).with_name("schemathesis"),
        "run",
        f"http://127.0.0.1:{site.port}/api/schema/",
    ]
    command += [
        "--header",
        f"Authorization: Bearer {site.key}",
        "--checks",
        ",".join(CHECKS),
        "--seed",
        "1",
    ]
    command += [
        "--max-examples",
        "10",
        "--phases",
        "coverage,fuzzing",
        "--suppress-health-check",
        "all",
    ]
    done = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, env={"NO_PROXY": "*"}
    )
    assert done.returncode == 0, done.stdout[-8000:]
