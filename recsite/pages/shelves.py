"""The site's own shelves, which staff steer as placements."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from placements.models import SHELVES
from placements.serving import Showing, find_placements
from ratings.errors import InputError
from recommender.engine.ranking.filters import Query
from recommender.serving.lists import Recommendation
from recommender.serving.rules import build_query
from recommender.serving.shelves import drop_likely_dislikes, for_pages
from recsite.pages.viewer import Card, Viewer

logger = logging.getLogger(__name__)


class Shelf(NamedTuple):
    results: list[Recommendation]
    list_id: str  # "" for a visitor, whose clicks cannot be stored


class ShelfFiller:
    """Fills the shelves of one page, with no item on two of them."""

    def __init__(self, viewer: Viewer) -> None:
        self._viewer = viewer
        self._placements = find_placements(list(SHELVES))
        self._shelves: list[Shelf] = []
        self._left_out: list[int] = []

    def leave_out(self, item_ids: Iterable[int]) -> None:
        """Keep these off the shelves that are filled from now on."""
        self._left_out += item_ids

    def fill(
        self,
        name: str,
        length: int,
        about: Sequence[int] = (),
        category_id: int | None = None,
        only_ids: Sequence[int] | None = None,
    ) -> None:
        """Add a shelf. One for a category stays short rather than offer a likely dislike."""
        rater, person = self._viewer.rater, self._viewer.person
        showing = Showing.assign(self._placements[name], rater.external_id if rater else None)
        results, list_id = [], ""
        try:
            query = replace(self._build_query(showing, length), only_ids=only_ids)
            if category_id is not None:
                results = self._rank_category(showing, query, category_id)
            elif only_ids != []:
                results = showing.rank(about, person, query).results
        except InputError as error:  # such as a category that has since been deleted
            logger.warning("The placement %r is empty: %s", name, error)
        if rater and results:
            list_id = showing.record(person, results)
        elif rater:
            showing.record_nothing(person)
        self._shelves.append(Shelf(results, list_id))
        self.leave_out(result.item.pk for result in results)

    def show(self) -> list[list[Card]]:
        shelves = self._viewer.show_lists(*(shelf.results for shelf in self._shelves))
        for cards, shelf in zip(shelves, self._shelves, strict=True):
            for card in cards:
                card.list_id = shelf.list_id
        return shelves

    def _build_query(self, showing: Showing, length: int) -> Query:
        query = for_pages(build_query({"limit": length} | showing.options))
        return replace(query, excluded_ids=[*query.excluded_ids, *self._left_out])

    def _rank_category(self, showing: Showing, query: Query, key: int) -> list[Recommendation]:
        if query.category_ids and key not in query.category_ids:
            return []
        longer = replace(query, category_ids=[key], limit=2 * query.limit)
        results = showing.rank([], self._viewer.person, longer).results
        return drop_likely_dislikes(results)[: query.limit]
