"""Lists that rest on what items are, through the site's own training and serving."""

import math

import numpy as np
import pytest

from ratings.writing.catalogue import store_items
from ratings.writing.opinions import store_ratings
from recommender.content.names import build_names, list_creators, read_volume
from recommender.engine.ranking.filters import Query
from recommender.engine.settings import ENGINES
from recommender.serving.lists import explain_item, list_similar, recommend
from recommender.serving.people import Person
from recommender.training.runs import train
from tests import club
from tests.club import ids, key, person
from tests.library import BOOKS

pytestmark = pytest.mark.django_db


@pytest.fixture(params=["untrained", *ENGINES])
def library(request):
    """A catalogue with no ratings."""
    store_items(BOOKS)
    if request.param != "untrained":
        assert train(request.param).status == "done"


def offer(someone, **query):
    return recommend(someone, Query(**query)).results


def summarise(result):
    reasons = [(reason.item.external_id, reason.link) for reason in result.because]
    return result.item.external_id, result.source, reasons


@pytest.mark.parametrize(
    ("liked", "expected", "link"),
    [("tide1", "tide2", "series"), ("bread", "loaves", "subject"), ("iron2", "iron1", "series")],
)
def test_one_like_brings_the_closest_item_with_its_reason(library, liked, expected, link):
    assert summarise(offer(person(**{liked: 5}))[0]) == (expected, link, [(liked, link)])


def test_another_book_by_the_same_author_says_so(library):
    results = {r.item.external_id: summarise(r) for r in offer(person(marsh0=5))}
    assert results["marsh1"] == ("marsh1", "creator", [("marsh0", "creator")])


def test_a_dislike_lowers_what_resembles_it(library):
    unrelated = [key(f"other{n}") for n in range(12)]
    assert (
        ids(offer(person(bread=1), limit=99, only_ids=[key("loaves"), *unrelated]))[-1] == "loaves"
    )


def test_an_item_page_names_the_dislike_that_it_resembles(library):
    _, (against,) = explain_item(person(bread=1), key("loaves"))
    assert (against.item.external_id, against.link) == ("bread", "subject")


@pytest.mark.parametrize(
    ("read", "expected"),
    [
        ([], ["tide1"]),
        (["tide1"], ["tide2"]),
        (["tide1", "tide3"], ["tide2"]),
        (["tide-set"], ["tide4"]),
        (["tide1", "tide2", "tide3", "tide4"], []),
    ],
)
def test_only_the_next_volume_is_offered_on_request(library, read, expected):
    offered = ids(offer(person(**dict.fromkeys(read, 5)), limit=99, next_volumes=True))
    assert [item for item in offered if item.startswith("tide")] == expected


def test_a_hidden_volume_holds_nobody_up(library):
    store_items([{"external_id": "tide2", "hidden": True}])
    assert "tide3" in ids(offer(person(tide1=5), next_volumes=True))


@pytest.mark.parametrize("read", [["tide1", "tide2", "tide3"], ["tide-set"]])
def test_a_hidden_edition_still_counts_as_read(library, read):
    store_items([{"external_id": "reprint", "group": "Tidewater", "position": 1.0}])
    store_items([{"external_id": read[0], "hidden": True}])
    offered = ids(offer(person(**dict.fromkeys(read, 5)), limit=99, next_volumes=True))
    assert "tide4" in offered and "reprint" not in offered


def test_any_volume_of_a_liked_series_says_so(library):
    assert {r.item.external_id: r.source for r in offer(person(tide1=5))}["tide3"] == "series"


def test_an_items_own_group_and_position_overrule_its_title(library):
    store_items([{"external_id": "iron1", "position": 3.0}])
    offered = ids(offer(Person(), limit=99, next_volumes=True))
    assert "iron2" in offered and "iron1" not in offered


@pytest.mark.parametrize("is_placed", [False, True])
def test_a_new_variant_is_among_the_most_similar_to_a_well_known_item(rated, is_placed):
    store_items([{"external_id": "horror0", "title": "Regency teacup and saucer, green"}])
    train()
    store_items([{"external_id": "pink", "title": "Regency teacup and saucer, pink"}])
    if is_placed:
        train()
    assert ids(list_similar([key("pink")], Person(), Query(1)).results) == ["horror0"]
    assert "pink" in ids(list_similar([key("horror0")], Person(), Query(3)).results)


