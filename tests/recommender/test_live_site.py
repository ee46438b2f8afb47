"""What trends, repeat purchases, signs of interest and lukewarm ratings do to lists."""

import csv

import pytest
from django.db import connection

from ratings.models import Category, Item, Rater
from ratings.writing.catalogue import store_items
from ratings.writing.events import EventRow
from ratings.writing.opinions import store_ratings
from recommender.engine.data.history import Kind
from recommender.engine.ranking.filters import Query
from recommender.engine.settings import ENGINES
from recommender.serving import people
from recommender.serving.lists import explain_item, list_popular, list_similar, recommend
from recommender.serving.people import Person
from recommender.serving.shelves import drop_likely_dislikes, find_strongest_categories
from recommender.serving.snapshot import current_snapshot
from recommender.training.inputs import read_items, read_log
from recommender.training.runs import train
from recsite.demo.loading import load_demo
from tests import shop
from tests.club import ids, key, person

pytestmark = pytest.mark.django_db
WITH_REPEATS = Query(include_seen=True)


@pytest.fixture
def open_shop():
    store_ratings(shop.simulate())
    assert train().status == "done"


def do(type_, item, day=0, user="visitor", **more):
    store_ratings([EventRow(user, item, type_, shop.END + day * shop.DAY, **more)])


def offer(user="visitor", query=Query()):  # noqa: B008
    return recommend(Person.find(user), query).results


def test_someone_with_no_history_gets_what_is_liked_now(open_shop):
    first = offer()[0]
    assert (first.item.external_id, first.source) == (shop.LAST_CRAZE, "trending")


def test_the_popular_list_stays_that_of_all_time(open_shop):
    results = list_popular(Person(), Query(limit=3)).results
    assert shop.LAST_CRAZE not in ids(results) and {r.source for r in results} == {"popular"}


def test_similar_items_ignore_the_trend(open_shop):
    before = list_similar([key("tea1")], Person(), Query(99))
    trends = current_snapshot().model.trends
    trends.trend[:], trends.youth[:] = trends.trend[::-1].copy(), 1 - trends.youth
    assert list_similar([key("tea1")], Person(), Query(99)) == before
    assert offer()[0].item.external_id != shop.LAST_CRAZE


def test_a_staple_leads_a_list_that_may_repeat(open_shop):
    firsts = [offer(f"customer{n}", WITH_REPEATS)[0] for n in range(20)]
    staples = [r for n, r in enumerate(firsts) if r.item.external_id == shop.staple_of(n)]
    assert len(staples) >= 18 and {r.source for r in staples} == {"repeat"}


def test_a_single_purchase_is_not_called_often(open_shop):
    do("purchase", "tea1")
    sources = {r.item.external_id: r.source for r in offer(query=Query(99, include_seen=True))}
    assert sources["tea1"] == "bought"


def test_repeats_lead_before_there_is_a_model():
    store_ratings(shop.simulate(customers=9))
    assert ids(offer("customer4", WITH_REPEATS))[0] == shop.staple_of(4)


def test_the_command_can_include_repeats(open_shop, manage, tmp_path):
    manage("recommend", "--all", "--include-seen", "--limit", 3, "--output", tmp_path / "lists.csv")
    rows = list(csv.DictReader((tmp_path / "lists.csv").read_text().splitlines()))
    for user in ("customer0", "customer239"):
        assert [row["item"] for row in rows if row["user"] == user] == ids(
            offer(user, WITH_REPEATS)
        )[:3]


def test_what_was_bought_and_then_disliked_is_no_habit(open_shop):
    for day in range(4):
        do("purchase", "tea1", day)
    store_ratings([("visitor", "tea1", 1, shop.END + 5 * shop.DAY)])
    assert "repeat" not in {r.source for r in offer(query=Query(99, include_seen=True))}


