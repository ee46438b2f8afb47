import io
import re
import zipfile

import pytest
from django.test import Client

from ratings.models import Category, Rater, Rating
from ratings.writing.catalogue import store_items
from ratings.writing.events import EventRow
from ratings.writing.opinions import store_ratings
from recsite.models import SiteOptions
from tests.club import key
from tests.library import BOOKS

pytestmark = pytest.mark.django_db

# Each page's budget of queries. It must not grow with what the page shows.
PUBLIC = {"/": 26, "/browse/?sort=best&q=o": 16, "/browse/?sort=title": 12, "/items/{item}/": 19}
PERSONAL = {
    "/welcome/": 5,
    "/welcome/rate/": 13,
    "/me/": 12,
    "/me/not-interested/": 10,
    "/me/data/": 14,
    "/me/saved/": 11,
    "/groups/": 5,
    "/items/add/": 5,
    "/me/import/": 6,
    "/accounts/": 3,
    "/accounts/password/": 3,
    "/accounts/delete/": 3,
}


def titles(cards):
    return [card.item.title for card in cards]


@pytest.mark.parametrize("who", ["owner", "other", "visitor"])
@pytest.mark.parametrize("page", PUBLIC | PERSONAL)
def test_every_page_answers_within_its_budget(
    fan, other, client, page, who, django_assert_max_num_queries
):
    if who != "owner":
        client.force_login(other) if who == "other" else client.logout()
    address = page.format(item=key("horror2"))
    client.get(address)
    with django_assert_max_num_queries((PUBLIC | PERSONAL)[page]):
        response = client.get(address)

    assert response.status_code == (302 if who == "visitor" and page in PERSONAL else 200)
    if who != "owner" and not response.streaming:
        assert 'aria-pressed="true"' not in response.text and "Because you" not in response.text


@pytest.mark.parametrize("page", [page for page in PUBLIC | PERSONAL if "{" not in page])
def test_every_page_answers_on_an_empty_site(client, owner, page):
    client.force_login(owner)
    assert client.get(page, follow=True).status_code == 200


@pytest.mark.parametrize("page", PUBLIC)
def test_a_private_site_shows_a_visitor_nothing(rated, client, page):
    SiteOptions(private=True).save()
    assert "sign-in" in client.get(page.format(item=key("horror0"))).url


@pytest.fixture
def home(fan, client):
    """The fan's home page, after a horror film has been added."""
    store_items([{"external_id": "new", "title": "Brand new", "categories": ["horror"]}])
    return client.get("/")


def test_home_leads_with_the_strongest_taste(home):
    assert titles(home.context["picks"])[0].startswith("Horror")


def test_home_has_a_shelf_for_each_strong_category(home):
    assert "comedy for you" in home.text and "western for you" not in home.text


def test_home_shows_a_new_item_once(home):
    assert home.text.count("<h3>Brand new") == 1


def test_home_leaves_out_a_dismissed_item(home):
    assert "<h3>Horror 11" not in home.text


@pytest.mark.parametrize("page", ["/", "/me/", "/items/{item}/", "/welcome/rate/", "/browse/"])
def test_a_cache_cannot_take_a_fragment_for_its_page(fan, client, page):
    for headers in ({}, {"HX-Request": "true"}):
        response = client.get(page.format(item=key("horror2")), headers=headers)
        assert "HX-Request" in response["Vary"]


def test_a_new_item_is_shelved_whatever_its_category(fan, client):
    store_items([{"external_id": "bare"}, {"external_id": "odd", "categories": ["poetry"]}])
    for viewer in (client, Client()):
        assert {str(card.item) for card in viewer.get("/").context["new"]} == {"bare", "odd"}


def test_a_hidden_item_has_no_page_even_for_someone_who_rated_it(fan, client):
    store_items([{"external_id": "horror0", "hidden": True}])
    assert client.get(f"/items/{key('horror0')}/").status_code == 404


@pytest.fixture(params=["title", "popular", "best"])
def search(request, fan, client):
    """Search in each sort order, as someone who has rated the horror film Amélie."""
    store_items([{"external_id": "horror0", "title": "Amélie’s Ünd", "creator": "Jeunet"}])
    return lambda **query: client.get("/browse/", query | {"sort": request.param}).context["cards"]


def test_search_finds_a_rated_item_however_it_is_typed(search):
    assert titles(search(q="AMELIES jeun")) == ["Amélie’s Ünd"]


def test_search_keeps_to_the_chosen_category(search):
    assert not search(q="amelie", category=Category.objects.get(name="comedy").pk)


@pytest.fixture
def result_pages(trained, client):
    """The titles on both pages of a search for "or"."""
    store_items(
        [{"external_id": "a", "title": "Or"}, {"external_id": "b", "title": "This or that"}]
    )
    store_items({"external_id": f"c{n}", "title": f"Story {n}"} for n in range(20))
    return [titles(client.get(f"/browse/?q=or&page={n}").context["cards"]) for n in (1, 2)]


