"""Which item a row of a person's history means."""

import pytest

from ratings.importing.histories.entries import Entry
from ratings.importing.histories.matching import Match, Matcher

pytestmark = pytest.mark.django_db
SAME, DOUBTFUL, OTHER = Match("x"), Match(None, ("x",)), Match()


def match(known, entry):
    matcher = Matcher()
    matcher.add("x", *known)
    return matcher.find(entry)


@pytest.mark.parametrize(
    ("known", "title", "year", "expected"),
    [
        ("Emma (Penguin Classics)", "Persuasion (Penguin Classics)", 2000, OTHER),
        ("Galápagos", "Galapagos (Delta)", 1985, SAME),
        ("Saga (Saga, #1)", "Saga (Saga, #2)", 2000, OTHER),
        ("Mort", "Mort (Discworld, #4)", 2000, SAME),
        ("Capital (Volume I)", "Capital (Volume II)", 2000, OTHER),
        ("Capital (Volume 2)", "Capital (Vol. II)", 2000, SAME),
        ("Capital (Part One)", "Capital (Part Two)", 2000, OTHER),
        ("Capital", "Capital (Volume II)", 2000, DOUBTFUL),
        ("Capital: Volume 1", "Capital: Volume 2", 2000, OTHER),
        ("Capital", "Capital: Volume 2", 2000, DOUBTFUL),
        ("Twilight", "Twilight (Twilight, #1-4)", 2000, DOUBTFUL),
        ("Swords (Ice, #3)", "Swords: Snow (Ice, #3: Part 1 of 2)", 2000, DOUBTFUL),
        ("Swords (Ice, #3, Part 1)", "Swords (Ice, #3, Part 2)", 2000, OTHER),
        ("Avatar (The Search, #1)", "Avatar (The Promise, #1)", 2000, DOUBTFUL),
        ("Mort (The Discworld Saga, #4)", "Mort (Discworld #4)", 2000, SAME),
        ("Coraline", "Coraline (Graphic Novel)", 2000, DOUBTFUL),
        ("Effective C", "Effective C++", 2000, OTHER),
        ("Effective C#", "Effective C++", 2000, OTHER),
        ("Educated", "Educated: A Memoir", 2018, SAME),
        ("Educated: A Memoir", "Educated", None, SAME),
        ("Sapiens", "Sapiens: A Brief History of Humankind", 2000, SAME),
        ("Mistborn", "Mistborn: Secret History", 2016, DOUBTFUL),
        ("Dune: House Atreides", "Dune: House Harkonnen", 2001, OTHER),
    ],
)
def test_books_by_one_author(known, title, year, expected):
    entry = Entry(title, year, "Ida Lund Jr.", ["goodreads:1"], "book")
    assert match((known, 2000, "Lund, Ida", []), entry) == expected


@pytest.mark.parametrize(
    ("known", "title", "year", "expected"),
    [
        ("300 (2007)", "300", 2006, DOUBTFUL),
        ("Star Wars: Episode IV - A New Hope (1977)", "Star Wars", 1977, DOUBTFUL),
        ("Star Wars (1977)", "Star Wars: Episode IV - A New Hope", 1977, DOUBTFUL),
        (
            "Empire Strikes Back, The (1980)",
            "Star Wars: V - The Empire Strikes Back",
            1980,
            DOUBTFUL,
        ),
        ("Star Wars: Episode V (1980)", "Star Wars", 1977, OTHER),
        ("Alien (1979)", "Alien: Covenant", 2017, OTHER),
    ],
)
def test_films(known, title, year, expected):
    assert match((known, None, "", []), Entry(title, year, "", [], "film")) == expected


def test_an_original_title_matches_too():
    entry = Entry("Krieg der Sterne", 1977, "", [], "film", original_title="Star Wars")
    assert match(("Star Wars", 1977, "", []), entry) == SAME


@pytest.mark.parametrize("medium", ["episode", "series", "game"])
def test_only_a_film_is_certainly_the_film_of_its_name(medium):
    assert match(("Ozone", 2013, "", []), Entry("Ozone", 2013, "", [], medium)) == DOUBTFUL


@pytest.mark.parametrize("medium", ["book", "film"])
def test_another_creator_in_the_same_year_is_doubtful(medium):
    entry = Entry("The Idiot", 1869, "Dostoyevsky", [], medium)
    assert match(("The Idiot", 1869, "Dostoevsky", []), entry) == DOUBTFUL


@pytest.mark.parametrize(("alias", "medium"), [("imdb:tt1", "book"), ("goodreads:1", "film")])
def test_a_book_is_not_its_film(alias, medium):
    assert match(("Emma", 1996, "", [alias]), Entry("Emma", 1996, "", [], medium)) == OTHER


def test_another_address_on_letterboxd_may_be_a_namesake():
    entry = Entry("Home", 2020, "", ["letterboxd:a"], "film")
    assert match(("Home", 2020, "", ["letterboxd:b"]), entry) == DOUBTFUL


def test_the_whole_title_beats_one_that_lacks_its_subtitle():
    matcher = Matcher()
    matcher.add("short", "Educated", 2018, "Ida Lund", [])
    matcher.add("long", "Educated: A Memoir", 2018, "Ida Lund", [])
    assert matcher.find(Entry("Educated: A Memoir", 2018, "Ida Lund", [], "book")).item == "long"
