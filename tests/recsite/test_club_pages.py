"""Saving, adding items, creators and series, and what a new site or member is told."""

import pytest
from django.contrib.auth.models import User
from django.test import Client

from placements.models import TOP_PICKS, Placement
from ratings.models import Event, Item, Rater
from ratings.writing.catalogue import store_items
from ratings.writing.events import EventRow
from ratings.writing.opinions import store_ratings
from recommender.serving.people import MAX_EVENTS
from recommender.training.runs import train
from recsite.accounts.deletion import delete_accounts
from recsite.models import SiteOptions, Suggestion
from tests.club import key

pytestmark = pytest.mark.django_db
SUGGESTIONS = "/admin/recsite/suggestion/"


def give(client, item, opinion):
    return client.post(f"/items/{key(item)}/opinion/", {"opinion": opinion})


def listed(client, page, name="cards"):
    return [card.item.external_id for card in client.get(page).context[name]]


@pytest.fixture
def member(client, owner):
    client.force_login(owner)
    return client


def test_saved_items_are_ranked_by_fit(fan, client):
    for item in ("horror5", "western5", "western5"):
        give(client, item, "save")
    assert listed(client, "/me/saved/") == ["horror5", "western5"]
    assert Event.objects.filter(type="save").count() == 2


@pytest.mark.parametrize("opinion", ["unsave", "4", "dismiss"])
def test_an_item_leaves_the_saved_page(fan, client, opinion):
    give(client, "horror5", "save")
    give(client, "horror5", opinion)
    assert listed(client, "/me/saved/") == []


def test_nobody_else_sees_what_is_saved(fan, client, other):
    give(client, "horror5", "save")
    client.force_login(other)
    assert listed(client, "/me/saved/") == []


def test_saved_items_leave_room_for_new_picks(fan, client):
    give(client, first := listed(client, "/", "picks")[0], "save")
    assert first not in listed(client, "/", "picks") + listed(client, "/browse/?sort=best")


def test_the_saved_page_has_more_than_the_ranking_reads(fan, client, monkeypatch):
    monkeypatch.setitem(MAX_EVENTS, "save", 2)
    store_ratings(EventRow(fan.external_id, f"comedy{n}", "save", n) for n in range(3, 8))
    assert len(listed(client, "/me/saved/")) == 5


def test_search_ranks_by_match_and_then_by_popularity(client):
    titles = {"exact": "Heat", "liked": "Heat Wave", "unknown": "Heat Lamp", "hit": "Body Heat"}
    store_items({"external_id": id_, "title": title} for id_, title in titles.items())
    store_ratings(
        (f"u{n}", id_, 5, None) for id_, k in [("liked", 3), ("hit", 9)] for n in range(k)
    )
    assert listed(client, "/browse/?q=heat") == ["exact", "liked", "unknown", "hit"]


def test_suggestions_leave_out_hidden_items_and_keep_titles_text(client):
    store_items(
        [{"external_id": "a", "title": "<b>Harbour"}, {"external_id": "Harp", "hidden": True}]
    )
    text = client.get("/browse/suggestions/?q=har").text
    assert "&lt;b&gt;Harbour" in text and "Harp" not in text


@pytest.mark.parametrize(
    "page", ["/browse/suggestions/?q=ho", "/creator/?name=a", "/items/1/series/"]
)
def test_a_private_site_shows_visitors_none_of_these(client, page):
    SiteOptions(private=True).save()
    assert "sign-in" in client.get(page).url


def test_a_suggestion_joins_the_catalogue_when_staff_approve(member, admin_client):
    for _ in range(2):
        member.post("/items/add/", {"title": "Piranesi", "year": 2020})
    assert not Item.objects.exists() and "1 item</a>" in admin_client.get("/admin/").text
    action = {"action": "approve", "_selected_action": Suggestion.objects.get().pk}
    admin_client.post(SUGGESTIONS, action)
    assert Item.objects.get().year == 2020


