import gzip
import io
import zipfile
from datetime import UTC, datetime, timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from ratings.errors import InputError
from ratings.importing import uploads
from ratings.importing.histories.matching import Matcher
from ratings.importing.histories.services import Entry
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


def test_imdb_matches_by_alias_then_title_and_never_by_the_sites_own_id(bring, owner):
    store_items(CATALOGUE)
    assert "export from IMDb" in bring(IMDB).text
    assert values(owner) == {"seven": 5, "matrix": 1}
    assert causes() == [
        f"{x} is not in the catalogue" for x in ("Something else (1894)", "Seven (1995)")
    ]


def test_letterboxd_lists_what_it_will_not_guess(bring, owner, client):
    store_items(CATALOGUE)
    page = bring(zipped("letterboxd-me/ratings.csv", LETTERBOXD), "export.zip")
    assert values(owner) == {"postino": 1, "seven": 5}
    assert causes()[:3] == [
        "Dune (2021) is not in the catalogue",
        "Emma (1996) could be Emma (1996, id emma1) or Emma (1996, id emma2)",
        "Heat (1995) may be Heat (id heat), but that is not certain",
    ]
    assert "4 not imported" in page.text
    assert "\"'=Nope (2022)" in client.get(f"{page.request['PATH_INFO']}?rejected").text


def test_goodreads_matches_editions_and_leaves_out_the_unread(bring, owner):
    store_items(CATALOGUE)
    bring(GOODREADS)
    assert values(owner) == {"towers": 4, "isbn": None}
    assert Rating.objects.get(value=4).rated_at.isoformat() == "2019-03-04T00:00:00+00:00"
    assert causes() == ["The Two Towers (1990) is not in the catalogue"]


@pytest.mark.parametrize(
    ("known", "title", "year", "creator", "alias", "expected"),
    [
        (
            ("Emma (Penguin Classics)", 1815, "Austen", []),
            "Persuasion (Penguin Classics)",
            1817,
            "Austen",
            "goodreads:1",
            None,
        ),
        (
            ("Saga (Saga, #1)", 2012, "Vaughan", []),
            "Saga (Saga, #2)",
            2013,
            "Vaughan",
            "goodreads:1",
            None,
        ),
        (
            ("Love Story (1970)", None, "", ["imdb:tt1"]),
            "Love Story",
            1970,
            "Segal",
            "goodreads:1",
            None,
        ),
        (("Emma", 1996, "", ["goodreads:1"]), "Emma", 1996, "", "letterboxd:a", None),
        (("Home", 2020, "", ["letterboxd:b"]), "Home", 2020, "", "letterboxd:a", "doubt"),
        (("300 (2007)", None, "", []), "300", 2006, "", "letterboxd:a", "doubt"),
        (
            ("The Idiot", 1869, "Dostoevsky", []),
            "The Idiot",
            1869,
            "Dostoyevsky",
            "goodreads:1",
            "doubt",
        ),
        (
            ("Galápagos", 1999, "Kurt Vonnegut", []),
            "Galapagos (Delta)",
            1985,
            "Kurt Vonnegut Jr.",
            "goodreads:1",
            "x",
        ),
    ],
)
def test_near_misses_are_never_guessed(known, title, year, creator, alias, expected):
    matcher = Matcher()
    matcher.add("x", *known)
    entry = Entry(title, year, creator, [alias], "goodreads" in alias, 3, None)
    if expected == "doubt":
        with pytest.raises(InputError, match="may be"):
            matcher.find(entry)
    else:
        assert matcher.find(entry) == expected


def test_today_east_of_greenwich_is_not_the_future(bring, owner):
    store_items(CATALOGUE)
    today = (datetime.now(UTC) + timedelta(hours=13)).date().isoformat()
    bring(IMDB.replace("2020-01-02", today))
    assert len(values(owner)) == 2


def test_a_book_club_starts_from_an_empty_site(bring, client, owner, other):
    assert "Nothing was stored" in bring(GOODREADS).text and not Item.objects.exists()
    SiteOptions(uploads_add_items=True).save()
    bring(GOODREADS)
    client.force_login(other)
    bring(GOODREADS.replace("\n1,", "\n99,").replace(", #2", ", #2; Middle Earth, #3"))
    assert Item.objects.count() == 3 and values(owner) == values(other)


def test_an_upload_is_its_owners_alone_and_goes_with_them(
    bring, client, admin_client, owner, other
):
    bring(IMDB)
    pk = Upload.objects.get().pk
    client.force_login(other)
    assert client.get(f"/me/import/{pk}/?rejected").status_code == 404
    assert admin_client.get(f"/admin/ratings/upload/{pk}/change/").status_code == 404
    owner.delete()
    assert not Upload.objects.exists()


def test_other_files_and_large_ones_are_refused(bring, monkeypatch):
    assert "not an export of ratings" in bring("user,item\n1,2\n").text
    assert "no ratings.csv" in bring(zipped("diary.csv", ""), "x.zip").text
    assert bring(b"x" * (21 << 20)).status_code == 413
    monkeypatch.setattr(uploads, "MAX_HISTORY_BYTES", 1 << 18)
    bomb = LETTERBOXD + ",,,,\n" * (1 << 19)
    assert "unpacks to over 1 MB" in bring(zipped("ratings.csv", bomb), "x.zip").text
    assert "unpacks to over 1 MB" in bring(gzip.compress(bomb.encode()), "x.csv.gz").text


def test_staff_import_a_file_and_download_its_rejected_rows(send, admin_client):
    page, content = "/admin/ratings/upload/add/", "Kunde;item;rating\nu;a;7,5\nu;b;11\n"
    options = {"kind": "ratings", "scale": "0:10", "columns": "user=Kunde"}

    refused = send(admin_client, page, content, **options)
    assert "Nothing was stored" in refused.text and not Rating.objects.exists()
    assert (
        '3,"the rating 11 is outside'
        in admin_client.get(f"{refused.request['PATH_INFO']}?rejected").text
    )

    assert "dry run" in send(admin_client, page, content, **options, skip_invalid=1, dry_run=1).text
    assert not Rating.objects.exists()
    assert "1 created" in send(admin_client, page, content, **options, skip_invalid=1).text
    assert Rating.objects.get().value == 7.5 and not UploadChunk.objects.exists()


def test_a_zip_that_is_damaged_anywhere_is_explained_or_read(bring, monkeypatch):
    monkeypatch.setattr("recsite.accounts.throttling.WINDOW", timedelta(0))
    whole = zipped("ratings.csv", LETTERBOXD)
    damaged = [whole[100:], whole[:-30]]
    damaged += [whole[:n] + b"\xff" + whole[n + 1 :] for n in range(len(whole) - 80, len(whole), 2)]
    assert {bring(content, "export.zip").status_code for content in damaged} == {200}
    assert "complete zip" in bring(whole[:-30], "export.zip").text
