"""Find items by words of their title, year or creator, or by an ISBN, and forgive slips.

Each process keeps the items' search keys in memory, so both databases give the same results.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA
from stdnum import isbn

from ratings.importing.planning.cleaning import read_isbn
from ratings.models import Item, Revision
from ratings.models.catalogue import MAX_SEARCH_WORDS, ItemQuerySet
from ratings.text import fold

TITLE, OPENING, WHOLE_WORDS, WORD_STARTS, INSIDE_WORDS, NO_MATCH = range(6)  # tiers
FILLERS = {"the", "a", "an", "and", "by"}  # which a match need not have
SPELLINGS = 30  # of a word, that are tried
CORRECTIONS = 4  # that are searched for, if as many are equally near
SAMPLED_ROWS = 500  # in which spellings are counted
KEYS_A_QUERY = 900
_NUMBERS = zip(
    map(str, range(1, 13)),
    ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii"],
    [
        "one",
        "two",
        "three",
        "four",
        "five",
        "six",
        "seven",
        "eight",
        "nine",
        "ten",
        "eleven",
        "twelve",
    ],
    strict=True,
)
_SAME_NUMBER = {word: list(forms) for forms in _NUMBERS for word in forms}
_INITIALS = re.compile(r"(?<=\b[a-z]) (?=[a-z]\b)")  # the gaps in "j r r"
_BRACKETS = re.compile(r"\s\([^()]*\)")
_ARTICLES = re.compile(r"^(the|an?) | (the|an?)$")  # last in "Thing, The"


class Found(NamedTuple):
    """Items' keys, in tiers from the closest match down."""

    tiers: list[list[int]]
    corrections: Sequence[str] = ()  # what was looked for in place of the words given

    @property
    def item_ids(self) -> list[int]:
        return [item_id for tier in self.tiers for item_id in tier]


def find_items(text: str, is_typing: bool = False) -> Found:
    """Hidden items are found too. While someone is typing, their last word may be unfinished."""
    if by_number := _find_by_isbn(text):
        return Found([by_number])
    if not (words := _INITIALS.sub("", fold(text)).split()[:MAX_SEARCH_WORDS]):
        return Found([list(Item.objects.search(text).values_list("pk", flat=True))])
    index = _load_index(Revision.load().catalogue)
    *at_word_starts, inside_words = index.match(words, is_typing)
    if any(at_word_starts) or not (corrections := index.correct(words)):
        return Found([*at_word_starts, inside_words])
    matches = [index.match(phrase, is_typing=False) for phrase in corrections]
    tiers = [list(chain(*same)) for same in zip(*matches, strict=True)]
    return Found(_drop_repeats([*tiers, inside_words]), list(map(" ".join, corrections)))


def filter_matches(items: ItemQuerySet, text: str) -> ItemQuerySet:
    """Narrow a query. Words that very many items have need no forgiving, so SQL finds those."""
    if text.strip() and len(item_ids := find_items(text).item_ids) <= KEYS_A_QUERY:
        return items.filter(pk__in=item_ids)
    return items.search(text)


def sort_by_title(item_ids: Sequence[int]) -> list[int]:
    known = _load_index(Revision.load().catalogue).item_ids
    return known[np.isin(known, item_ids)].tolist()


