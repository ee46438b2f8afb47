import pytest
from django.contrib.auth.models import User
from django.test import Client

from ratings.models import Item, Rater
from ratings.writing.duplicates import merge_items
from ratings.writing.opinions import store_ratings
from recsite.accounts.deletion import delete_accounts
from recsite.groups.models import Group, Vote
from tests.club import key

pytestmark = pytest.mark.django_db


@pytest.fixture
def group(fan, client):
    """Led by the owner, who loves horror."""
    client.post("/groups/", {"name": "Tuesdays"})
    return Group.objects.get()


@pytest.fixture
def outsider(other):
    (client := Client()).force_login(other)
    return client


@pytest.fixture
def friend(group, other, outsider):
    """The client of a second member, who loves comedy and hates horror."""
    user = Rater.objects.of(other).external_id
    store_ratings((user, item, value, None) for item, value in [("comedy1", 5), ("horror2", 1)])
    outsider.post(f"/groups/join/{group.token}/")
    return outsider


def act(client, group, **data):
    return client.post(f"/groups/{group.pk}/act/", data, follow=True)


def test_picks_suit_both_and_are_new_to_both(group, friend):
    picks = [card.item.external_id for card in friend.get(f"/groups/{group.pk}/").context["cards"]]
    assert picks[0].startswith("comedy")
    assert not {"horror0", "horror1", "horror2", "horror11", "comedy0", "comedy1"} & set(picks)


def test_the_page_names_nothing_that_another_member_has_rated(group, friend):
    assert "Horror 0" not in friend.get(f"/groups/{group.pk}/").text


def test_joining_takes_a_post_after_being_told_what_others_see(group, outsider):
    assert "see your username" in outsider.get(f"/groups/join/{group.token}/").text
    assert group.members.count() == 1


def test_someone_outside_the_group_finds_nothing(group, outsider):
    assert outsider.get(f"/groups/{group.pk}/").status_code == 404
    assert act(outsider, group, vote=key("horror5")).status_code == 404
    assert "Tuesdays" not in outsider.get("/groups/").text


@pytest.mark.parametrize("page", ["", "{0.pk}/", "join/{0.token}/"])
def test_a_visitor_is_sent_to_sign_in(group, page):
    assert "sign-in" in Client().get("/groups/" + page.format(group)).url


def test_a_member_can_choose_only_what_all_have_voted_for(group, client, friend):
    act(friend, group, vote=key("comedy5"))
    assert "Only the group’s leader" in act(friend, group, choose=key("comedy5")).text
    assert "Everyone agrees" in act(client, group, vote=key("comedy5")).text
    assert "Our next choice" in act(friend, group, choose=key("comedy5")).text


def test_an_earlier_choice_is_not_picked_again(group, client):
    first = client.get(f"/groups/{group.pk}/").context["cards"][0].item
    act(client, group, choose=first.pk)
    cards = act(client, group, choose=key("western5")).context["cards"]
    assert first not in [card.item for card in cards]


def test_a_choice_that_is_taken_back_has_its_votes_again(group, client, friend):
    act(friend, group, vote=key("comedy5"))
    assert act(client, group, choose=key("comedy5")).context["shortlist"] == []
    assert "1 of 2: other" in act(client, group, take_back=key("comedy5")).text


def test_a_second_click_changes_nothing(group, client, friend):
    client.post("/groups/", {"name": "Tuesdays"})
    friend.post(f"/groups/join/{group.token}/")
    for _ in range(2):
        act(friend, group, vote=key("comedy5"))
    assert (Group.objects.count(), group.members.count(), Vote.objects.count()) == (1, 2, 1)


def test_whoever_leaves_takes_their_votes_and_passes_on_the_lead(group, client, friend):
    act(client, group, vote=key("comedy5"))
    act(client, group, leave="")
    assert not Vote.objects.exists() and friend.get(f"/groups/{group.pk}/").context["is_leader"]


def test_only_the_leader_removes_a_member_who_then_cannot_return(group, client, friend):
    leader, member = group.members.all()
    act(friend, group, remove=leader.pk)
    act(client, group, remove=member.pk)
    assert friend.post(f"/groups/join/{group.token}/").status_code == 404
    assert list(group.members.all()) == [leader]


def test_a_group_goes_with_its_last_account(group):
    delete_accounts(User.objects.all())
    assert not Group.objects.exists()


def test_votes_follow_a_merged_item(group, client, friend):
    for voter, item in [(client, "comedy5"), (client, "comedy6"), (friend, "comedy6")]:
        act(voter, group, vote=key(item))
    merge_items(*(Item.objects.get(external_id=id_) for id_ in ("comedy6", "comedy5")))
    assert [vote.item.external_id for vote in Vote.objects.all()] == ["comedy5"] * 2


@pytest.mark.parametrize("value", ["x", "-1", "9" * 30])
def test_a_key_that_is_none_changes_nothing(group, client, value):
    for name in ("vote", "unvote", "choose", "remove"):
        assert act(client, group, **{name: value}).status_code in (200, 404)
