"""Nothing that is served may depend on what only one or two people did."""

import numpy as np
import pytest

from ratings.models import Rater
from ratings.writing.catalogue import store_items
from ratings.writing.erasure import erase_raters
from ratings.writing.opinions import store_ratings
from recommender.engine.data.embeddings import learn_tastes
from recommender.engine.ranking.filters import Query
from recommender.engine.settings import ENGINES
from recommender.exploring import OpenNetwork
from recommender.serving.lists import explain_item, list_popular, list_similar, recommend
from recommender.serving.people import Person
from recommender.serving.predictions import predict
from recommender.serving.shelves import choose_starters
from recommender.training.runs import train
from tests import club
from tests.club import ids, key, person
from tests.matrices import random_matrix

pytestmark = pytest.mark.django_db
EVERYTHING = Query(limit=100)
SECRETS = ["western1", "western4", "comedy7"]


@pytest.fixture(params=ENGINES)
def engine(request, settings):
    settings.RECSITE_ENGINE = request.param


def confide(people, items, value=5):
    store_ratings((f"confidant{n}", item, value, None) for n in range(people) for item in items)


@pytest.mark.parametrize("people", [1, 2])
@pytest.mark.parametrize("members", [12, 90])
def test_a_rarely_rated_item_gives_the_lists_of_an_unrated_one(engine, members, people):
    store_items([*club.ITEMS, {"external_id": "rare"}, {"external_id": "unrated"}])
    store_ratings(club.simulate(members))
    confide(people, ["rare", *SECRETS])
    train()
    query = Query(100, excluded_ids=[key("rare"), key("unrated")])
    similar = [list_similar([key(item)], Person(), query).results for item in ("rare", "unrated")]
    assert similar[0] == similar[1]
    assert recommend(person(rare=5), query) == recommend(person(unrated=5), query)
    assert explain_item(person(western1=5), key("rare")) == ([], [])


def test_three_people_make_a_link(engine, rated):
    confide(3, ["rare", "rarer"])
    store_ratings([("confidant0", "horror0", 1, None)])
    train()
    results = list_similar([key("rare")], Person(), EVERYTHING).results
    assert {result.item.external_id: result.source for result in results}["rarer"] == "network"


@pytest.mark.parametrize("people", [1, 2])
def test_no_edge_joins_items_that_too_few_rated_together(engine, people):
    store_ratings((f"{item}-fan{n}", item, None, None) for item in "abc" for n in range(3))
    confide(people, "ab", None)
    store_ratings((f"pair{n}", item, None, None) for item in "de" for n in range(5))
    edges = [edge for stored in train().networks.all() for edge in OpenNetwork(stored).list_edges()]
    pairs = {frozenset([edge.parent.external_id, edge.child.external_id]) for edge in edges}
    assert pairs == {frozenset("de")}


@pytest.mark.parametrize("people", [1, 2])
def test_a_prediction_does_not_tell_how_an_item_was_rated(rated, people):
    confide(people, ["loved"], 5)
    confide(people, ["hated"], 1)
    store_ratings((f"buyer{n}", "hated", None, None) for n in range(5))
    train()
    loved, hated = predict(person(horror0=5), [key("loved"), key("hated")])
    assert loved == hated


@pytest.mark.parametrize("is_trained", [False, True])
def test_a_site_of_two_serves_what_a_site_of_nobody_would(engine, is_trained):
    def describe():
        if is_trained:
            train()
        lists = [list_popular(Person(), EVERYTHING), recommend(person(western1=5), EVERYTHING)]
        return [results for _, results in lists], choose_starters(Person(), EVERYTHING)

    store_items(club.ITEMS)
    confide(2, SECRETS)
    with_two = describe()
    erase_raters(Rater.objects.all())
    assert describe() == with_two


@pytest.mark.parametrize("seed", range(3))
def test_no_taste_is_one_persons_history(seed):
    """Twelve people choose at random, so each history could be a taste of its own."""
    matrix = random_matrix(seed, users=12, items=200, density=0.3)
    tastes = learn_tastes(matrix, 16)
    histories = matrix.strengths.toarray() * matrix.has_enough_raters
    rebuilt = histories @ tastes @ tastes.T * matrix.counts**0.5
    errors = np.linalg.norm(rebuilt - histories, axis=1) / np.linalg.norm(histories, axis=1)
    assert errors.min() > 0.4 and not tastes[~matrix.has_enough_raters].any()


def test_an_item_that_many_dislike_comes_after_an_unknown_one():
    confide(3, ["disliked"], 1)
    confide(1, ["unknown"])
    assert ids(list_popular(Person(), Query()).results) == ["unknown", "disliked"]


def test_two_people_who_rated_nothing_else_do_not_expose_a_third(rated):
    confide(2, ["rare"])
    store_ratings([("member0", "rare", 5, None)])
    train()
    assert {r.source for r in list_similar([key("rare")], Person(), Query()).results} == {"popular"}
