"""A member uploads their history from another service."""

import gzip
import io
import zipfile
from datetime import UTC, datetime, timedelta

import pytest

from ratings.importing import uploads
from ratings.models import Event, Item, Rating, Upload
from ratings.writing.catalogue import store_items
from recsite.models import SiteOptions, Suggestion
from tests.recsite.histories.exports import (
    CATALOGUE,
    GOODREADS,
    IMDB,
    LETTERBOXD,
    values,
    zipped,
)

pytestmark = pytest.mark.django_db


def list_open():
    """The latest upload's rows that have no item, with the ids of those that they may mean."""
    ids = dict(Item.objects.values_list("pk", "external_id"))
    rows = Upload.objects.first().rows.filter(item=None)
    return {str(row): [ids[key] for key in row.candidates] for row in rows}


def test_a_person_is_not_advised_to_use_options_that_only_staff_have(bring):
    store_items(CATALOGUE)
    bring(LETTERBOXD.replace("2020-01-02,Se7en", "01/02/2020,Se7en"))
    assert (
        Upload.objects.get().rejections[1][0]
        == "line 3: the date '01/02/2020' could be day or month first"
    )


def test_imdb_matches_by_alias_then_title(bring, owner):
    store_items(CATALOGUE)
    assert "export from IMDb" in bring(IMDB).text
    assert values(owner) == {"seven": 5, "matrix": 1}


def test_imdb_never_matches_the_sites_own_id_or_a_namesake(bring):
    store_items(CATALOGUE)
    bring(IMDB)
    assert list_open() == {"Something else (1894)": [], "Seven (1995)": []}


WATCHLIST = "Date,Name,Year,Letterboxd URI\n2021-01-02,The Matrix,1999,https://boxd.it/m\n"


def saved():
    return list(Event.objects.filter(type="save").values_list("item__external_id", flat=True))


@pytest.mark.parametrize("rated", [0, 2])
@pytest.mark.parametrize("wanted", [0, 1])
def test_letterboxds_watchlist_is_saved_beside_its_ratings(bring, owner, rated, wanted):
    store_items(CATALOGUE)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("ratings.csv", "".join(LETTERBOXD.splitlines(True)[: rated + 1]))
        archive.writestr("watchlist.csv", "".join(WATCHLIST.splitlines(True)[: wanted + 1]))
        archive.writestr("watched.csv", WATCHLIST)
    bring(file.getvalue(), "export.zip")
    assert (len(values(owner)), saved()) == (rated, ["matrix"] * wanted)


@pytest.mark.parametrize(
    ("name", "items"), [("Watchlist (1).csv", ["matrix"]), ("watched.csv", [])]
)
def test_a_lone_watchlist_is_known_by_its_name(bring, name, items):
    store_items(CATALOGUE)
    bring(WATCHLIST, name)
    assert saved() == items


def test_a_saved_row_moves_to_the_item_that_is_chosen(bring, client):
    store_items(CATALOGUE)
    bring(WATCHLIST, "watchlist.csv")
    right = Item.objects.get(external_id="seven").pk
    client.post(f"/me/import/{Upload.objects.get().pk}/2/", {"item": right})
    assert saved() == ["seven"] and not Rating.objects.exists()


def test_letterboxd_matches_alternative_titles(letterboxd_page, owner):
    assert values(owner) == {"postino": 1, "seven": 5}


def test_letterboxd_lists_what_it_will_not_guess(letterboxd_page):
    assert list_open() == {
        "Dune (2021)": [],
        "Emma (1996)": ["emma1", "emma2"],
        "Heat (1995)": ["heat"],
        "=Nope (2022)": [],
    }
    assert "4 to settle" in letterboxd_page.text and "No match found" in letterboxd_page.text


def test_a_formula_stays_text_in_the_download_of_rejected_rows(letterboxd_page, client):
    assert "\"'=Nope" in client.get(f"{letterboxd_page.request['PATH_INFO']}?rejected").text


def test_goodreads_matches_other_editions_of_the_books_read(goodreads, owner):
    assert values(owner) == {"towers": 4, "isbn": None}


def test_a_goodreads_rating_is_dated_when_the_book_was_read(goodreads):
    assert Rating.objects.get(value=4).rated_at.isoformat() == "2019-03-04T00:00:00+00:00"


def test_goodreads_asks_about_a_doubtful_book_to_read_too(goodreads):
    assert list_open() == {"The Two Towers (1990)": [], "Heat": ["heat"]}


def test_today_east_of_greenwich_is_not_the_future(bring, owner):
    store_items(CATALOGUE)
    today = (datetime.now(UTC) + timedelta(hours=13)).date().isoformat()
    bring(IMDB.replace("2020-01-02", today))
    assert len(values(owner)) == 2