class Index:
    def __init__(self, rows: Sequence[tuple[int, str, str]]) -> None:
        """Each row has an item's key, title and search key."""
        self.item_ids = np.array([item_id for item_id, _, _ in rows], np.int64)
        self._titles = [title for _, title, _ in rows]
        self._keys = [f" {key} " for _, _, key in rows]
        # Without spaces, "spiderman" is in "spider man", and "jk" in "j k rowling".
        self._text = "\n".join(self._keys).replace(" ", "")
        self._lines = self._text.split("\n")
        self._ends = np.cumsum(np.fromiter(map(len, self._lines), int) + 1)

    def match(self, words: list[str], is_typing: bool) -> list[list[int]]:
        """Return the keys in each tier, from TITLE to INSIDE_WORDS."""
        needed, end = _drop_fillers(words), "" if is_typing else r"\b"
        rows = self._find_rows(*([word] for word in needed))
        keys = [self._keys[row] for row in rows]
        grades = [_grade(word, keys, is_typing and word == needed[-1]) for word in needed]
        tiers = np.max(grades, axis=0)
        opening = r"(?: (?:the|an?|and|by)\b)* ?".join(" ?".join(word) for word in needed)
        opens = re.compile(rf" (?:(?:the|an?) )?{opening}{end}").match
        title = "" if is_typing or FILLERS.issuperset(words) else _squeeze(" ".join(words))
        for n in np.flatnonzero(tiers == WHOLE_WORDS).tolist():
            if opens(keys[n]):
                tiers[n] = TITLE if title and self._has_title(rows[n], title) else OPENING
        item_ids = self.item_ids[rows]
        return [item_ids[tiers == tier].tolist() for tier in range(NO_MATCH)]

    def correct(self, words: list[str]) -> list[list[str]]:
        """Return the spellings of these words, among those of items, with the fewest edits."""
        needed = _drop_fillers(words)
        spellings = {word: self._list_spellings(word) for word in needed}
        rows = self._find_rows(*map(list, spellings.values()))
        # The last word may be unfinished, and any may be joined from several, but only as typed.
        finders = {
            word: [
                (s, re.compile(_to_word_start(s) + " " * (s != word or s.isdecimal())).search)
                for s in near
            ]
            for word, near in spellings.items()
        }
        phrases: Counter[tuple[str, ...]] = Counter()
        for row in rows[:: len(rows) // SAMPLED_ROWS + 1]:
            key = self._keys[row]
            phrase = tuple(next((s for s, find in finders[w] if find(key)), "") for w in needed)
            phrases[phrase] += all(phrase)
        edits = {p: sum(spellings[w][s] for w, s in zip(needed, p, strict=True)) for p in +phrases}
        nearest = [
            p for p, _ in phrases.most_common() if p in edits and edits[p] == min(edits.values())
        ]
        return [
            [phrase[needed.index(word)] if word in needed else word for word in words]
            for phrase in nearest[:CORRECTIONS]
        ]

    @cached_property
    def _vocabulary(self) -> list[str]:
        return sorted(set(" ".join(self._keys).split()))

    def _list_spellings(self, word: str) -> dict[str, int]:
        """Return each with its edits, the nearest first. A swap of two letters is one edit."""
        same = dict.fromkeys([word, *_SAME_NUMBER.get(word, ())], 0)
        if len(word) < 3 or word.isdecimal():
            return same
        most = 1 if len(word) < 8 else 2
        near = process.extract(
            word, self._vocabulary, scorer=OSA.distance, score_cutoff=most, limit=SPELLINGS
        )
        return same | {spelling: edits for spelling, edits, _ in near}

    def _find_rows(self, *words: list[str]) -> list[int]:
        """Return the rows that hold, whatever the spaces, a spelling of each of these words."""
        longest, *others = sorted(words, key=lambda spellings: -len(spellings[0]))
        places = [match.start() for match in re.finditer(f"(?:{'|'.join(longest)}).*", self._text)]
        rows: list[int] = self._ends.searchsorted(places, "right").tolist()
        for spellings in others:
            holds = re.compile("|".join(spellings)).search
            rows = [row for row in rows if holds(self._lines[row])]
        return rows

    def _has_title(self, row: int, squeezed: str) -> bool:
        title = self._titles[row]
        if len(title.partition("(")[0]) > 2 * len(squeezed) + 8:  # which saves folding most
            return False
        return _squeeze(fold(_BRACKETS.sub("", title))) == squeezed


@lru_cache(maxsize=1)
def _load_index(stamp: int) -> Index:
    """The stamp changes with any item's title, but not with its price or stock."""
    rows = Item.objects.values_list("pk", "title", "search_key")
    return Index(sorted(rows, key=lambda row: (row[2], row[0])))


def _drop_repeats(tiers: list[list[int]]) -> list[list[int]]:
    """Leave each item in the first tier that has it."""
    firsts = {item_id: n for n, tier in reversed([*enumerate(tiers)]) for item_id in tier}
    return [[key for key, first in firsts.items() if first == n] for n in range(len(tiers))]


def _drop_fillers(words: list[str]) -> list[str]:
    return [word for word in words if word not in FILLERS] or words


def _to_word_start(word: str) -> str:
    """Return a pattern for words that begin with these letters, with or without spaces."""
    return " " + " ?".join(word)


def _squeeze(title: str) -> str:
    return _ARTICLES.sub("", title).replace(" and ", "").replace(" ", "")


def _grade(word: str, keys: list[str], may_go_on: bool) -> list[int]:
    """Return how well each key has this word."""
    start, whole = f" {word}", f" {word}" if may_go_on else f" {word} "
    unfinished = INSIDE_WORDS if word.isdecimal() else WORD_STARTS  # a 2 is not the start of 2003
    find_spaced = re.compile(f"{_to_word_start(word)}( ?)").search

    def grade_spaced(key: str) -> int:
        if match := len(word) > 1 and find_spaced(key):
            return WHOLE_WORDS if match[1] or may_go_on else unfinished
        return INSIDE_WORDS if word in key else NO_MATCH

    return [
        WHOLE_WORDS if whole in key else unfinished if start in key else grade_spaced(key)
        for key in keys
    ]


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
