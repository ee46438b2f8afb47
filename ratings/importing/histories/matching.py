"""Find the item that a row of a history means. The site's own ids play no part."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from enum import IntEnum
from typing import NamedTuple

from ratings.importing.histories import titles
from ratings.importing.histories.entries import Entry
from ratings.models import Alias, Item

BOOK_CATALOGUES = {"goodreads", "isbn"}
FILM_CATALOGUES = {"imdb", "letterboxd"}
MAX_NAMESAKES = 200  # items that are compared with a row for each spelling of its title
MAX_CANDIDATES = 5


class Fit(IntEnum):
    """How well an item with the right title, or a part of it, fits a row."""

    NO = 0
    DOUBTFUL = 1
    BUT_FOR_SUBTITLE = 2
    GOOD = 3
    BEST = 4  # both year and creator agree


class Candidate(NamedTuple):
    external_id: str
    title: str
    year: int | None
    creator: str
    catalogues: frozenset[str]  # in which it has an alias


class Match(NamedTuple):
    """The id of the item that a row means or, if that is not certain, of those that it may."""

    item: str | None = None
    candidates: tuple[str, ...] = ()
    is_settled: bool = False  # by the person, in an earlier upload


class Matcher:
    def __init__(self) -> None:
        self._by_alias: dict[tuple[str, str], list[Candidate]] = defaultdict(list)
        self._by_title: dict[str, list[Candidate]] = defaultdict(list)
        self._by_main_part: dict[str, list[Candidate]] = defaultdict(list)
        self._by_subtitle: dict[str, list[Candidate]] = defaultdict(list)
        aliases = defaultdict(list)
        for item_id, name in Alias.objects.values_list("item", "name").iterator():
            aliases[item_id].append(name)
        items = Item.objects.values_list("pk", "external_id", "title", "year", "creator")
        for pk, external_id, title, year, creator in items.iterator():
            self.add(external_id, title, year, creator, aliases[pk])

    def add(
        self, external_id: str, title: str, year: int | None, creator: str, aliases: list[str]
    ) -> None:
        title, year_in_title = titles.split_year(title)
        parsed = [_parse_alias(alias) for alias in aliases]
        catalogues = frozenset(catalogue for catalogue, _ in parsed)
        item = Candidate(external_id, title, year or year_in_title, creator, catalogues)
        for key in titles.list_keys(title, brackets_are_titles=year_in_title is not None):
            self._by_title[key].append(item)
        for n, key in enumerate(titles.list_parts(title)):
            (self._by_subtitle if n else self._by_main_part)[key].append(item)
        for alias in parsed:
            self._by_alias[alias].append(item)

    def find(self, entry: Entry) -> Match:
        aliases = map(_parse_alias, entry.aliases)
        fits = {item: Fit.BEST for alias in aliases for item in self._by_alias.get(alias, ())}
        fits = fits or self._compare_titles(entry)
        best = max(fits.values(), default=Fit.NO)
        ids = sorted(item.external_id for item, fit in fits.items() if fit == best != Fit.NO)
        if len(ids) == 1 and best > Fit.DOUBTFUL:
            return Match(ids[0])
        return Match(None, tuple(ids[:MAX_CANDIDATES]))

    def _compare_titles(self, entry: Entry) -> dict[Candidate, Fit]:
        fits: dict[Candidate, Fit] = {}
        for title in (entry.title, entry.original_title):
            parts = titles.list_parts(title)
            alike = _look_up(self._by_main_part, parts)
            alike += _look_up(self._by_subtitle, parts if len(parts) == 1 else [])
            fits |= {item: _judge_alike(entry, item) for item in alike}
        keys = titles.list_keys(entry.title) | titles.list_keys(entry.original_title)
        return fits | {item: _judge(entry, item) for item in _look_up(self._by_title, keys)}


def _look_up(index: Mapping[str, list[Candidate]], keys: Iterable[str]) -> list[Candidate]:
    return [item for key in keys for item in index.get(key, [])[:MAX_NAMESAKES]]


def _judge(entry: Entry, item: Candidate) -> Fit:
    """Compare a row with an item of its title: a book mainly by author, a film by year."""
    is_book = entry.medium == "book"
    common = item.catalogues & {_parse_alias(alias)[0] for alias in entry.aliases}
    is_other_volume = titles.are_other_volumes(entry.title, item.title)
    other_medium = FILM_CATALOGUES if is_book else BOOK_CATALOGUES
    if item.catalogues & other_medium or "imdb" in common or is_other_volume:
        return Fit.NO  # a work has one IMDb id, and the item's did not match
    gap, creator = _compare(entry, item)
    year = None if gap is None else gap == 0
    clues = [clue for clue in ((creator, year) if is_book else (year, creator)) if clue is not None]
    if clues and not clues[0]:
        # Sources often differ by a year, and spell foreign names differently.
        is_near = gap in (0, 1) or (is_book and titles.are_spelt_alike(entry.creator, item.creator))
        return Fit.DOUBTFUL if is_near else Fit.NO
    may_differ = titles.may_be_other_books(entry.title, item.title)
    may_be_namesake = entry.medium not in ("book", "film") or "letterboxd" in common
    if not clues or creator is False or may_differ or may_be_namesake:
        return Fit.DOUBTFUL
    return Fit.BEST if clues == [True, True] else Fit.GOOD


def _judge_alike(entry: Entry, item: Candidate) -> Fit:
    """Compare a row with an item whose title has a subtitle more or less, or another one."""
    fit, (gap, creator) = _judge(entry, item), _compare(entry, item)
    if fit == Fit.NO or creator is False or not (creator or gap in (0, 1)):
        return Fit.NO
    short, long = sorted([entry.title, item.title], key=lambda one: len(titles.list_parts(one)))
    ours, theirs = titles.list_parts(short), titles.list_parts(long)
    if len(ours) > 1 and ours != theirs[: len(ours)]:  # two of a series, unless of the same year
        return Fit.DOUBTFUL if gap == 0 else Fit.NO
    is_same_book = entry.medium == "book" and creator and ours == theirs[:1]
    if fit > Fit.DOUBTFUL and is_same_book and (gap == 0 or titles.has_plain_subtitle(long)):
        return Fit.BUT_FOR_SUBTITLE
    return Fit.DOUBTFUL


def _compare(entry: Entry, item: Candidate) -> tuple[int | None, bool | None]:
    """Return the gap between their years, and whether the creator is the same. None is unknown."""
    gap = None if entry.year is None or item.year is None else abs(entry.year - item.year)
    are_named = entry.creator and item.creator
    return gap, titles.is_same_person(entry.creator, item.creator) if are_named else None


def _parse_alias(alias: str) -> tuple[str, str]:
    """Return the catalogue and the id. An ISBN's 10- and 13-digit forms give the same."""
    catalogue, _, id_ = alias.partition(":")
    if catalogue.lower() in ("isbn", "isbn13"):
        digits = re.sub(r"[\s-]", "", id_)
        return "isbn", ("978" if len(digits) == 10 else "") + digits[:-1]
    return catalogue.lower(), id_
