"""A process follows edits to the catalogue, and ends where a fresh reading would."""

import random

import pytest

from ratings.models import CatalogueEdit, Category, Item
from ratings.writing import catalogue, categories
from ratings.writing.opinions import store_ratings
from recommender.serving import lists, rules, snapshot
from recommender.serving.people import Person
from recommender.training.runs import is_stale
from tests import club

IDS = [item["external_id"] for item in club.ITEMS[:12]] + [f"new{n}" for n in range(6)]
RULES = [
    {},
    {"where": ["price<3", "colour!=red"]},
    {"where": ["creator=Ida Lund"]},
    {"series": "next", "max_per": ["colour:2", "creator:2"]},
    {"category": ["Sale"], "max_per": ["category:5"]},
]
CHANGES = {
    "title": ["Plain", "One (Saga, #1)", "Two (Saga, #2)", "Both (Saga, #1-2)"],
    "creator": ["", "Ida Lund", "Lee Park; Ida Lund"],
    "group": ["", "mug"],
    "hidden": [True, False],
    "categories": [[], ["Sale"], ["Sale", "horror"]],
    "attributes": [
        {"price": 1},
        {"price": 5, "colour": "red"},
        {"price": None, "colour": ["blue"]},
    ],
}


def edit(rng):
    chosen = Item.objects.filter(external_id=(id_ := rng.choice(IDS)))
    match rng.randrange(10):
        case 0:
            catalogue.delete_items(chosen)
        case 1:
            catalogue.set_hidden(chosen, rng.random() < 0.5)
        case 2:
            categories.assign(Category.objects.get(name="Sale"), [item.pk for item in chosen])
        case 3:
            store_ratings([("someone", id_, None, None)])
        case _:
            names = rng.sample(list(CHANGES), rng.randint(1, 2))
            catalogue.store_items(
                [{"external_id": id_} | {n: rng.choice(CHANGES[n]) for n in names}]
            )


def list_all():
    person = Person([(Item.objects.get(external_id="kept").pk, 5, None)])
    queries = [rules.build_query({"limit": 100} | options) for options in RULES]
    return [
        {r.item.external_id: r.score for r in lists.recommend(person, q).results} for q in queries
    ]


@pytest.fixture
def stocked(trained):
    details = {"title": "Zero (Saga, #1)", "categories": ["Sale"], "creator": "Ida Lund"}
    catalogue.store_items(
        [{"external_id": "kept", "attributes": {"price": 1, "colour": "x"}} | details]
    )
    list_all()


@pytest.fixture
def read_afresh(monkeypatch):
    def run():
        with monkeypatch.context() as patch:
            for module in (lists, rules):
                patch.setattr(module, "current_snapshot", snapshot.Loader())
            return list_all()

    return run


@pytest.mark.parametrize("seed", range(4))
def test_following_edits_gives_the_lists_of_a_fresh_process(stocked, read_afresh, seed):
    rng = random.Random(seed)
    for _ in range(15):
        for _ in range(rng.randint(1, 4)):
            edit(rng)
        for followed, fresh in zip(list_all(), read_afresh(), strict=True):
            assert followed == pytest.approx(fresh, rel=1e-4)


def test_edits_are_followed_without_reading_the_whole_catalogue(stocked, monkeypatch):
    monkeypatch.setattr(snapshot, "LiveCatalogue", None)
    monkeypatch.setattr(snapshot, "AttributeIndex", None)
    rng = random.Random(0)
    for _ in range(30):
        edit(rng)
        assert list_all()[0]


def test_a_process_that_has_missed_edits_reads_everything(stocked, read_afresh):
    catalogue.store_items([{"external_id": "horror0", "attributes": {"price": 2}}])
    CatalogueEdit.objects.all().delete()
    catalogue.store_items([{"external_id": "horror1", "attributes": {"price": 2}}])
    assert set(list_all()[1]) == {"horror0", "horror1"}


@pytest.mark.parametrize(
    ("change", "is_due"),
    [
        ({"attributes": {"price": 3, "in_stock": False}}, False),
        ({"hidden": True, "image_url": "https://x.example/a.jpg"}, False),
        ({"attributes": {"colour": "red"}}, True),
        ({"title": "Other"}, True),
        ({"categories": ["Sale"]}, True),
    ],
    ids=str,
)
def test_only_what_a_model_learns_from_calls_for_training(trained, change, is_due):
    catalogue.store_items([{"external_id": "horror0"} | change])
    assert is_stale() == is_due


def test_a_price_that_staff_change_calls_for_no_training(trained, admin_client):
    item = Item.objects.get(external_id="horror0")
    form = {"external_id": "horror0", "title": item.title, "attributes": '{"price": 2}'}
    form |= {"categories": [category.pk for category in item.categories.all()]}
    form |= {"aliases-TOTAL_FORMS": 0, "aliases-INITIAL_FORMS": 0}
    admin_client.post(f"/admin/ratings/item/{item.pk}/change/", form)
    query = rules.build_query({"limit": 9, "where": ["price=2"]})
    assert len(lists.recommend(Person(), query).results) == 1 and not is_stale()
