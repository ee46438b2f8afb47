import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from ratings.writing.catalogue import store_items
from tests.recsite.histories.exports import (
    CATALOGUE,
    GOODREADS,
    LETTERBOXD,
    zipped,
)


@pytest.fixture
def send(django_capture_on_commit_callbacks):
    def post(client, page, content, name="export.csv", **fields):
        file = SimpleUploadedFile(name, content if isinstance(content, bytes) else content.encode())
        with django_capture_on_commit_callbacks(execute=True):
            response = client.post(page, {"file": file, **fields})
        return client.get(response.url) if response.status_code == 302 else response

    return post


@pytest.fixture
def bring(send, client, owner):
    client.force_login(owner)
    return lambda *args: send(client, "/me/import/", *args)


@pytest.fixture
def letterboxd_page(bring):
    store_items(CATALOGUE)
    return bring(zipped("letterboxd-me/ratings.csv", LETTERBOXD), "export.zip")


@pytest.fixture
def goodreads(bring):
    store_items(CATALOGUE)
    bring(GOODREADS)