def test_search_puts_whole_titles_first(result_pages):
    first, _ = result_pages
    assert first[:2] == ["Or", "This or that"]


def test_search_pages_hold_every_match_once(result_pages):
    first, second = result_pages
    assert len(set(first + second)) == len(first + second) == 34


def test_an_item_page_says_why_not(fan, client):
    context = client.get(f"/items/{key('western3')}/").context
    assert [reason.item.title for reason in context["reasons_against"]] == ["Western 0"]


def test_an_item_page_counts_its_ratings(fan, client):
    context = client.get(f"/items/{key('western3')}/").context
    assert context["tally"].total == Rating.objects.filter(item=key("western3")).count()


@pytest.fixture
def nasty(fan):
    """A title that looks like a formula and like markup, given to two items and a category."""
    title = '=1+1<script>"'
    store_items(
        [{"external_id": f"horror{n}", "title": title, "categories": [title]} for n in (0, 2)]
    )
    return title


def test_titles_stay_text_on_pages(nasty, client):
    for page in ("/", "/me/", "/browse/", f"/items/{key('horror2')}/"):
        text = client.get(page).text
        assert nasty not in text and "=1+1&lt;script&gt;&quot;" in text


def test_titles_stay_text_in_downloads(nasty, client):
    archive = zipfile.ZipFile(io.BytesIO(b"".join(client.get("/me/data/"))))
    assert '"horror0","\'=1+1<script>""",5.0' in archive.read("ratings.csv").decode()


@pytest.mark.parametrize("value", [2, None])
@pytest.mark.parametrize(("others", "is_shown"), [(1, False), (4, False), (5, True)])
def test_a_summary_takes_five_other_people(owner, client, others, is_shown, value):
    store_ratings([(f"u{n}", "a", value, None) for n in range(others)])
    visitors = client.get(f"/items/{key('a')}/").text
    store_ratings([(Rater.objects.of(owner).external_id, "a", value and 5, None)])
    client.force_login(owner)
    for text in (visitors, client.get(f"/items/{key('a')}/").text):
        summary = re.search(r"\d+ ratings?, averaging \d|Chosen by \d+", text)
        expected = "5 ratings, averaging 2" if value else "Chosen by 5"
        assert (summary and summary[0]) == (expected if is_shown else None)


@pytest.mark.parametrize("page", [*PUBLIC, *PERSONAL, "/api/v1/ratings/"])
def test_a_browser_may_not_keep_a_members_page(fan, client, page):
    assert "no-store" in client.get(page.format(item=key("horror2")))["Cache-Control"]


def test_the_download_has_the_persons_events(fan, client):
    store_ratings([EventRow(fan.external_id, "horror3", "purchase", 1e9, "=1", 2, 3.5)])
    archive = zipfile.ZipFile(io.BytesIO(b"".join(client.get("/me/data/"))))
    row = """"horror3","Horror 3","purchase","2001-09-09T01:46:40Z","'=1",2.0,3.5"""
    assert row in archive.read("events.csv").decode()


@pytest.mark.parametrize(
    ("type_", "words"),
    [("view", "you looked at <em>"), ("save", "you saved <em>"), ("purchase", "you chose <em>")],
)
def test_a_reason_says_what_the_person_did(owner, client, trained, type_, words):
    store_ratings([EventRow(Rater.objects.of(owner).external_id, "horror3", type_, 1.7e9)])
    client.force_login(owner)
    assert f"{words}Horror 3" in client.get("/").text


@pytest.fixture
def reader(owner, client):
    store_items(BOOKS)
    store_ratings([(Rater.objects.of(owner).external_id, "tide1", 5, None)])
    client.force_login(owner)


@pytest.mark.parametrize(
    ("page", "name"),
    [("/browse/?sort=best", "cards"), ("/items/{item}/", "similar")],
)
def test_a_page_offers_the_next_volume_and_at_most_three_by_one_creator(reader, client, page, name):
    cards = client.get(page.format(item=key("tide1"))).context[name]
    offered = [card.item.external_id for card in cards]
    assert [item for item in offered if item.startswith("tide")] == ["tide2"]
    assert sum(item.startswith(("tide", "marsh")) for item in offered[:10]) == 3


def test_the_home_page_has_the_next_volume_on_its_shelf_and_no_later_one(reader, client):
    context = client.get("/").context
    sequels, picks = ([card.item.external_id for card in context[n]] for n in ("sequels", "picks"))
    assert sequels == ["tide2"] and not any(item.startswith("tide") for item in picks)


def test_a_search_still_finds_later_volumes(reader, client):
    assert "Last Lantern" in client.get("/browse/?q=lantern&sort=best").text


@pytest.mark.parametrize("lead", ["In the same series as", "By the same creator as"])
def test_a_reason_says_what_ties_two_items(reader, client, lead):
    assert f"{lead} <em>Salt Road" in client.get("/").text
