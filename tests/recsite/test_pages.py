import io
import re
import zipfile

import pytest
from django.test import Client

from ratings.models import Category, Item, Rater, Rating, Scale
from ratings.writing.catalogue import store_items
from ratings.writing.opinions import rate, store_ratings
from recsite.models import SiteOptions
from tests.club import key

pytestmark = pytest.mark.django_db
HTMX = {"HX-Request": "true"}

# Each page's budget of queries. It must not grow with what the page shows.
PUBLIC = {"/": 25, "/browse/?sort=best&q=o": 16, "/browse/?sort=title": 12, "/items/{item}/": 19}
PERSONAL = {
    "/welcome/": 5,
    "/welcome/rate/": 11,
    "/me/": 12,
    "/me/not-interested/": 10,
    "/me/data/": 9,
    "/me/import/": 5,
    "/accounts/": 3,
    "/accounts/password/": 3,
    "/accounts/delete/": 3,
}


@pytest.fixture
def fan(owner, client, trained):
    rater = Rater.objects.of(owner)
    for item, value in [("horror0", 5), ("horror1", 5), ("comedy0", 4), ("western0", 1)]:
        rate(rater=rater, item=Item.objects.get(external_id=item), value=value)
    rater.dismissals.create(item_id=key("horror11"))
    client.force_login(owner)
    return rater


def give(client, item, opinion, **headers):
    return client.post(f"/items/{key(item)}/opinion/", {"opinion": opinion}, headers=headers)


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


def test_home_has_a_shelf_for_each_strong_category_and_repeats_nothing(fan, client):
    store_items([{"external_id": "new", "title": "Brand new", "categories": ["horror"]}])
    response = client.get("/")
    assert titles(response.context["picks"])[0].startswith("Horror")
    assert "comedy for you" in response.text and "western for you" not in response.text
    assert response.text.count("<h3>Brand new") == 1 and "<h3>Horror 11" not in response.text


def test_rating_works_with_and_without_javascript(fan, client):
    response = give(client, "horror2", "4", Referer="http://testserver/browse/?q=x")
    assert response.url == "http://testserver/browse/?q=x"
    assert give(client, "horror2", "4", Referer="https://example.com/").url == "/"

    response = give(client, "horror2", "2", **HTMX)
    assert 'aria-label="2 out of 5" aria-pressed="true"' in response.text
    assert fan.ratings.get(item=key("horror2")).value == 2


@pytest.mark.parametrize("value", ["6", "nan", "", "five"])
def test_a_bad_rating_is_explained(fan, client, value):
    assert "A rating is a number from 1 to 5" in give(client, "horror2", value, **HTMX).text
    assert not fan.ratings.filter(item=key("horror2")).exists()


def test_not_interested_can_be_undone(fan, client):
    first = client.get("/").context["picks"][0].item
    assert 'value="restore"' in give(client, first.external_id, "dismiss", **HTMX).text
    assert first.title not in titles(client.get("/").context["picks"])
    give(client, first.external_id, "restore")
    assert client.get("/").context["picks"][0].item == first


def press_undo(client, response):
    address, opinion = re.search(
        r'action="([^"]+)"[^>]*>\s*<input[^>]*><button[^>]* value="([^"]+)">Undo', response.text
    ).groups()
    return client.post(address, {"opinion": opinion}, headers=HTMX)


@pytest.mark.parametrize("hidden", [False, True])
@pytest.mark.parametrize("opinion", ["clear", "1"])
@pytest.mark.parametrize("said", [(4, 1_500_000_000.25), (4, None), (None, 1_500_000_000)])
def test_undo_brings_back_a_rating_as_it_was(owner, client, rated, said, opinion, hidden):
    rater = Rater.objects.of(owner)
    store_ratings([(rater.external_id, "horror0", *said)])
    store_items([{"external_id": "horror0", "hidden": hidden}])
    client.force_login(owner)
    assert press_undo(client, give(client, "horror0", opinion, **HTMX)).status_code == 200
    assert list(rater.ratings.values_list("value", "timestamp")) == [said]


def test_undo_removes_a_first_rating_and_works_for_nobody_else(fan, owner, other, client):
    response = give(client, "horror2", "4", **HTMX)
    client.force_login(other)
    assert press_undo(client, response).status_code == 404
    client.force_login(owner)
    assert fan.ratings.count() == 5
    press_undo(client, response)
    assert fan.ratings.count() == 4


