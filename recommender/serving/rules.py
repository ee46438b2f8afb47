"""The rules that a caller may put on a list, as the API and the commands spell them."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ratings.errors import InputError
from ratings.models import Category, Item
from recommender.content.names import list_creators
from recommender.engine.data.attributes import ORDERINGS, Condition
from recommender.engine.ranking.filters import Query
from recommender.engine.ranking.order import PROMOTION_RUN
from recommender.serving.attributes import FIELDS, to_number, to_text
from recommender.serving.snapshot import current_snapshot

DEFAULT_LIMIT = 10
MAX_LIMIT = 1000
MAX_CAPS = 10
MAX_CONDITIONS = 20
MAX_RULE_LENGTH = 500
FACETS = ("category", "creator", "group")
REPEATED = ("category", "exclude_category", "exclude", "where", "max_per", "promote")
_CHOICES = {"series": "next", "seen": "only", "include_seen": "true", "expand": "item"}
_COUNTED = re.compile(r"(?P<name>[^\0]+):(?P<count>[1-9][0-9]{0,5})")
_CONDITION = re.compile(r"(?P<name>[^\0<>=]+?)(?P<operator>!=|<=?|>=?|=)(?P<value>[^\0<>=][^\0]*)")
_DATE = re.compile(r"\d{4}-(0[1-9]|1[0-2])(-[0-3]\d([T ][\d:.]+Z?)?)?")


class RuleError(InputError):
    """A fault in one of a list's options."""

    def __init__(self, option: str, message: str) -> None:
        super().__init__(message)
        self.option = option


def build_query(options: Mapping[str, Any]) -> Query:
    """Check the options against the catalogue. Those that repeat are lists of text."""

    def read(option: str, parse: Callable[[Sequence[str]], Any], nothing: Any) -> Any:
        try:
            return parse(options[option]) if options.get(option) else nothing
        except InputError as error:
            raise RuleError(option, str(error)) from None

    return Query(
        options.get("limit", DEFAULT_LIMIT),
        options.get("offset", 0),
        category_ids=read("category", Category.objects.ids_of, ()),
        excluded_category_ids=read("exclude_category", Category.objects.ids_of, ()),
        excluded_ids=read("exclude", lambda ids: [*Item.objects.keys_of(ids).values()], ()),
        include_seen=bool(options.get("include_seen") or options.get("seen")),
        only_bought=bool(options.get("seen")),
        next_volumes=bool(options.get("series")),
        conditions=read("where", _parse_conditions, ()),
        max_per=read("max_per", _parse_caps, {}),
        promoted=read("promote", _parse_promotions, {}),
        single_variants=True,
    )


def read_rules(text: str) -> dict[str, Any]:
    """Return the options that are written one a line, as in "where=price<20"."""
    options: dict[str, Any] = {}
    for line in filter(str.strip, text.splitlines()):
        name, _, value = map(str.strip, line.partition("="))
        if name in REPEATED and value:
            options.setdefault(name, []).append(value)
        elif _CHOICES.get(name) == value:
            options[name] = value
        elif name == "limit" and re.fullmatch("[1-9][0-9]{0,3}", value) and int(value) <= MAX_LIMIT:
            options[name] = int(value)
        else:
            known = [f"limit=1 to {MAX_LIMIT}", *(f"{option}=…" for option in REPEATED)]
            known += [f"{option}={choice}" for option, choice in _CHOICES.items()]
            raise InputError(f"{line.strip()[:50]!r} is none of {', '.join(known)}.")
    return options


def combine_rules(stored: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Restrictions add up. Any other option that is given replaces the stored one."""
    added = [name for name in REPEATED if name != "category"]
    return {**stored, **given} | {n: [*stored.get(n, []), *given.get(n, [])] for n in added}


def _parse_conditions(texts: Sequence[str]) -> list[Condition]:
    _check_size(texts, MAX_CONDITIONS)
    conditions = list(map(_parse_condition, texts))
    check_attributes([condition.name for condition in conditions], " Name one, or creator or year.")
    return conditions


def _parse_condition(text: str) -> Condition:
    if not (match := _CONDITION.fullmatch(text)) or not match["value"].strip():
        raise InputError(f"Write {text[:50]!r} as a name, one of = != < <= > >=, and a value.")
    name, operator, value = match["name"].strip(), match["operator"], match["value"].strip()
    number = to_number(value)
    if operator in ORDERINGS and (
        name == "creator" or (math.isnan(number) and not _DATE.fullmatch(value))
    ):
        raise InputError(f"In {text[:50]!r}, {operator} needs a number, or a date like 2024-01-31.")
    if name == "creator":
        return Condition(name, operator, next(iter(list_creators(value)), ""))
    return Condition(name, operator, to_text(value), number)


def _parse_caps(texts: Sequence[str]) -> dict[str, int]:
    """Of two for one name, the lower holds."""
    caps = dict(sorted(_parse_counts(texts, "creator:3"), reverse=True))
    check_attributes(
        [name for name in caps if name not in FACETS], " Name one, or creator, group or category."
    )
    return caps


def _parse_promotions(texts: Sequence[str]) -> dict[int, int]:
    """Of two for one category, the higher holds."""
    counts = dict(sorted(_parse_counts(texts, "Sale:2")))
    if sum(counts.values()) > PROMOTION_RUN:
        raise InputError(f"Together these may claim up to {PROMOTION_RUN} of each ten places.")
    return {Category.objects.ids_of([name])[0]: count for name, count in counts.items()}


def _parse_counts(texts: Sequence[str], example: str) -> list[tuple[str, int]]:
    _check_size(texts, MAX_CAPS)
    counts = []
    for text in texts:
        if not (match := _COUNTED.fullmatch(text)):
            raise InputError(f"Write {text[:50]!r} as a name and a count, such as {example}.")
        counts.append((match["name"], int(match["count"])))
    return counts


def _check_size(texts: Sequence[str], most: int) -> None:
    if len(texts) > most:
        raise InputError(f"A list may have up to {most} of these.")
    if max(map(len, texts)) > MAX_RULE_LENGTH:
        raise InputError(f"A rule may have up to {MAX_RULE_LENGTH} characters.")


def check_attributes(names: Sequence[str], others: str = "") -> None:
    if names := [name for name in names if name not in FIELDS]:
        look_up = current_snapshot().catalogue.read_attribute
        if unknown := [name for name in names if not len(look_up(name).item_ids)]:
            raise InputError(f"No item has the attribute {unknown[0][:100]!r}.{others}")
