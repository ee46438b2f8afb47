import io

import pytest
from django.core.management import call_command

from placements.recording import recorder
from ratings.writing.catalogue import store_items
from ratings.writing.opinions import store_ratings
from recommender.training.runs import train
from tests import club
from tests.api import Api


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as a failure")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
    return report


@pytest.fixture
def manage(db):
    def run(*args):
        output = io.StringIO()
        call_command(*map(str, args), stdout=output)
        return output.getvalue()

    return run


@pytest.fixture
def owner(django_user_model):
    return django_user_model.objects.create_user("owner", "owner@example.com", club.PASSWORD)


@pytest.fixture
def other(django_user_model):
    return django_user_model.objects.create_user("other", password=club.PASSWORD)


@pytest.fixture
def write(tmp_path):
    def write_file(content, name="file.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content.encode(encoding))
        return path

    return write_file


@pytest.fixture
def rated(db):
    store_items(club.ITEMS)
    store_ratings(club.simulate())


@pytest.fixture
def trained(rated):
    run = train()
    assert run.status == "done", run.error
    return run


@pytest.fixture
def make_api(db):
    return Api


@pytest.fixture
def api(db):
    return Api()


@pytest.fixture(autouse=True)
def forget_served_lists():
    """What one test left waiting must not be stored in the next one's database."""
    recorder._waiting.clear()
