import gzip
import io
import zipfile
from datetime import UTC, datetime, timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from ratings.importing import uploads
from ratings.models import Item, Rater, Rating, Upload, UploadChunk
from ratings.writing.catalogue import store_items
from recsite.models import SiteOptions

pytestmark = pytest.mark.django_db

CATALOGUE = [
    {"external_id": "matrix", "title": "Matrix, The (1999)"},
    {"external_id": "postino", "title": "Postman, The (Postino, Il) (1994)"},
    {"external_id": "seven", "title": "Seven (a.k.a. Se7en) (1995)", "aliases": ["imdb:tt0114369"]},
    {"external_id": "tt0000001", "title": "Its id only looks like IMDb's"},
    {"external_id": "dune84", "title": "Dune", "year": 1984},
    {"external_id": "emma1", "title": "Emma", "year": 1996},
    {"external_id": "emma2", "title": "Emma", "year": 1996},
    {"external_id": "heat", "title": "Heat"},
    {"external_id": "towers", "title": "The Two Towers", "creator": "Tolkien, John", "year": 2003},
    {"external_id": "isbn", "title": "Another name", "aliases": ["isbn:978-0-306-40615-7"]},
]
IMDB = """Const,Your Rating,Date Rated,Title,Original Title,URL,Year,Directors
tt0114369,10,2020-01-02,Sieben,Se7en,,1995,David Fincher
tt0133093,1,2020-01-02,The Matrix,,,1999,"Lana Wachowski,Lilly Wachowski"
tt0000001,7,2020-01-02,Something else,,,1894,
tt9999999,7,2020-01-02,Seven,,,1995,
"""
LETTERBOXD = """Date,Name,Year,Letterboxd URI,Rating
2020-01-02,Il Postino,1994,https://boxd.it/a,0.5
2020-01-02,Se7en,1995,https://boxd.it/b,5
2020-01-02,Dune,2021,https://boxd.it/c,4
2020-01-02,Emma,1996,https://boxd.it/d,4
2020-01-02,Heat,1995,https://boxd.it/e,4
2020-01-02,=Nope,2022,https://boxd.it/f,4
"""
GOODREADS = """Book Id,Title,Author,ISBN,ISBN13,My Rating,Original Publication Year,Date Read,Date Added,Exclusive Shelf
1,"The Two Towers (The Lord of the Rings, #2)",J.R.R. Tolkien,"=""\"\"","=""\"\"",4,1954,2019/03/04,2020/01/02,read
2,Some Edition,Someone,="0306406152",="",0,,,2020/01/02,read
3,Heat,Someone,,,0,,,2020/01/02,to-read
4,The Two Towers,Another Author,,,5,1990,,2020/01/02,read
"""  # noqa: E501


def zipped(name, text):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, text)
    return file.getvalue()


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


def values(account):
    return dict(Rater.objects.of(account).ratings.values_list("item__external_id", "value"))


def causes():
    return [cause for _, _, cause, _ in Upload.objects.first().rejections]


def test_a_person_is_not_advised_to_use_options_that_only_staff_have(bring):
    store_items(CATALOGUE)
    bring(LETTERBOXD.replace("2020-01-02,Se7en", "01/02/2020,Se7en"))
    assert causes()[0] == "the date '01/02/2020' could be day or month first"


def test_imdb_matches_by_alias_then_title(bring, owner):
    store_items(CATALOGUE)
    assert "export from IMDb" in bring(IMDB).text
    assert values(owner) == {"seven": 5, "matrix": 1}


def test_imdb_never_matches_the_sites_own_id_or_a_namesake(bring):
    store_items(CATALOGUE)
    bring(IMDB)
    assert causes() == [
        f"{x} is not in the catalogue" for x in ("Something else (1894)", "Seven (1995)")
    ]


@pytest.fixture
def letterboxd_page(bring):
    store_items(CATALOGUE)
    return bring(zipped("letterboxd-me/ratings.csv", LETTERBOXD), "export.zip")


def test_letterboxd_matches_alternative_titles(letterboxd_page, owner):
    assert values(owner) == {"postino": 1, "seven": 5}


def test_letterboxd_lists_what_it_will_not_guess(letterboxd_page):
    assert causes()[:3] == [
        "Dune (2021) is not in the catalogue",
        "Emma (1996) could be Emma (1996, id emma1) or Emma (1996, id emma2)",
        "Heat (1995) may be Heat (id heat), but that is not certain",
    ]
    assert "4 not imported" in letterboxd_page.text


def test_a_formula_stays_text_in_the_download_of_rejected_rows(letterboxd_page, client):
    assert "\"'=Nope (2022)" in client.get(f"{letterboxd_page.request['PATH_INFO']}?rejected").text


@pytest.fixture
def goodreads(bring):
    store_items(CATALOGUE)
    bring(GOODREADS)