@pytest.mark.parametrize(
    ("field", "liked", "alike", "unlike"),
    [
        ("title", "Зелёный чай", "ЗЕЛЕНОГО чая", "Чугунная сковорода"),
        ("title", "東京の猫の物語", "京都の猫の物語", "宇宙戦艦"),
        ("title", "Crème brûlée", "CREME BRULEE torch", "Garden hose"),
        ("title", "ต้มยำกุ้ง", "ต้มยำไก่", "ฟุตบอล"),
        ("description", "<p>Wool socks</p>", "Socks of wool", "<p>Steel pans</p>"),
        ("attributes", {"tags": ["vegan"], "n": 1}, {"tags": ["vegan"], "n": 2}, {"n": 1}),
        ("group", "mug", "mug", "plate"),
    ],
)
def test_each_kind_of_content_ties_items_together(field, liked, alike, unlike):
    values = {"unlike": unlike, "alike": alike, "liked": liked}
    store_items({"external_id": id_, field: value} for id_, value in values.items())
    train()
    results = offer(person(liked=5))
    assert [(r.item.external_id, r.source) for r in results] == [
        ("alike", "subject"),
        ("unlike", "popular"),
    ]


def test_ratings_overrule_titles_that_mislead():
    """Each title is shared by one item of every genre, and nothing else tells the genres apart."""
    store_items(
        {"external_id": f"{genre}{n}", "title": f"Name{n}"}
        for genre in club.GENRES
        for n in range(club.SIZE)
    )
    store_ratings(club.simulate(600))
    train()
    assert all("horror" in item for item in ids(offer(person(horror0=5, horror1=5), limit=5)))


@pytest.mark.parametrize(
    ("title", "group", "position"),
    [
        ("Mort (Discworld, #4)", "discworld", 4),
        ("Mort (Discworld #4; Death, #1)", "discworld", 4),
        ("Dune Messiah (Dune Book 2)", "dune", 2),
        ("The Short Second Life (Twilight, #3.5)", "twilight", 3.5),
        ("Boxed Set (Twilight, #1-4)", "twilight", math.nan),
        ("Alien (1979)", "", math.nan),
        ("Paint brush (Size #2)", "", math.nan),
        ("Crayons (#12)", "", math.nan),
    ],
)
def test_a_title_gives_its_series(title, group, position):
    np.testing.assert_equal(tuple(read_volume(title, "", None)[1:3]), (group, position))


def test_two_authors_series_of_one_name_are_told_apart():
    volumes = [read_volume(f"Title (Legacy, #{n})", "", None) for n in (1, 2, 1)]
    creators = [*map(list_creators, ["Ann Marsh", "Ann Marsh, Cy Oduya", "Bo Lind"])]
    assert build_names(volumes, creators).series.groups.tolist() == [0, 0, 1]


def test_a_given_group_is_one_series_whoever_wrote_it():
    volumes = [read_volume("Title", "Epic", n) for n in (1, 1, 2)]
    creators = [*map(list_creators, ["Homer", "Homeros", "Virgil"])]
    assert build_names(volumes, creators).series.groups.tolist() == [0, 0, 0]


def test_a_given_group_joins_the_series_that_titles_name():
    from_title = read_volume("A (Hitchhiker’s Guide, #1)", "", None)
    assert from_title.group == read_volume("B", "Hitchhiker's guide", 2).group


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Tolkien, J. R. R.", ["J.R.R. Tolkien"]),
        ("Le Guin, Ursula K.", ["Ursula K. Le Guin"]),
        ("Tiffany & Co", ["Tiffany Co"]),
        ("Marsh, Ann; Lind, Bo", ["Ann Marsh", "Bo Lind"]),
        ("Ann Marsh, J.K. Lind & Cy Oduya", ["Ann Marsh", "J. K. Lind", "Cy Oduya"]),
    ],
)
def test_creators_are_parted_only_between_names(text, names):
    assert [*list_creators(text)] == [list_creators(name)[0] for name in names]


def test_the_command_applies_the_rules(manage):
    store_items(BOOKS)
    store_ratings([("reader", "tide1", 5, None)])
    lines = manage("recommend", "reader", "--series=next", "--max-per=creator:1").splitlines()
    assert "Black Harbour" in lines[1] and "[same series]" in lines[1]
    assert not any("Tidewater" in line or "Ash" in line for line in lines[2:])


def test_new_items_are_evaluated_on_their_content(rated, manage):
    methods = ["--method=gaussian", "--method=popularity", "--limit=1"]
    table = manage("evaluate", "--protocol=new-items", *methods)
    ours, popularity = map(float, table.partition("NDCG")[2].split()[:2])
    assert ours > popularity
