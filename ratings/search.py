"""Find items by words of their title, year or creator, or by an ISBN, and forgive slips.

Each process keeps the items' search keys in memory, so both databases give the same results.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA
from stdnum import isbn

from ratings.importing.planning.cleaning import read_isbn
from ratings.models import Item, Revision
from ratings.models.catalogue import MAX_SEARCH_WORDS, ItemQuerySet
from ratings.text import fold

FILLERS = {"the", "a", "an", "and"}  # which a match need not have
SPELLINGS = 30  # of a word, that are tried
SAMPLED_ROWS = 500  # in which spellings are counted
KEYS_A_QUERY = 900
_BRACKETS = re.compile(r"\s\([^()]*\)")
_ARTICLES = re.compile(r"^(the|an?) | (the|an?)$")  # last in "Thing, The"


class Found(NamedTuple):
    """Items' keys, in tiers from the closest match down. Within each, they are in title order."""

    tiers: list[list[int]]
    correction: str = ""  # the words that were looked for in place of those given

    @property
    def item_ids(self) -> list[int]:
        return [item_id for tier in self.tiers for item_id in tier]


def find_items(text: str, is_typing: bool = False) -> Found:
    """Hidden items are found too. While someone is typing, their last word may be unfinished."""
    if by_number := _find_by_isbn(text):
        return Found([by_number])
    if not (words := fold(text).split()[:MAX_SEARCH_WORDS]):
        return Found([list(Item.objects.search(text).values_list("pk", flat=True))])
    index = _load_index(Revision.load().catalogue)
    *at_word_starts, inside_words = index.match(words, is_typing)
    if any(at_word_starts) or not (corrected := index.correct(words)):
        return Found([*at_word_starts, inside_words])
    tiers = index.match(corrected, is_typing)
    rest = sorted(set(inside_words).difference(*tiers))
    return Found([*tiers, rest], " ".join(corrected))


def filter_matches(items: ItemQuerySet, text: str) -> ItemQuerySet:
    """Narrow a query. Words that very many items have need no forgiving, so SQL finds those."""
    if text.strip() and len(item_ids := find_items(text).item_ids) <= KEYS_A_QUERY:
        return items.filter(pk__in=item_ids)
    return items.search(text)


def sort_by_title(item_ids: Iterable[int]) -> list[int]:
    known, wanted = _load_index(Revision.load().catalogue).item_ids, set(item_ids)
    return [item_id for item_id in known if item_id in wanted]


