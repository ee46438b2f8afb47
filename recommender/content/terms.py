"""The terms by which items are compared, in any language."""

import re
from array import array
from collections.abc import Iterable, Iterator
from functools import lru_cache
from hashlib import blake2b
from itertools import pairwise
from typing import Any

import numpy as np

from ratings.importing.histories.titles import split_year
from ratings.text import fold
from ratings.writing.catalogue import ItemRecord
from recommender.content.names import list_creators, read_volume
from recommender.engine.content.terms import PARTS, Part, Terms

MAX_TERMS = 60  # of each part of an item
MAX_CHARACTERS = 2000  # read from a description
STEM_LETTERS = 5
# Thai to Myanmar, Khmer, kana and Han are written without spaces, and Hangul glues words together.
_UNSPACED = re.compile("([\u0e00-\u11ff\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]+)")
_TAG = re.compile(r"</?[a-zA-Z][^<>]*(?:>|$)|&#?\w+;")


def collect_terms(records: Iterable[tuple[int, ItemRecord]]) -> Terms:
    """Given items' indexes and records, return their terms."""
    items, keys = array("i"), array("q")
    for item, record in records:
        for part, terms in _list_terms(record):
            keys.extend([_hash(term) + part for term in list(dict.fromkeys(terms))[:MAX_TERMS]])
        items.extend([item] * (len(keys) - len(items)))
    return Terms(np.array(items, np.int32), np.array(keys, np.int64))


def read_description(record: ItemRecord) -> str:
    """Return the start of an item's description, without the HTML that shops put there."""
    return _TAG.sub(" ", record.get("description", "")[:MAX_CHARACTERS])


def list_descriptive(attributes: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield the names and values that say what an item is: text, but no number, flag or address."""
    for name, given in sorted(attributes.items()):
        for value in given if isinstance(given, list) else [given]:
            if isinstance(value, str) and "://" not in value:
                yield name, value


def _list_terms(record: ItemRecord) -> Iterator[tuple[Part, Iterable[str]]]:
    title, year = split_year(record.get("title", ""))
    volume = read_volume(title, record.get("group", ""), None)
    if words := _split_words(volume.title):
        yield Part.TITLE, map(_stem, words)
        yield Part.PHRASE, map(" ".join, pairwise(words))
    if creator := record.get("creator"):
        yield Part.CREATOR, list_creators(creator)
    if volume.group:
        yield Part.GROUP, [volume.group]
    if categories := record.get("categories"):
        yield Part.CATEGORY, sorted(categories)
    if year := record.get("year") or year:  # near years share some of these spans
        spans = ((1, 0), (4, 0), (4, 2), (12, 0), (12, 6))
        yield Part.YEAR, [f"{length} {shift} {(year + shift) // length}" for length, shift in spans]
    if description := read_description(record):
        yield Part.DESCRIPTION, map(_stem, _split_words(description))
    if attributes := record.get("attributes"):
        pairs = list_descriptive(attributes)
        yield Part.ATTRIBUTE, [f"{name}={w}" for name, value in pairs for w in _split_words(value)]


def _split_words(text: str) -> list[str]:
    """Where a script has no spaces, each pair of neighbouring characters stands for a word."""
    folded = fold(text)
    if not folded.isascii():
        folded = _UNSPACED.sub(lambda run: f" {_pair_up(run[0])} ", folded)
    return folded.split()


def _stem(word: str) -> str:
    """Keep only a word's start, which joins its inflected forms in most languages."""
    return word[:STEM_LETTERS] if word.isalpha() else word


def _pair_up(characters: str) -> str:
    return " ".join(map("".join, pairwise(characters))) or characters


@lru_cache(maxsize=100_000)
def _hash(term: str) -> int:
    """Return a multiple of PARTS that is the same in every process."""
    return int.from_bytes(blake2b(term.encode(), digest_size=7).digest()) * PARTS
