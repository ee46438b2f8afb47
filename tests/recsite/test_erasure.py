"""What a member can take with them, and what is left once they have gone."""

import csv
import io
import time
import zipfile

import pytest
from django.apps import apps
from django.contrib.admin.models import LogEntry
from django.core.files import File

from ratings.importing import uploads
from ratings.models import Item, Rater, Upload
from ratings.writing.catalogue import store_items
from ratings.writing.events import EventRow
from ratings.writing.opinions import store_ratings
from recsite.models import ApiKey
from recsite.tasks import tidy_up
from tests.club import PASSWORD
from tests.records import stored_events

pytestmark = pytest.mark.django_db
HEADER = "Book Id,Title,Author,ISBN13,My Rating,My Review,Private Notes\n"
DUNE = '1,Dune,Frank Herbert,9780441013593,5,"A secret\nreview",a secret note\n'
EMMA = "2,Emma,Jane Austen,,4,,another secret\n"


def bring(account, rows, add_items=True):
    file = File(io.BytesIO((HEADER + rows).encode()), "export.csv")
    upload = uploads.receive(file, Upload.Kind.HISTORY, account, {"add_items": add_items})
    assert b"secret" not in b"".join(upload.chunks.values_list("data", flat=True))
    uploads.perform(upload.pk)
    upload.refresh_from_db()
    return upload


def dump_database():
    return str([list(model._default_manager.values()) for model in apps.get_models()])


@pytest.fixture(params=["themselves", "staff", "staff in bulk"])
def delete(request, client, admin_client):
    def delete_account(account):
        if request.param == "themselves":
            client.force_login(account)
            client.post("/accounts/delete/", {"password": PASSWORD})
        elif request.param == "staff":
            admin_client.post(f"/admin/auth/user/{account.pk}/delete/", {"post": "yes"})
        else:
            action = {"action": "delete_selected", "_selected_action": account.pk, "confirmed": 1}
            admin_client.post("/admin/auth/user/", action)

    return delete_account


def test_items_that_only_their_uploads_added_go_with_the_last_to_leave(delete, owner, other):
    store_items([{"external_id": "upload-guide", "title": "Guide"}])
    bring(owner, DUNE + EMMA)
    bring(other, EMMA)
    delete(owner)
    assert {item.title for item in Item.objects.all()} == {"Guide", "Emma"}
    delete(other)
    assert Item.objects.get().title == "Guide"


def test_an_item_whose_rating_they_had_removed_goes_too(delete, owner):
    bring(owner, DUNE)
    Rater.objects.of(owner).ratings.all().delete()
    delete(owner)
    assert not Item.objects.exists()


def test_an_item_that_staff_have_described_stays(delete, owner):
    bring(owner, DUNE)
    store_items([{"external_id": Item.objects.get().external_id, "categories": ["Classics"]}])
    delete(owner)
    assert Item.objects.get().title == "Dune"


def test_their_name_is_nowhere_afterwards(delete, django_user_model, admin_client, client):
    zelda = django_user_model.objects.create_user("zelda", "zelda@example.com", PASSWORD)
    store_ratings([("zelda's card", "a", 5, None)])
    rater = Rater.objects.get()
    rating = rater.ratings.get().pk
    link = {"external_id": rater.external_id, "username": "zelda"}
    admin_client.post(f"/admin/ratings/rater/{rater.pk}/change/", link)
    admin_client.post(f"/admin/ratings/rating/{rating}/change/", {"value": 4})
    reset = {"password1": PASSWORD, "password2": PASSWORD}
    admin_client.post(f"/admin/auth/user/{zelda.pk}/password/", reset)
    for name in ("zelda", "Zelda", "zelda@example.com"):
        client.post("/accounts/sign-in/", {"username": name, "password": "mistyped"})
    assert LogEntry.objects.filter(object_repr__contains="zelda").count() == 3
    zelda.refresh_from_db()
    delete(zelda)
    assert "zelda" not in dump_database().lower()


def test_deleting_a_user_through_the_api_takes_their_uploads(client, owner):
    bring(owner, DUNE)
    key = {"Authorization": f"Bearer {ApiKey(name='shop').issue()}"}
    client.delete(f"/api/v1/users/{Rater.objects.of(owner)}/", headers=key)
    assert "Dune" not in dump_database() and not Upload.objects.exists()


def test_names_that_an_older_backup_brings_back_are_tidied_away(admin_user, owner, settings):
    settings.REDIS_URL = "redis://unused"
    LogEntry.objects.log_actions(admin_user.pk, [owner, admin_user], 2)
    owner.delete()
    tidy_up()
    assert {entry.object_repr for entry in LogEntry.objects.all()} == {"(deleted)", "admin"}


def test_what_a_member_wrote_about_a_book_is_never_stored(owner):
    upload = bring(owner, DUNE + EMMA + "3,Heat, a secret,Someone,,4,,secret\n", add_items=False)
    assert list(upload.rows.values_list("line", "title")) == [(2, "Dune"), (4, "Emma")]
    assert upload.rejected == 1 and "secret" not in dump_database()


@pytest.fixture
def read_download(client, owner):
    """Read a table from the data download of a member who has made two uploads."""
    bring(owner, DUNE)
    bring(owner, DUNE + EMMA, add_items=False)
    client.force_login(owner)
    archive = zipfile.ZipFile(io.BytesIO(b"".join(client.get("/me/data/"))))
    return lambda name: list(csv.DictReader(io.StringIO(archive.read(name).decode("utf-8-sig"))))


def test_the_download_identifies_each_book(read_download):
    (book,) = read_download("ratings.csv")
    assert (book["creator"], book["isbn"]) == ("Frank Herbert", "9780441013593")


def test_the_download_lists_the_uploads(read_download):
    rows = read_download("uploads.csv")
    assert [(row["file"], row["status"]) for row in rows] == [("export.csv", "done")] * 2


def test_the_download_holds_the_rows_that_were_not_imported(read_download):
    (unmatched,) = read_download("not-imported.csv")
    assert [unmatched[n] for n in ("title", "creator", "rating")] == ["Emma", "Jane Austen", "4.0"]


def test_views_are_kept_for_the_stated_days(settings):
    settings.REDIS_URL, settings.RECSITE_VIEW_DAYS = "redis://unused", 7
    store_ratings(EventRow("u", f"{n} days", "view", time.time() - n * 86_400) for n in (6, 8))
    tidy_up()
    assert [row.item for row in stored_events()] == ["6 days"]
