"""Find the item that a row of a history means. The site's own ids play no part."""

import re
from collections import defaultdict
from typing import NamedTuple

from ratings.errors import InputError
from ratings.histories.services import Entry
from ratings.models import Alias, Item
from ratings.text import fold

_YEAR = re.compile(r"\s*\((\d{4})\)\s*$")
_SERIES = re.compile(r"\s*\([^()]*#[^()]*\)\s*$")
_BRACKETS = re.compile(r"\s\((?:a\.k\.a\. )?([^()]+)\)(?=\s*(?:\(|$))")
_ARTICLE_LAST = re.compile(r"^(.+), (the|an?|l[ae]s?|l'|il|el|los|d(?:er|ie|as)|une?)(:.*)?$", re.I)


class Candidate(NamedTuple):
    external_id: str
    label: str
    year: int | None
    creator: str


def list_title_keys(title: str) -> set[str]:
    """The titles "Postman, The (Postino, Il)" and "Il Postino" share a key."""
    title = _SERIES.sub("", title)
    names = [title, _BRACKETS.sub("", title), *_BRACKETS.findall(title)]
    turned = (_ARTICLE_LAST.sub(r"\2 \1\3", name.strip()) for name in names)
    return {fold(name.replace("&", " and ")).replace(" ", "") for name in turned} - {""}


def normalise_alias(alias: str) -> str:
    """An ISBN is compared by the digits that its 10- and 13-digit forms share."""
    catalogue, _, id_ = alias.partition(":")
    if catalogue.lower() in ("isbn", "isbn13"):
        digits = re.sub(r"[\s-]", "", id_)
        return f"isbn:{'978' if len(digits) == 10 else ''}{digits[:-1]}"
    return f"{catalogue.lower()}:{id_}"


class Matcher:
    def __init__(self) -> None:
        self._by_alias: dict[str, set[Candidate]] = defaultdict(set)
        self._by_title: dict[str, set[Candidate]] = defaultdict(set)
        self._with_imdb_id: set[Candidate] = set()
        aliases = defaultdict(list)
        for item_id, name in Alias.objects.values_list("item", "name").iterator():
            aliases[item_id].append(name)
        items = Item.objects.values_list("pk", "external_id", "title", "year", "creator")
        for pk, external_id, title, year, creator in items.iterator():
            self.add(external_id, title, year, creator, aliases[pk])

    def add(
        self, external_id: str, title: str, year: int | None, creator: str, aliases: list[str]
    ) -> None:
        if dated := _YEAR.search(title):
            title, year = title[: dated.start()], year or int(dated[1])
        label = f"{title} ({year or creator})" if year or creator else title
        candidate = Candidate(external_id, label, year, creator)
        for key in list_title_keys(title):
            self._by_title[key].add(candidate)
        for alias in map(normalise_alias, aliases):
            self._by_alias[alias].add(candidate)
            if alias.startswith("imdb:"):
                self._with_imdb_id.add(candidate)

    def find(self, entry: Entry) -> str | None:
        """Return the item's id, or None if there is no such item. Refuses to guess."""
        aliases = [normalise_alias(alias) for alias in entry.aliases]
        matches = {item for alias in aliases for item in self._by_alias.get(alias, ())}
        if not matches:
            named = {i for key in list_title_keys(entry.title) for i in self._by_title.get(key, ())}
            if any(alias.startswith("imdb:") for alias in aliases):
                named -= self._with_imdb_id  # a work has one IMDb id, and theirs is another
            verdicts = {item: _compare(entry, item) for item in named}
            best = max(verdicts.values(), default=(-1, 0))
            matches = {item for item in named if verdicts[item] == best and best[0] >= 0}
            if best[0] == 0:
                raise InputError(
                    f"{entry} may be {_name(matches)}, but no year or creator confirms it"
                )
        if len(matches) > 1:
            raise InputError(f"{entry} could be {_name(matches)}")
        return matches.pop().external_id if matches else None


def _compare(entry: Entry, item: Candidate) -> tuple[int, int]:
    """The deciding clue and the other, each 1 if it agrees, -1 if not, and 0 if it is missing.

    A book's year varies by edition, so its author decides; a film's year decides.
    """
    year = 0 if entry.year is None or item.year is None else 2 * (entry.year == item.year) - 1
    creator = 0
    if entry.creator and item.creator:
        creator = 2 * _is_same_person(entry.creator, item.creator) - 1
    first, second = (creator, year) if entry.is_book else (year, creator)
    return (first, second) if first else (second, 0)


def _is_same_person(one: str, other: str) -> bool:
    """The name "J.R.R. Tolkien" is "Tolkien, John", and "John Tolkien and others" too."""
    ours, theirs = fold(one.partition(",")[0]).split(), fold(other).split()
    if not ours or ours[-1] not in theirs:
        return False
    theirs.remove(ours[-1])
    return len(ours) == 1 or not theirs or any(_may_be(ours[0], name) for name in theirs)


def _may_be(name: str, other: str) -> bool:
    return name.startswith(other) or other.startswith(name)


def _name(items: set[Candidate]) -> str:
    return " or ".join(sorted(item.label for item in items)[:5])
