"""The SQL that merges incoming ratings into the stored ones, on SQLite and PostgreSQL alike.

Of two rows for the same rater and item, the winner is the one that has a value; failing that,
the one with the later timestamp, undated counting as earliest; failing that, the later arrival.
"""

from collections.abc import Iterable

from ratings.writing.counts import Conflict, Counts
from ratings.writing.staging import Batch, sort_out

# The rater's id, the item's id, the value on the site's scale, and Unix time.
RatingRow = tuple[str, str, float | None, float | None]


def _precedence(table: str) -> list[str]:
    """The expressions by which rows are compared: the greater row wins."""
    return [f"{table}.value IS NOT NULL", f'coalesce({table}."timestamp", -1e300)']


def _differ(one: str, other: str, column: str) -> str:
    return f'coalesce({one}."{column}", -1e300) <> coalesce({other}."{column}", -1e300)'


_COLUMNS = 'arrival, rater, item, value, "timestamp"'
# Place 1 is the winner among the incoming rows for one rater and item.
_RANK = f"""
    SELECT {_COLUMNS}, row_number() OVER (
        PARTITION BY rater, item ORDER BY {" DESC, ".join(_precedence("raw"))} DESC, arrival DESC
    ) AS place
    FROM {{source}} AS raw
"""
_KEYED = """
    {rows} JOIN ratings_rater ON ratings_rater.external_id = incoming.rater
    JOIN ratings_item ON ratings_item.external_id = incoming.item
"""
_WITH_STORED = f"""
    {_KEYED} LEFT JOIN ratings_rating AS stored
        ON stored.rater_id = ratings_rater.id AND stored.item_id = ratings_item.id
"""
# A subquery, since PostgreSQL would do a join by reading all the ratings for every batch.
_COUNT = f"""
    SELECT count(*), count(*) FILTER (WHERE place = 1 AND (
        SELECT id FROM ratings_rating
        WHERE rater_id = ratings_rater.id AND item_id = ratings_item.id
    ) IS NULL) FROM {_KEYED}
"""
_UPSERT = f"""
    INSERT INTO ratings_rating AS stored (rater_id, item_id, value, "timestamp")
    SELECT ratings_rater.id, ratings_item.id, value, "timestamp" FROM {_KEYED} WHERE place = 1
    ORDER BY {{order}} -- every writer locks in one order, so none deadlocks
    ON CONFLICT (rater_id, item_id) DO UPDATE
    SET value = excluded.value, "timestamp" = excluded."timestamp"
    WHERE ({", ".join(_precedence("excluded"))}) >= ({", ".join(_precedence("stored"))})
        AND ({_differ("excluded", "stored", "value")}
            OR {_differ("excluded", "stored", "timestamp")})
"""
_CONFLICTS = f"""
    SELECT arrival, rater, item, incoming.value, incoming."timestamp",
        stored.value, stored."timestamp"
    FROM {_WITH_STORED}
    WHERE stored.value IS NOT NULL AND {_differ("incoming", "stored", "value")} ORDER BY arrival
"""
_FIND = f"""
    SELECT rater, item, stored.value, stored."timestamp" FROM {_WITH_STORED}
"""


class RatingBatch(Batch):
    COLUMNS = {
        "arrival": "bigint",
        "rater": "text",
        "item": "text",
        "value": "float8",
        "timestamp": "float8",
    }
    SORTING = _RANK
    TALLY = "place"
    KEY = "rater, item"
    ORDER = "rater, item, place"

    def store(self) -> Counts:
        ((total, created),) = self.fetch(_COUNT)
        changed = self.change(_UPSERT)
        created = min(created, changed)  # another writer may have stored the same row meanwhile
        counts = Counts(created, changed - created, total - changed)
        if changed < total:
            counts.note_conflicts([Conflict(*row) for row in self.fetch(_CONFLICTS)])
        return counts


def find_rating(user: str, item: str) -> RatingRow:
    """Return what is stored for a known user and item: no value and no time, if nothing is."""
    return sort_out(RatingBatch, [(0, user, item, None, None)], _FIND)[0]


def pick_winners(rows: Iterable[RatingRow]) -> list[RatingRow]:
    """Without storing any, return the rows that would win, in their order of arrival."""
    numbered = ((arrival, *row) for arrival, row in enumerate(rows))
    winners = sort_out(RatingBatch, numbered, f"SELECT {_COLUMNS} FROM {{rows}} WHERE place = 1")
    return [row[1:] for row in sorted(winners)]