def test_goodreads_matches_other_editions_of_the_books_read(goodreads, owner):
    assert values(owner) == {"towers": 4, "isbn": None}


def test_a_goodreads_rating_is_dated_when_the_book_was_read(goodreads):
    assert Rating.objects.get(value=4).rated_at.isoformat() == "2019-03-04T00:00:00+00:00"


def test_goodreads_does_not_report_an_unread_book_as_unmatched(goodreads):
    assert causes() == ["The Two Towers (1990) is not in the catalogue"]


def test_today_east_of_greenwich_is_not_the_future(bring, owner):
    store_items(CATALOGUE)
    today = (datetime.now(UTC) + timedelta(hours=13)).date().isoformat()
    bring(IMDB.replace("2020-01-02", today))
    assert len(values(owner)) == 2


def test_an_upload_adds_no_items_by_default(bring):
    assert "Nothing was stored" in bring(GOODREADS).text and not Item.objects.exists()


def test_a_book_club_starts_from_an_empty_site(bring, client, owner, other):
    SiteOptions(uploads_add_items=True).save()
    bring(GOODREADS)
    client.force_login(other)
    bring(GOODREADS.replace("\n1,", "\n99,").replace(", #2", ", #2; Middle Earth, #3"))
    assert Item.objects.count() == 3 and values(owner) == values(other)


@pytest.fixture
def upload(bring):
    bring(IMDB)
    return Upload.objects.get()


def test_another_member_cannot_see_an_upload(upload, client, other):
    client.force_login(other)
    assert client.get(f"/me/import/{upload.pk}/?rejected").status_code == 404


def test_staff_cannot_see_a_members_upload(upload, admin_client):
    assert admin_client.get(f"/admin/ratings/upload/{upload.pk}/change/").status_code == 404


def test_an_upload_is_deleted_with_its_owner(upload, owner):
    owner.delete()
    assert not Upload.objects.exists()


def test_a_file_from_no_known_service_is_refused(bring):
    assert "not an export of ratings" in bring("user,item\n1,2\n").text


def test_a_zip_without_ratings_is_refused(bring):
    assert "no ratings.csv" in bring(zipped("diary.csv", ""), "x.zip").text


def test_a_large_file_is_refused(bring):
    assert bring(b"x" * (21 << 20)).status_code == 413


def test_an_archive_that_unpacks_too_large_is_refused(bring, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_HISTORY_BYTES", 1 << 18)
    bomb = LETTERBOXD + ",,,,\n" * (1 << 19)
    assert "unpacks to over 1 MB" in bring(zipped("ratings.csv", bomb), "x.zip").text
    assert "unpacks to over 1 MB" in bring(gzip.compress(bomb.encode()), "x.csv.gz").text


@pytest.fixture
def import_as_staff(send, admin_client):
    """Send a file of one good row and one bad row through the admin."""
    page, content = "/admin/ratings/upload/add/", "Kunde;item;rating\nu;a;7,5\nu;b;11\n"
    options = {"kind": "ratings", "scale": "0:10", "columns": "user=Kunde"}
    return lambda **more: send(admin_client, page, content, **options, **more)


def test_a_staff_import_with_a_bad_row_stores_nothing(import_as_staff):
    assert "Nothing was stored" in import_as_staff().text and not Rating.objects.exists()


def test_staff_can_download_the_rejected_rows(import_as_staff, admin_client):
    page = import_as_staff().request["PATH_INFO"]
    assert '3,"the rating 11 is outside' in admin_client.get(f"{page}?rejected").text


def test_a_staff_dry_run_stores_nothing(import_as_staff):
    assert "dry run" in import_as_staff(skip_invalid=1, dry_run=1).text
    assert not Rating.objects.exists()


def test_a_staff_import_can_skip_bad_rows(import_as_staff):
    assert "1 created" in import_as_staff(skip_invalid=1).text
    assert Rating.objects.get().value == 7.5


def test_no_file_is_kept_however_its_import_ends(import_as_staff):
    import_as_staff()
    import_as_staff(skip_invalid=1, dry_run=1)
    import_as_staff(skip_invalid=1)
    assert not UploadChunk.objects.exists()


def test_a_zip_that_is_damaged_anywhere_is_explained_or_read(bring, monkeypatch):
    monkeypatch.setattr("recsite.accounts.throttling.WINDOW", timedelta(0))
    whole = zipped("ratings.csv", LETTERBOXD)
    damaged = [whole[100:], whole[:-30]]
    damaged += [whole[:n] + b"\xff" + whole[n + 1 :] for n in range(len(whole) - 80, len(whole), 2)]
    assert {bring(content, "export.zip").status_code for content in damaged} == {200}
    assert "complete zip" in bring(whole[:-30], "export.zip").text
