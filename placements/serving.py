"""Serve a placement's list to one person."""

import json
import time
import uuid
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from placements.models import DAY, Kind, Placement
from placements.recording import Served, recorder
from recommender.engine.ranking.filters import Query
from recommender.queries import fetch, fetch_models
from recommender.serving import lists
from recommender.serving.people import Person
from recommender.serving.rules import RuleError, read_rules

ROTATION_DAYS = 14
ROTATION_LISTS = 200  # a person's newest, which bounds the work
_SHOWN = f"""
    SELECT CAST(item_ids AS text) FROM placements_servedlist
    WHERE rater_id = (SELECT id FROM ratings_rater WHERE external_id = %s)
        AND placement_id = %s AND "timestamp" > %s AND is_first_page
    ORDER BY "timestamp" DESC LIMIT {ROTATION_LISTS}
"""


def find_placements(names: Sequence[str]) -> dict[str, Placement]:
    wanted = ", ".join(["%s"] * len(names))
    return {one.name: one for one in fetch_models(Placement, f"name IN ({wanted})", names)}


def rank_by_kind(
    kind: str, item_ids: Sequence[int], person: Person, query: Query
) -> lists.Recommendations:
    """The items are those that the list is about. It never holds them."""
    if kind in (Kind.SIMILAR, Kind.TOGETHER):
        if not item_ids:
            raise RuleError("item", "This list needs an item.")
        rank = lists.list_similar if kind == Kind.SIMILAR else lists.list_together
        return rank(item_ids, person, query)
    query = replace(query, excluded_ids=[*query.excluded_ids, *item_ids])
    if kind == Kind.RECOMMENDATIONS:
        return lists.recommend(person, query)
    return (lists.list_trending if kind == Kind.TRENDING else lists.list_popular)(person, query)


@dataclass
class Showing:
    """A placement as one person gets it."""

    placement: Placement
    user: str | None
    is_held_back: bool

    @classmethod
    def assign(cls, placement: Placement, user: str | None) -> Showing:
        return cls(placement, user, placement.holds_back(user))

    @property
    def kind(self) -> str:
        return self.placement.held_back_kind if self.is_held_back else self.placement.kind

    @cached_property
    def options(self) -> dict[str, Any]:
        other_rules = self.placement.held_back_rules if self.is_held_back else ""
        return read_rules(other_rules or self.placement.rules)

    def rank(self, item_ids: Sequence[int], person: Person, query: Query) -> lists.Recommendations:
        return rank_by_kind(self.kind, item_ids, person, self.rotate(person, query))

    def rotate(self, person: Person, query: Query) -> Query:
        return replace(query, demoted_ids=self._list_ignored(person, query.offset))

    def record_nothing(self, person: Person) -> None:
        """Keep someone who got no list in their group, or the groups would differ in who is in."""
        if self.placement.is_experimenting:
            self.record(person, [])

    def record(
        self, person: Person, results: Sequence[lists.Recommendation], offset: int = 0
    ) -> str:
        """Note that these results were shown, and return the list's id."""
        served = Served(
            uuid.uuid7().hex,
            self.placement.pk,
            person.rater_id or self.user,
            time.time(),
            [result.item.pk for result in results],
            is_first_page=not offset,
            is_held_back=self.is_held_back,
        )
        recorder.add(served)
        return served.id

    def _list_ignored(self, person: Person, offset: int) -> list[int]:
        """Return the items that were often on the person's first page, and that they left alone."""
        if not (most := self.placement.rotate_after) or not self.user:
            return []
        since = time.time() - ROTATION_DAYS * DAY
        rows = fetch(_SHOWN, [self.user, self.placement.pk, since])
        # A later page must not count the first page that it continues, or the two would not join.
        counts = Counter(
            item_id for (text,) in rows[bool(offset) :] for item_id in json.loads(text)
        )
        touched = {item_id for item_id, _, moment in person.ratings if (moment or 0) > since}
        touched |= {item_id for item_id, _, moment, _ in person.events if (moment or 0) > since}
        return [
            item_id for item_id, count in counts.items() if count >= most and item_id not in touched
        ]
