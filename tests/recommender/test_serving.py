import csv
from unittest.mock import patch

import pytest
from django.core.management import CommandError

from ratings.models import Category, Item, Rater, Scale
from ratings.writing.catalogue import store_items
from ratings.writing.erasure import erase_raters
from ratings.writing.opinions import dismiss, store_ratings
from recommender.engine.data.history import Kind
from recommender.engine.ranking import reasons
from recommender.engine.ranking.filters import Query
from recommender.engine.ranking.scores import Scores
from recommender.serving import lists
from recommender.serving.lists import list_popular, list_similar, recommend
from recommender.serving.people import Person
from recommender.serving.predictions import predict
from recommender.serving.shelves import choose_starters
from recommender.training.runs import train
from tests import club
from tests.club import ids, key, person

pytestmark = pytest.mark.django_db
SIX_HATED = {f"horror{n}": 1 for n in range(6)}


def mean_place_of_horror(someone):
    query = Query(limit=50, excluded_ids=[key(item) for item in SIX_HATED])
    offered = ids(recommend(someone, query).results)
    return sum(place for place, item in enumerate(offered) if "horror" in item) / 6


LIKES = [{}, {"comedy0": 5}, {"horror11": 4, "western0": 5}]


@pytest.mark.parametrize("likes", LIKES)
def test_dislikes_push_their_kind_down(trained, likes):
    hater = person(**likes, **SIX_HATED)
    before, after = mean_place_of_horror(person(**likes)), mean_place_of_horror(hater)
    assert after > before


@pytest.mark.parametrize("likes", LIKES)
def test_a_dislike_is_never_a_reason(trained, likes):
    hater = person(**likes, **SIX_HATED)
    reasons = {r.item.external_id for x in recommend(hater, Query(50)).results for r in x.because}
    assert not reasons & set(SIX_HATED)


@pytest.mark.parametrize("value", [1, 1.5, 2, 2.5])
def test_no_dislike_brings_more_of_the_same(trained, value):
    results = recommend(person(**dict.fromkeys(SIX_HATED, value)), Query(limit=24)).results
    assert not any("horror" in item for item in ids(results))


def test_predictions_follow_the_persons_current_ratings(trained):
    (fan,), (hater,) = (predict(person(horror0=v, horror1=v), [key("horror2")]) for v in (5, 1))
    assert 1 <= fan.low < fan.rating <= fan.high <= 5
    assert fan.rating > hater.rating + 1 and fan.like_probability > 0.5 > hater.like_probability


@pytest.fixture
def new_western(trained):
    store_items([{"external_id": "new", "categories": ["western"]}])


def test_an_item_added_since_training_is_recommended_by_its_category(new_western):
    westerns = Query(limit=20, category_ids=Category.objects.ids_of(["western"]))
    last = recommend(person(western0=5), westerns).results[-1]
    assert (last.item.external_id, last.source) == ("new", "subject") and last.prediction


def test_an_item_added_since_training_is_similar_to_its_category(new_western):
    assert all("western" in i for i in ids(list_similar([key("new")], Person(), Query()).results))


@pytest.mark.parametrize("make_list", [recommend, list_popular])
def test_a_lists_stars_are_the_persons_own(trained, make_list):
    fan = person(horror0=5, horror1=5, comedy0=1)
    results = make_list(fan, Query()).results
    assert [r.prediction for r in results] == predict(fan, [r.item.pk for r in results])


def test_a_persons_list_does_not_depend_on_their_earlier_lists(trained):
    fan, ratings = person(horror0=5, comedy0=1), {"horror0": 5, "comedy0": 1}
    first = recommend(fan, Query()).results[0].item.pk
    for query in (Query(demoted_ids=[first]), Query(), Query(include_seen=True), Query(3)):
        assert recommend(fan, query) == recommend(person(**ratings), query)


def test_a_buyers_list_with_repeats_is_scored_apart(trained):
    def buyer():
        return Person(
            [(key("horror0"), None, 1e9)], events=[(key("horror0"), Kind.PURCHASE, 1e9, "")]
        )

    reused, query = buyer(), Query(include_seen=True)
    recommend(reused, Query())
    assert recommend(reused, query) == recommend(buyer(), query)


def test_a_persons_lists_share_their_scores(trained):
    fan = person(horror0=5)
    with patch.object(Scores, "compute", wraps=Scores.compute) as compute:
        recommend(fan, Query())
        recommend(fan, Query(3, excluded_ids=[key("horror1")]))
    assert compute.call_count == 1


