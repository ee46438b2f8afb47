import pytest

from ratings.errors import InputError
from ratings.importing.histories.matching import Matcher
from ratings.importing.histories.services import Entry

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("known", "title", "year", "creator", "alias", "expected"),
    [
        (
            ("Emma (Penguin Classics)", 1815, "Austen", []),
            "Persuasion (Penguin Classics)",
            1817,
            "Austen",
            "goodreads:1",
            None,
        ),
        (
            ("Saga (Saga, #1)", 2012, "Vaughan", []),
            "Saga (Saga, #2)",
            2013,
            "Vaughan",
            "goodreads:1",
            None,
        ),
        (
            ("Love Story (1970)", None, "", ["imdb:tt1"]),
            "Love Story",
            1970,
            "Segal",
            "goodreads:1",
            None,
        ),
        (("Emma", 1996, "", ["goodreads:1"]), "Emma", 1996, "", "letterboxd:a", None),
        (("Home", 2020, "", ["letterboxd:b"]), "Home", 2020, "", "letterboxd:a", "doubt"),
        (("300 (2007)", None, "", []), "300", 2006, "", "letterboxd:a", "doubt"),
        (
            ("The Idiot", 1869, "Dostoevsky", []),
            "The Idiot",
            1869,
            "Dostoyevsky",
            "goodreads:1",
            "doubt",
        ),
        (
            ("Galápagos", 1999, "Kurt Vonnegut", []),
            "Galapagos (Delta)",
            1985,
            "Kurt Vonnegut Jr.",
            "goodreads:1",
            "x",
        ),
    ],
)
def test_near_misses_are_never_guessed(known, title, year, creator, alias, expected):
    matcher = Matcher()
    matcher.add("x", *known)
    entry = Entry(title, year, creator, [alias], "goodreads" in alias, 3, None)
    if expected == "doubt":
        with pytest.raises(InputError, match="may be"):
            matcher.find(entry)
    else:
        assert matcher.find(entry) == expected
