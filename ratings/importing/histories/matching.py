"""Find the item that a row of a history means. The site's own ids play no part."""

import re
from collections import defaultdict
from collections.abc import Collection
from enum import IntEnum
from typing import NamedTuple

from ratings.errors import InputError
from ratings.importing.histories import titles
from ratings.importing.histories.services import Entry
from ratings.models import Alias, Item

BOOK_CATALOGUES = {"goodreads", "isbn"}
FILM_CATALOGUES = {"imdb", "letterboxd"}


class Fit(IntEnum):
    """How well an item with the right title fits a row."""

    NO = 0
    DOUBTFUL = 1
    GOOD = 2
    BEST = 3  # both year and creator agree


class Candidate(NamedTuple):
    external_id: str
    title: str
    year: int | None
    creator: str
    catalogues: frozenset[str]  # in which it has an alias

    def __str__(self) -> str:
        details = filter(None, [self.creator, self.year, f"id {self.external_id}"])
        return f"{self.title} ({', '.join(map(str, details))})"


class Matcher:
    def __init__(self) -> None:
        self._by_alias: dict[tuple[str, str], set[Candidate]] = defaultdict(set)
        self._by_title: dict[str, set[Candidate]] = defaultdict(set)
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
            self._by_title[key].add(item)
        for alias in parsed:
            self._by_alias[alias].add(item)

    def find(self, entry: Entry) -> str | None:
        """Return the item's id, or None if there is no such item. Refuses to guess."""
        aliases = [_parse_alias(alias) for alias in entry.aliases]
        matches = {item for alias in aliases for item in self._by_alias.get(alias, ())}
        if not matches:
            keys = titles.list_keys(entry.title)
            named = {item for key in keys for item in self._by_title.get(key, ())}
            fits = {item: _judge(entry, {name for name, _ in aliases}, item) for item in named}
            best = max(fits.values(), default=Fit.NO)
            matches = {item for item in named if fits[item] == best != Fit.NO}
            if best == Fit.DOUBTFUL:
                raise InputError(f"{entry} may be {_name(matches)}, but that is not certain")
        if len(matches) > 1:
            raise InputError(f"{entry} could be {_name(matches)}")
        return matches.pop().external_id if matches else None


def _judge(entry: Entry, catalogues: set[str], item: Candidate) -> Fit:
    """Compare a row with an item of its title: a book mainly by author, a film by year."""
    volumes = {titles.find_volume(entry.title), titles.find_volume(item.title)} - {""}
    other_medium = FILM_CATALOGUES if entry.is_book else BOOK_CATALOGUES
    if item.catalogues & other_medium or "imdb" in catalogues & item.catalogues or len(volumes) > 1:
        return Fit.NO  # a work has one IMDb id, and the item's did not match
    gap = None if entry.year is None or item.year is None else abs(entry.year - item.year)
    year = None if gap is None else gap == 0
    are_named = entry.creator and item.creator
    creator = titles.is_same_person(entry.creator, item.creator) if are_named else None
    by_weight = (creator, year) if entry.is_book else (year, creator)
    clues = [clue for clue in by_weight if clue is not None]
    if not clues or (clues[0] and "letterboxd" in catalogues & item.catalogues):
        return Fit.DOUBTFUL
    if clues[0]:
        return Fit.BEST if clues == [True, True] else Fit.GOOD
    # Sources often differ by a year, and spell foreign names differently.
    return Fit.DOUBTFUL if gap in (0, 1) else Fit.NO


def _parse_alias(alias: str) -> tuple[str, str]:
    """Return the catalogue and the id. An ISBN's 10- and 13-digit forms give the same."""
    catalogue, _, id_ = alias.partition(":")
    if catalogue.lower() in ("isbn", "isbn13"):
        digits = re.sub(r"[\s-]", "", id_)
        return "isbn", ("978" if len(digits) == 10 else "") + digits[:-1]
    return catalogue.lower(), id_


def _name(items: Collection[Candidate]) -> str:
    return " or ".join(sorted(map(str, items))[:5])