def test_two_suggestions_of_one_work_add_it_once(owner):
    for details in ({"creator": "S. Clarke"}, {}, {"creator": "Another"}):
        Suggestion.objects.create(account=owner, title="Piranesi", **details).approve()
    assert sorted(Item.objects.values_list("creator", flat=True)) == ["Another", "S. Clarke"]


def test_nobody_else_sees_a_suggestion(member, other):
    member.post("/items/add/", {"title": "Piranesi"})
    (second := Client()).force_login(other)
    assert "Piranesi" not in second.get("/items/add/").text


def test_members_add_at_once_where_the_site_allows_it(member):
    SiteOptions(uploads_add_items=True).save()
    assert (
        member.post("/items/add/", {"title": "Piranesi"}).url == f"/items/{Item.objects.get().pk}/"
    )


def test_a_lookalike_is_shown_before_anything_is_added(rated, member):
    assert "Is it one of these?" in member.post("/items/add/", {"title": "Horor 3"}).text
    member.post("/items/add/", {"title": "Horor 3", "checked": "Horor 3"})
    assert Suggestion.objects.count() == 1


def test_an_uploads_item_that_someone_has_saved_outlives_another_account(owner):
    store_items([{"external_id": (id_ := "upload-" + "0" * 16)}])
    store_ratings([EventRow("reader", id_, "save")])
    delete_accounts(User.objects.all())
    assert Event.objects.get().item.external_id == id_


@pytest.fixture
def books(db):
    rows = [
        ("c", 10, 1990, "Ann Lee"),
        ("a", 1, 1999, "Lee, Ann"),
        ("b", 2, 1980, "Bo Li, Ann Lee"),
    ]
    store_items(
        {"external_id": id_, "title": f"{id_} (Saga, #{n})", "year": year, "creator": creator}
        for id_, n, year, creator in rows
    )
    store_items([{"external_id": "about", "title": "Ann Lee", "creator": "Joann Lee"}])


def test_an_items_page_links_to_each_creator_and_to_its_series(books, client):
    text = client.get(f"/items/{key('b')}/").text
    assert all(part in text for part in ("?name=Bo%20Li", "?name=Ann%20Lee", 'series/">Saga<'))


def test_a_creators_items_are_in_order_of_year(books, client):
    assert listed(client, "/creator/?name=Ann+Lee") == ["b", "c", "a"]


def test_a_series_is_in_order_of_position(books, client):
    assert listed(client, f"/items/{key('c')}/series/") == ["a", "b", "c"]


@pytest.mark.parametrize(("opinion", "shelf"), [("5", ["b"]), ("1", []), ("save", [])])
def test_the_home_page_has_the_next_volume_of_a_liked_series(books, member, opinion, shelf):
    give(member, "a", opinion)
    assert listed(member, "/", "sequels") == shelf


def test_the_home_page_has_a_shelf_for_what_is_trending(fan, client):
    assert "Trending</h2>" not in client.get("/").text
    store_items([{"external_id": "hit"}])
    store_ratings((f"member{n}", "hit", 5, 1.7e9 + n) for n in range(40))
    train()
    Placement.objects.filter(name=TOP_PICKS).update(rules="category=horror")
    assert listed(client, "/", "trending") == ["hit"]


def test_someone_with_only_dislikes_is_asked_for_a_like(trained, member):
    give(member, "horror0", "1")
    assert "something that you like" in member.get("/").text
    give(member, "comedy0", "5")
    assert "something that you like" not in member.get("/").text


def test_the_first_member_of_an_empty_site_is_led_to_import(member):
    assert "The catalogue is still empty" in member.get("/welcome/", follow=True).text


def test_the_checklist_goes_when_its_steps_are_done(admin_client, django_user_model):
    assert "Set up your site" in admin_client.get("/admin/").text
    SiteOptions(name="Club").save()
    user = Rater.objects.of(django_user_model.objects.create_user("ann")).external_id
    store_ratings([(user, "a", 5, None)])
    assert "Set up your site" not in admin_client.get("/admin/").text