def test_liking_a_new_item_costs_the_first_item_none_of_its_links(new_western, monkeypatch):
    monkeypatch.setattr(reasons, "MIN_LIKENESS", 2)  # so that only links can tie two items
    results = recommend(person(horror0=5, new=5), Query()).results
    cited = {(why.item.external_id, why.link) for result in results for why in result.because}
    assert ("horror0", "audience") in cited


def test_a_persons_next_list_has_an_item_that_was_added_since_their_last(trained):
    fan = person(western0=5)
    recommend(fan, Query())
    store_items([{"external_id": "new", "categories": ["western"]}])
    assert "new" in ids(recommend(fan, Query(99)).results)


def test_similar_items_come_from_the_networks(trained):
    results = list_similar([key("comedy3")], Person(), Query(limit=5)).results
    assert all("comedy" in r.item.external_id and r.source == "network" for r in results)
    assert "comedy3" not in ids(results)


def test_starters_cover_every_taste(trained):
    chosen = Item.objects.filter(pk__in=choose_starters(Person(), Query(limit=6)))
    assert set(chosen.values_list("categories__name", flat=True)) == set(club.GENRES)


@pytest.mark.parametrize("scale", ["0.5:5", "0:10", "-10:10", "0:1"])
def test_any_scale_works_when_rows_lack_a_rating_or_a_time(scale):
    scale = Scale.parse(scale)
    scale.save()
    store_items(club.ITEMS)
    for n, (user, item, value, time) in enumerate(club.simulate()):
        value = scale.maximum if value > 3 else scale.minimum
        store_ratings([(user, item, None if n % 7 == 0 else value, None if n % 3 else time)])
    train()
    best = recommend(person(comedy0=scale.maximum, horror0=scale.minimum), Query()).results[0]
    assert "comedy" in best.item.external_id
    assert scale.minimum + 0.6 * scale.span < best.prediction.rating <= scale.maximum


@pytest.fixture
def shop():
    """A trained site of purchases, with one stray rating."""
    store_ratings((user, item, None, time) for user, item, _, time in club.simulate())
    store_ratings([("someone", "horror1", 5, None)])
    train()


def test_a_purchases_only_site_shows_no_stars(shop):
    results = recommend(person(horror0=None), Query()).results
    assert results[0].source == "network" and not any(r.prediction for r in results)


def test_predict_refuses_a_purchases_only_site(shop, manage, write):
    with pytest.raises(CommandError, match="too few ratings"):
        manage("predict", write("user,item\nmember0,horror0\n"), "--output", write("", "out.csv"))


def test_predict_answers_every_pair_in_order(trained, manage, write, tmp_path):
    pairs = [["member0", "horror0"], ["nobody", "horror0"], ["member0", "nothing"]] * 2
    path = write("user,item\n" + "".join(f"{user},{item}\n" for user, item in pairs))
    manage("predict", path, "--output", tmp_path / "out.csv")
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [[row["user"], row["item"]] for row in rows] == pairs
    assert float(rows[0]["predicted_rating"]) > 4 and rows[:3] == rows[3:]


@pytest.fixture
def write_lists(trained, manage, tmp_path, monkeypatch):
    """Run `recommend --all` on a site that has changed since training, and return the rows."""
    monkeypatch.setattr(lists, "PEOPLE_AT_A_TIME", 7)
    erase_raters(Rater.objects.filter(external_id="member3"))
    Rater.objects.create(external_id="silent")
    for rater in Rater.objects.all()[::4]:
        dismiss([(rater.pk, recommend(Person.load(rater.pk), Query()).results[0].item.pk)])

    def run(*flags):
        manage("recommend", "--all", "--limit=3", "--output", tmp_path / "out.csv", *flags)
        return list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))

    return run


FILTERS = [[], ["--category=horror", "--category=comedy"]]


@pytest.mark.parametrize("filters", FILTERS)
def test_the_command_writes_the_lists_that_the_site_shows(write_lists, filters):
    rows = write_lists(*filters)
    query = Query(3, category_ids=Category.objects.ids_of([f.split("=")[1] for f in filters]))
    expected = ids(recommend(Person.find("member7"), query).results)
    assert [row["item"] for row in rows if row["user"] == "member7"] == expected


@pytest.mark.parametrize("filters", FILTERS)
def test_the_details_option_only_adds_columns(write_lists, filters):
    brief, detailed = write_lists(*filters), write_lists(*filters, "--details")
    assert len(brief) == 270
    assert all(a.items() < b.items() for a, b in zip(brief, detailed, strict=True))


def test_a_list_does_not_depend_on_the_order_in_which_ratings_are_read(trained):
    for rater in Rater.objects.all()[:20]:
        person = Person.load(rater.pk)
        assert recommend(Person(person.ratings[::-1]), Query()) == recommend(person, Query())
