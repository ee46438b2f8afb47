"""Only the newest of someone's ratings are read whole, and none of them is offered again."""

import pytest

from ratings.models import Rater
from ratings.writing.events import EventRow
from ratings.writing.opinions import store_ratings
from recommender.engine.data.history import Kind
from recommender.engine.ranking.filters import Query
from recommender.serving import people
from recommender.serving.lists import recommend, recommend_to_many
from recommender.serving.people import Person
from recommender.training import inputs
from tests.club import ids, key

OLD = [f"comedy{n}" for n in range(6)]
NEW = [f"horror{n}" for n in range(4)]


@pytest.fixture
def collector(trained, monkeypatch):
    monkeypatch.setattr(people, "MAX_RATINGS", len(NEW))
    store_ratings(("collector", item, 4, 1e9 + n) for n, item in enumerate(OLD + NEW))
    return Rater.objects.get(external_id="collector")


def test_the_newest_ratings_are_the_ones_that_count(collector):
    assert {row[0] for row in Person.find("collector").ratings} == set(map(key, NEW))


def test_older_ratings_stay_off_a_list(collector):
    offered = ids(recommend(Person.find("collector"), Query(100)).results)
    assert len(offered) == 36 - len(OLD + NEW) and not set(offered) & set(OLD + NEW)


def test_a_batch_gives_the_same_list(collector):
    everyone = list(Rater.objects.values_list("pk", flat=True))
    answers = dict(zip(everyone, recommend_to_many(everyone, Query(100), False), strict=True))
    alone = recommend(Person.find("collector"), Query(100))
    assert ids(answers[collector.pk].results) == ids(alone.results)


def test_an_items_page_shows_an_older_rating(collector, client, owner):
    Rater.objects.filter(account=owner).delete()
    Rater.objects.filter(pk=collector.pk).update(account=owner)
    client.force_login(owner)
    card = client.get(f"/items/{key(OLD[0])}/").context["card"]
    assert (card.is_rated, card.value) == (True, 4)


def test_training_reads_a_persons_newest_rows(db, monkeypatch):
    monkeypatch.setattr(inputs, "MAX_HISTORY", len(NEW))
    store_ratings(("collector", item, 4, 1e9 + n) for n, item in enumerate(OLD + NEW))
    index = inputs.read_items()
    assert index.item_ids[inputs.read_log(index).items].tolist() == list(map(key, NEW))


def test_views_do_not_push_purchases_out_of_training(db, monkeypatch):
    monkeypatch.setattr(inputs, "MAX_HISTORY", 3)
    store_ratings([EventRow("browser", "bought", "purchase", 1e9)])
    store_ratings(EventRow("browser", "seen", "view", 1.1e9 + n) for n in range(5))
    kinds = inputs.read_log(inputs.read_items()).kinds
    assert kinds.tolist() == [Kind.PURCHASE, *[Kind.VIEW] * 3]


def test_an_old_dislike_still_keeps_a_purchase_from_being_offered_again(collector):
    store_ratings(EventRow("collector", f"western{n}", "purchase", 9e8) for n in (0, 1))
    store_ratings([("collector", "western0", 1, 9.1e8)])
    query = Query(include_seen=True, only_bought=True)
    assert ids(recommend(Person.find("collector"), query).results) == ["western1"]