class Index:
    def __init__(self, rows: Sequence[tuple[int, str, str]]) -> None:
        """Each row has an item's key, title and search key."""
        self.item_ids = [item_id for item_id, _, _ in rows]
        self._titles = [title for _, title, _ in rows]
        self._keys = [key for _, _, key in rows]
        # Without spaces, "spiderman" is in "spider man", and "jk" in "j k rowling".
        self._text = "\n".join(self._keys).replace(" ", "")
        self._lines = self._text.split("\n")
        self._ends = np.cumsum(np.fromiter(map(len, self._lines), int) + 1)

    def match(self, words: list[str], is_typing: bool) -> list[list[int]]:
        """Return five tiers of keys.

        The words are the whole title; begin it; are all there; begin other words; are inside some.
        """
        needed, end = _drop_fillers(words), "" if is_typing else r"\b"
        starts = list(map(_to_word_start, needed))
        has_starts = _compile_all(starts)
        has_words = _compile_all([*(rf"{start}\b" for start in starts[:-1]), starts[-1] + end])
        opening = r"(?: (?:the|an?|and)\b)* ?".join(" ?".join(word) for word in needed)
        opens = re.compile(rf"(?:(?:the|an?) )?{opening}{end}")
        title = _squeeze(" ".join(words))
        tiers: list[list[int]] = [[], [], [], [], []]
        for row in self._find_rows(needed):
            key = self._keys[row]
            if opens.match(key):
                tier = int(is_typing or self._squeeze_title(row) != title)
            elif has_starts.match(key):
                tier = 2 if has_words.match(key) else 3
            elif all(word in key for word in needed):
                tier = 4
            else:
                continue
            tiers[tier].append(self.item_ids[row])
        return tiers

    def correct(self, words: list[str]) -> list[str]:
        """Return the spelling with the fewest edits that some item has, or [] if there is none."""
        needed = _drop_fillers(words)
        spellings = {word: self._list_spellings(word) for word in needed}
        rows = set.intersection(*map(self._find_any, spellings.values()))
        phrases: Counter[tuple[str, ...]] = Counter()
        starts = {s: re.compile(_to_word_start(s)) for near in spellings.values() for s in near}
        for row in sorted(rows)[:: len(rows) // SAMPLED_ROWS + 1]:
            key = self._keys[row]
            phrase = [next((s for s in spellings[w] if starts[s].search(key)), "") for w in needed]
            phrases[tuple(phrase)] += all(phrase)
        edits = {phrase: sum(map(OSA.distance, needed, phrase, strict=True)) for phrase in +phrases}
        if not edits:
            return []
        best = min(edits, key=lambda phrase: (edits[phrase], -phrases[phrase]))
        replacements = dict(zip(needed, best, strict=True))
        return [replacements.get(word, word) for word in words]

    @cached_property
    def _vocabulary(self) -> list[str]:
        return sorted(set(" ".join(self._keys).split()))

    def _list_spellings(self, word: str) -> list[str]:
        """The nearest first. A swap of two letters is one edit, and a long word may have two."""
        if len(word) < 3 or word.isdecimal():
            return [word]
        most = 1 if len(word) < 8 else 2
        near = process.extract(
            word, self._vocabulary, scorer=OSA.distance, score_cutoff=most, limit=SPELLINGS
        )
        return [word, *(spelling for spelling, *_ in near)]

    def _find_any(self, words: list[str]) -> set[int]:
        return {row for word in words for row in self._find_rows([word])}

    def _find_rows(self, words: list[str]) -> list[int]:
        """Return the rows that hold all these words' letters, whatever the spaces."""
        longest, *others = sorted(words, key=len, reverse=True)
        places = [match.start() for match in re.finditer(f"{longest}.*", self._text)]
        rows: list[int] = self._ends.searchsorted(places, "right").tolist()
        for word in others:
            rows = [row for row in rows if word in self._lines[row]]
        return rows

    def _squeeze_title(self, row: int) -> str:
        return _squeeze(fold(_BRACKETS.sub("", self._titles[row])))


@lru_cache(maxsize=1)
def _load_index(stamp: int) -> Index:
    """The stamp changes with any item's title, but not with its price or stock."""
    rows = Item.objects.values_list("pk", "title", "search_key")
    return Index(sorted(rows, key=lambda row: (row[2], row[0])))


def _drop_fillers(words: list[str]) -> list[str]:
    return [word for word in words if word not in FILLERS] or words


def _to_word_start(word: str) -> str:
    """Return a pattern for words that begin with these letters, with or without spaces."""
    return rf"\b{' ?'.join(word)}"


def _squeeze(title: str) -> str:
    return _ARTICLES.sub("", title).replace(" and ", "").replace(" ", "")


def _compile_all(patterns: list[str]) -> re.Pattern[str]:
    """Return one pattern that matches a text in which each of these is found."""
    return re.compile("".join(f"(?=.*?{pattern})" for pattern in patterns))


def _find_by_isbn(text: str) -> list[int]:
    """Either length of an ISBN finds the other, as an alias or as an item's own id."""
    typed = re.sub(r"(?i)^\s*isbn:?", "", text)
    if not (number := read_isbn(typed).removeprefix("isbn:")):
        return []
    numbers = {number, long := isbn.to_isbn13(number)}
    numbers |= {isbn.to_isbn10(long)} if long.startswith("978") else set()
    aliases = [f"{prefix}:{one}" for prefix in ("isbn", "isbn13") for one in numbers]
    by_alias = Item.objects.filter(aliases__name__in=aliases).values_list("pk", flat=True)
    return sorted({*by_alias, *Item.objects.keys_of(numbers).values()})
