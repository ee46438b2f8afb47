import uuid

import pytest

from recsite.api import counters


@pytest.fixture(autouse=True)
def stop_the_clock(monkeypatch):
    monkeypatch.setattr(counters.time, "time", lambda: 1.8e9)


@pytest.mark.parametrize("folder", ["", "missing"], ids=["shared", "unusable"])
def test_requests_are_counted_whether_or_not_the_folder_works(settings, tmp_path, folder):
    settings.SERVER_DIR, who = str(tmp_path / folder), uuid.uuid4().hex
    assert [counters.count_request(who) for _ in range(3)] == [1, 2, 3]


def test_a_new_minute_starts_a_new_count(monkeypatch):
    counters.count_request(who := uuid.uuid4().hex)
    monkeypatch.setattr(counters.time, "time", lambda: 1.8e9 + 60)
    assert counters.count_request(who) == 1