def test_an_upload_adds_no_items_by_default(bring):
    assert "4 to settle" in bring(GOODREADS).text and not Item.objects.exists()


def test_rows_that_were_suggested_are_imported_when_staff_approve(bring, client, owner):
    bring(GOODREADS)
    for _ in range(2):
        client.post(f"/me/import/{Upload.objects.get().pk}/", {"suggest": ""})
    for suggestion in Suggestion.objects.all():
        suggestion.approve()
    assert (Suggestion.objects.count(), len(values(owner)), len(saved())) == (4, 3, 1)


def test_a_book_club_starts_from_an_empty_site(bring, client, owner, other):
    SiteOptions(uploads_add_items=True).save()
    bring(GOODREADS)
    client.force_login(other)
    bring(GOODREADS.replace("\n1,", "\n99,").replace(", #2", ", #2; Middle Earth, #3"))
    assert Item.objects.count() == 4 and values(owner) == values(other)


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
    assert "no ratings.csv" in bring(zipped("notes.txt", ""), "x.zip").text


def test_a_large_file_is_refused(bring):
    assert bring(b"x" * (21 << 20)).status_code == 413


def test_an_archive_that_unpacks_too_large_is_refused(bring, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_HISTORY_BYTES", 1 << 18)
    bomb = LETTERBOXD + ",,,,\n" * (1 << 19)
    assert "unpacks to over 1 MB" in bring(zipped("ratings.csv", bomb), "x.zip").text
    assert "unpacks to over 1 MB" in bring(gzip.compress(bomb.encode()), "x.csv.gz").text


def test_a_zip_that_is_damaged_anywhere_is_explained_or_read(bring, monkeypatch):
    monkeypatch.setattr("recsite.accounts.throttling.WINDOW", timedelta(0))
    whole = zipped("ratings.csv", LETTERBOXD)
    damaged = [whole[100:], whole[:-30]]
    damaged += [whole[:n] + b"\xff" + whole[n + 1 :] for n in range(len(whole) - 80, len(whole), 2)]
    assert {bring(content, "export.zip").status_code for content in damaged} == {200}
    assert "complete zip" in bring(whole[:-30], "export.zip").text


STORYGRAPH = """Title,Authors,ISBN/UID,Read Status,Date Added,Last Date Read,Star Rating,Review
The Two Towers,"J.R.R. Tolkien, Alan Lee",,read,2021/05/10,2021/06,4.25,a secret
Some Edition,Someone,9780306406157,did-not-finish,2021/05/10,2021/07/01,0.5,
Heat,Someone,B00ASIN123,currently-reading,2021/05/10,,,
"""


def test_storygraphs_quarter_stars_are_kept(bring, owner):
    store_items(CATALOGUE)
    bring(STORYGRAPH)
    assert values(owner) == {"towers": 4.25, "isbn": 1} and not list_open()


def test_imdbs_older_date_column_dates_the_rating(bring):
    store_items(CATALOGUE)
    bring(IMDB.replace("Date Rated", "Date Added"))
    assert {rating.rated_at.year for rating in Rating.objects.all()} == {2020}


@pytest.mark.parametrize("title_type", ["TV Episode", "tvEpisode", "TV Series"])
def test_an_episode_does_not_rate_the_film_of_its_name(bring, owner, title_type):
    store_items(CATALOGUE)
    bring(f"Const,Your Rating,Title,Title Type,Year\ntt7,10,Dune,{title_type},1984\n")
    assert (values(owner), list_open()) == ({}, {"Dune (1984)": ["dune84"]})


def test_a_diary_and_a_list_of_ratings_add_one_film(bring, client, owner, other):
    SiteOptions(uploads_add_items=True).save()
    header = "Date,Name,Year,Letterboxd URI,Rating"
    bring(f"{header},Watched Date\n2020-01-02,Heat,1995,https://boxd.it/entry,5,2020-01-01\n")
    client.force_login(other)
    bring(f"{header}\n2020-01-02,Heat,1995,https://boxd.it/film,5\n")
    assert Item.objects.count() == 1 and values(owner) == values(other)


def test_a_history_that_is_cut_off_is_refused(bring):
    assert "cut off" in bring(LETTERBOXD[:-3]).text and not Upload.objects.exists()


def test_the_page_shows_which_item_each_row_matched(letterboxd_page, client):
    page = client.get(letterboxd_page.request["PATH_INFO"], {"show": "matched"}).text
    assert "Il Postino (1994)" in page and "Postman, The (Postino, Il)" in page