@pytest.mark.parametrize("type_", ["view", "save", "cart"])
def test_a_sign_of_interest_changes_the_very_next_list(open_shop, type_):
    do(type_, "saw3")
    saws = [r for r in offer() if r.item.external_id.startswith("saw")]
    reasons = {(r.item.external_id, r.kind) for result in saws for r in result.because}
    assert len(saws) >= 7 and reasons == {("saw3", Kind[type_.upper()])}


@pytest.mark.parametrize(
    ("type_", "source"), [("view", "viewed"), ("save", "saved"), ("cart", "saved")]
)
def test_a_sign_of_interest_never_counts_as_seen(open_shop, type_, source):
    do(type_, "saw3")
    assert {r.item.external_id: r.source for r in offer(query=Query(30))}["saw3"] == source


def test_an_old_cart_no_longer_lifts_its_item(open_shop):
    do("cart", "saw3", day=-400)
    assert "saved" not in {r.source for r in offer(query=Query(99))}


def test_putting_something_in_the_cart_again_brings_it_forward(open_shop):
    for item in ("tea1", "tea2", "tea3"):
        do("purchase", item)
    last = ids(offer(query=WITH_REPEATS))[2]
    do("cart", last, day=1)
    assert ids(offer(query=WITH_REPEATS))[0] == last


def test_a_view_of_something_dismissed_is_no_evidence(open_shop):
    do("view", "saw3")
    Rater.objects.get(external_id="visitor").dismissals.create(item_id=key("saw3"))
    assert not any(result.because for result in offer())


@pytest.mark.parametrize("engine", ENGINES)
def test_no_item_is_its_own_reason(rated, engine):
    train(engine)
    results = offer("member0", Query(99, include_seen=True))
    assert not any(reason.item == r.item for r in results for reason in r.because)


def test_a_lukewarm_rating_makes_no_category_a_favourite(rated):
    assert "category" not in {r.source for r in recommend(person(horror0=3), Query(99)).results}
    assert find_strongest_categories(person(horror0=3), 3) == []


def test_a_view_counts_for_less_than_a_purchase(open_shop):
    do("purchase", "tea1")
    do("view", "saw3", day=1)
    aisles = [id_[:3] for id_ in ids(offer())]
    assert aisles.count("tea") > 2 * aisles.count("saw")


def test_a_returned_purchase_leaves_no_trace_in_a_list(open_shop):
    before = offer()
    do("cart", "tea1", day=-1)
    do("purchase", "tea1", order="1")
    do("return", "tea1", day=1, order="1")
    assert offer() == before


@pytest.mark.parametrize("type_", ["view", "purchase"])
def test_links_are_learned_from_guests_orders_and_from_views(type_):
    rows = [(n, item) for n in range(30) for item in (("tea", "pot") if n % 2 else ("saw", "axe"))]
    store_ratings(EventRow("", item, type_, 1e9 + n, str(n)) for n, item in rows)
    train()
    first = list_similar([key("tea")], Person(), Query()).results[0]
    assert (first.item.external_id, first.source) == ("pot", "network")


def test_views_are_not_popularity():
    store_ratings(EventRow(f"u{n}", "stared-at", "view", 1e9) for n in range(9))
    store_ratings((f"u{n}", "bought", None, 1e9) for n in range(3))
    train()
    assert ids(list_popular(Person(), Query()).results) == ["bought", "stared-at"]


def test_the_lines_of_an_order_are_learned_as_one_moment():
    lines = [
        ("a", "tea", 10, "1"),
        ("a", "pot", 99, "1"),
        ("b", "pot", 50, "1"),
        ("a", "saw", 70, ""),
    ]
    store_ratings(
        EventRow(user, item, "purchase", time, order) for user, item, time, order in lines
    )
    assert read_log(read_items()).times.tolist() == [10, 10, 70, 50]


