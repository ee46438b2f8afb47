import random
import re

import pytest

from ratings.models import Item
from ratings.search import find_items
from ratings.text import fold
from ratings.writing.catalogue import store_items

TITLES = {
    "spider": ("Spider-Man (2002)", ""),
    "men": ("X-Men", ""),
    "la": ("L.A. Confidential", ""),
    "hobbit": ("The Hobbit", "J.R.R. Tolkien"),
    "potter": ("Harry Potter and the Goblet of Fire (Harry Potter, #4)", "J.K. Rowling"),
    "zachary": ("Zachary the Potter", ""),
    "thing": ("Thing, The (1982)", ""),
    "another": ("The Thing from Another World", ""),
    "right": ("Do the Right Thing", ""),
    "things": ("Wild Things", ""),
    "nothing": ("Nothing", ""),
    "pride": ("Pride & Prejudice", ""),
    "habit": ("The Power of Habit", ""),
    "part": ("Godfather: Part II, The (1974)", ""),
    "tokyo": ("Tokyo Godfathers (2003)", ""),
    "ai": ("A.I. Artificial Intelligence", ""),
    "totoro": ("となりのトトロ", ""),
    "bang": ("!!!", ""),
}


@pytest.fixture(autouse=True)
def catalogue(db):
    store_items({"external_id": id_, "title": t, "creator": c} for id_, (t, c) in TITLES.items())
    store_items([{"external_id": "hobbit", "aliases": ["isbn:0306406152"]}])


def search(text, **options):
    names = dict(Item.objects.values_list("pk", "external_id"))
    return [names[key] for key in find_items(text, **options).item_ids]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("spiderman", "spider"),
        ("xmen", "men"),
        ("la confidential", "la"),
        ("L. A. Confidential", "la"),
        ("tolkein", "hobbit"),
        ("hary potter", "potter"),
        ("jk rowling", "potter"),
        ("jk rowlng", "potter"),
        ("0306406152", "hobbit"),
        ("ISBN 978-0-306-40615-7", "hobbit"),
        ("pride and prejudice", "pride"),
        ("トトロ", "totoro"),
        ("!!!", "bang"),
        ("the hobit", "hobbit"),
        ("hobbit by tolkien", "hobbit"),
        ("godfather 2", "part"),
        ("A.I.", "ai"),
    ],
)
def test_a_slip_is_forgiven(text, first):
    assert search(text)[0] == first


def test_closer_matches_come_first():
    assert search("the thing") == ["thing", "another", "right", "things", "nothing"]


@pytest.mark.parametrize(("text", "named"), [("hary poter", ["harry potter"]), ("hobbit", [])])
def test_a_correction_is_named_only_if_one_was_needed(text, named):
    assert list(find_items(text).corrections) == named


def test_what_is_far_from_every_word_finds_nothing():
    assert search("qwertyuiop") == search("hobbit 1492") == []


def test_a_new_title_is_found_at_once():
    search("hobbit")
    store_items([{"external_id": "hobbit", "title": "There and Back Again"}])
    assert search("back again") == ["hobbit"]


def test_any_pieces_of_an_items_words_find_it():
    rng = random.Random(0)
    for _ in range(300):
        id_, (title, creator) = rng.choice([*TITLES.items()][:-1])
        words = rng.choices(re.findall(r"\w\w+", fold(f"{title} {creator}")), k=rng.randint(1, 3))
        assert id_ in search(" ".join(word[rng.randrange(len(word) - 1) :] for word in words))