@pytest.mark.parametrize("page", ["/", "/me/", "/items/{item}/", "/welcome/rate/", "/browse/"])
def test_a_cache_cannot_take_a_fragment_for_its_page(fan, client, page):
    for headers in ({}, HTMX):
        response = client.get(page.format(item=key("horror2")), headers=headers)
        assert "HX-Request" in response["Vary"]


def test_a_new_item_is_shelved_whatever_its_category(fan, client):
    store_items([{"external_id": "bare"}, {"external_id": "odd", "categories": ["poetry"]}])
    for viewer in (client, Client()):
        assert {str(card.item) for card in viewer.get("/").context["new"]} == {"bare", "odd"}


def test_nobody_can_change_anothers_opinions(fan, other, client):
    client.force_login(other)
    give(client, "horror0", "clear")
    give(client, "horror11", "restore")
    assert "sign-in" in give(Client(), "horror0", "1", **HTMX).headers["HX-Redirect"]
    assert give(Client(enforce_csrf_checks=True), "horror0", "1").status_code == 403
    assert (fan.ratings.count(), fan.dismissals.count()) == (4, 1)


def test_a_hidden_item_has_no_page_but_its_rating_can_be_removed(fan, client):
    store_items([{"external_id": f"horror{n}", "hidden": True} for n in (0, 5)])
    assert client.get(f"/items/{key('horror0')}/").status_code == 404
    assert give(client, "horror5", "5").status_code == 404
    give(client, "horror0", "clear")
    assert fan.ratings.count() == 3


@pytest.mark.parametrize("sort", ["title", "popular", "best"])
def test_search_ignores_case_and_accents_and_finds_what_was_rated(fan, client, sort):
    store_items([{"external_id": "horror0", "title": "Amélie’s Ünd", "creator": "Jeunet"}])
    found = client.get("/browse/", {"q": "AMELIES jeun", "sort": sort}).context["cards"]
    assert titles(found) == ["Amélie’s Ünd"]
    comedy = Category.objects.get(name="comedy").pk
    assert not client.get("/browse/", {"q": "amelie", "sort": sort, "category": comedy}).context[
        "cards"
    ]


def test_search_puts_whole_titles_first_and_pages_through_the_rest(trained, client):
    store_items(
        [{"external_id": "a", "title": "Or"}, {"external_id": "b", "title": "This or that"}]
    )
    store_items({"external_id": f"c{n}", "title": f"Story {n}"} for n in range(20))
    first, second = (titles(client.get(f"/browse/?q=or&page={n}").context["cards"]) for n in (1, 2))
    assert (
        first[:2] == ["Or", "This or that"]
        and len(set(first + second)) == len(first + second) == 34
    )


def test_an_item_page_says_why_not(fan, client):
    context = client.get(f"/items/{key('western3')}/").context
    assert [reason.item.title for reason in context["reasons_against"]] == ["Western 0"]
    assert context["tally"].total == Rating.objects.filter(item=key("western3")).count()


@pytest.mark.parametrize(
    ("scale", "kind", "count"),
    [("0.5:5", "stars halves", 10), ("0:1", "thumbs", 2), ("-10:10", "numbers", 21)],
)
def test_the_control_follows_the_scale(client, owner, scale, kind, count):
    Scale.parse(scale).save()
    store_items([{"external_id": "a"}])
    client.force_login(owner)
    text = give(client, "a", Scale.load().minimum, **HTMX).text
    assert f"choices {kind}" in text and text.count("aria-pressed") == count
    assert text.count('aria-pressed="true"') == 1


def test_titles_stay_text_on_pages_and_in_downloads(fan, client):
    nasty = '=1+1<script>"'
    store_items(
        [{"external_id": f"horror{n}", "title": nasty, "categories": [nasty]} for n in (0, 2)]
    )
    for page in ("/", "/me/", "/browse/", f"/items/{key('horror2')}/"):
        text = client.get(page).text
        assert nasty not in text and "=1+1&lt;script&gt;&quot;" in text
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


def test_a_rating_from_a_page_with_an_earlier_scale_keeps_its_meaning(owner, client):
    store_items([{"external_id": "a"}])
    client.force_login(owner)
    shown = re.search(r'name="scale" value="(.*?)"', client.get(f"/items/{key('a')}/").text)[1]
    Scale.parse("0:100").save()
    client.post(f"/items/{key('a')}/opinion/", {"opinion": 5, "scale": shown})
    assert Rating.objects.get().value == 100