def test_only_the_newest_events_of_each_type_are_read(monkeypatch):
    monkeypatch.setitem(people.MAX_EVENTS, "view", 2)
    store_ratings(EventRow(user, "a", "view", time) for user in "uv" for time in (5, None, 9, 7))
    store_ratings([("u", "a", None, 1)])
    together = Person.load_many(
        list(Rater.objects.order_by("external_id").values_list("pk", flat=True))
    )
    assert [time for _, _, time, _ in Person.find("u").events] == [1, 9, 7]
    assert together == [Person.find("u"), Person.find("v")]


def test_the_newest_events_are_found_without_sorting_a_history(django_assert_num_queries):
    store_ratings(EventRow(f"u{n % 2}", "a", "view", n) for n in range(4000))
    with django_assert_num_queries(2) as made, connection.cursor():
        Person.find("u0")
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE ratings_event")
        is_sqlite = connection.vendor == "sqlite"
        if not is_sqlite:  # it sorts the types that have no rows, unless that is made dear
            cursor.execute("SET LOCAL enable_sort = off")
        cursor.execute(f"EXPLAIN {'QUERY PLAN' * is_sqlite} {made.captured_queries[1]['sql']}")
        plan = str(cursor.fetchall())
    assert plan.count("event_history") == 4 and "Sort" not in plan and "TEMP B-TREE" not in plan


def test_an_item_that_nobody_bought_with_anything_is_a_reason_only_by_its_subject():
    store_items(
        {"external_id": f"{c}{n}", "categories": [c]} for c in ("tea", "toy") for n in range(5)
    )
    store_ratings((f"u{n}", f"tea{(n + k) % 5}", None, None) for n in range(30) for k in range(3))
    store_ratings([("visitor", "toy0", None, None)])
    train()
    results = offer()
    assert ids(results)[:4] == ["toy1", "toy2", "toy3", "toy4"]
    assert [[r.link for r in result.because] for result in results] == [["subject"]] * 4 + [[]] * 5


class TestTheDemo:
    LOVED = ["Barbie", "Frozen", "Titanic", "When Harry Met Sally"]

    @pytest.fixture(autouse=True)
    def demo(self):
        load_demo()
        train()

    def find(self, title):
        return Item.objects.filter(title__startswith=title).earliest("title").pk

    def rate(self, ratings):
        return Person([(item, stars, 1.79e9 + n) for n, (item, stars) in enumerate(ratings)])

    def list_horror(self):
        return list(Item.objects.filter(categories__name="Horror").values_list("pk", flat=True))

    def test_a_lukewarm_rating_does_not_lead_for_being_the_newest(self):
        lukewarm = self.find("The Conjuring")
        member = self.rate([*((self.find(title), 5) for title in self.LOVED), (lukewarm, 3)])
        results = recommend(member, Query()).results
        assert not {result.item.pk for result in results} & set(self.list_horror())
        everything = recommend(member, Query(limit=400)).results
        assert lukewarm not in {r.item.pk for result in everything for r in result.because}

    def test_a_category_drops_after_six_dislikes(self):
        liked, *hated = self.list_horror()[:7]
        member = self.rate([(self.find("Titanic"), 5), (liked, 5), *((item, 1) for item in hated)])
        horror = Category.objects.ids_of(["Horror"])
        assert horror[0] not in find_strongest_categories(member, 20)
        assert all(
            r.prediction.rating >= 2.8
            for r in drop_likely_dislikes(recommend(member, Query(category_ids=horror)).results)
        )

    def test_a_dislike_is_named_only_against_what_resembles_it(self):
        saw = self.find("Saw")
        member = self.rate([(self.find("Titanic"), 5), (saw, 1)])
        items = Item.objects.values_list("pk", flat=True)
        against = {item for item in items if explain_item(member, item)[1]}
        assert self.find("Les Mis") not in against
        tense = items.filter(categories__name__in=["Horror", "Thriller", "Mystery", "Crime"])
        assert len(against & set(tense)) >= max(0.9 * len(against), 5)
