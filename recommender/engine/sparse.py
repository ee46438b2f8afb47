"""A sparse matrix in NumPy alone, so that web processes need not load SciPy."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from recommender.engine.arrays import Array

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Entries = tuple[Array, Array, Array]  # each entry's row, column and value
FEW_SUMS = 8  # for more, SciPy is several times as fast. A request never needs it.


@dataclass(frozen=True, eq=False)
class SparseRows:
    """Row r has the entries starts[r]:starts[r + 1]. Every row past the last is empty."""

    starts: Array = field(default_factory=lambda: np.zeros(1, np.int32))
    columns: Array = field(default_factory=lambda: np.empty(0, np.int32))
    values: Array = field(default_factory=lambda: np.empty(0, np.float32))

    @classmethod
    def build(cls, rows: Array, columns: Array, values: Array | float = 1) -> Self:
        order = np.argsort(rows, kind="stable")
        starts = np.append(0, np.bincount(rows).cumsum()).astype(np.int32)
        values = np.broadcast_to(values, len(rows))
        return cls(starts, columns[order].astype(np.int32), values[order].astype(np.float32))

    def __len__(self) -> int:
        """The number of entries."""
        return len(self.columns)

    @cached_property
    def rows(self) -> Array:
        """Each entry's row."""
        return np.repeat(np.arange(len(self.starts) - 1, dtype=np.int32), np.diff(self.starts))

    @cached_property
    def transposed(self) -> Self:
        return self.build(self.columns, self.rows, self.values)

    def count(self, rows: Array) -> Array:
        """Return how many entries each of some rows has."""
        return self.starts.take(rows + 1, mode="clip") - self.starts.take(rows, mode="clip")

    def take(self, rows: Array) -> Entries:
        """Return the entries of some rows, each row numbered by its place among them."""
        ends = self.starts.take(rows + 1, mode="clip")
        sizes = ends - self.starts.take(rows, mode="clip")
        places = np.arange(len(rows)).repeat(sizes)
        entries = (ends - sizes.cumsum()).take(places) + np.arange(len(places))
        return places, self.columns.take(entries), self.values.take(entries)

    def list_columns(self, row: int) -> list[int]:
        if row + 1 >= len(self.starts):
            return []
        return self.columns[self.starts[row] : self.starts[row + 1]].tolist()

    def overlap(self, rows: Array, others: Array) -> Array:
        """Return whether each row has a column in common with the other in the same place."""
        pairs = zip(rows.tolist(), others.tolist(), strict=True)
        apart = [{*self.list_columns(a)}.isdisjoint(self.list_columns(b)) for a, b in pairs]
        return ~np.array(apart, bool)

    def add_up(self, rows: Array, weights: Array, width: int) -> Array:
        """Return the weighted sum of some rows, as a dense vector."""
        places, columns, values = self.take(rows)
        return np.bincount(columns, weights.take(places) * values, width)

    def add_up_each(self, sums: Sequence[tuple[Array, Array]], width: int) -> Array:
        """Like `add_up`, for several pairs of rows and weights. Return (pairs, width)."""
        if len(sums) <= FEW_SUMS:
            return np.array([self.add_up(rows, weights, width) for rows, weights in sums], "f4")
        rows, weights = (np.concatenate(column) for column in zip(*sums, strict=True))
        height = max(len(self.starts) - 1, rows.max(initial=0) + 1)
        chosen = self.to_scipy(height, width)[rows]
        terms = chosen.data * weights.astype(np.float32).repeat(np.diff(chosen.indptr))
        # Each sum's rows are read as one row, in which a column's entries add up.
        starts = chosen.indptr[np.cumsum([0, *(len(own) for own, _ in sums)])]
        return SparseRows(starts, chosen.indices, terms).to_scipy(len(sums), width).toarray()

    def multiply_each(self, vectors: Array, height: int) -> Array:
        """Return (vectors, height): this matrix times each of some dense vectors."""
        if len(vectors) > FEW_SUMS:
            return np.ascontiguousarray(vectors @ self.to_scipy(height, vectors.shape[1]).T)
        terms = (vector.take(self.columns) * self.values for vector in vectors)
        return np.array([np.bincount(self.rows, own, height) for own in terms], "f4")

    def look_up(self, rows: Array, columns: Array) -> Array:
        """Return a dense (rows, columns) block. No column may be named twice."""
        places, found, values = self.take(rows)
        # Other columns go to a spare last one.
        numbers = np.full(columns.max(initial=0) + 2, len(columns), np.int32)
        numbers[columns] = np.arange(len(columns))
        block = np.zeros((len(rows), len(columns) + 1), np.float32)
        block[places, numbers.take(found, mode="clip")] = values
        return block[:, :-1]

    def multiply(self, other: SparseRows) -> Self:
        """Return the matrix product."""
        entries, columns, values = other.take(self.columns)
        pairs = self.rows[entries].astype(np.int64) << 32 | columns
        pairs, which = np.unique(pairs, return_inverse=True)
        sums = np.bincount(which, self.values[entries] * values)
        return self.build(pairs >> 32, pairs & 0xFFFFFFFF, sums)

    def select(self, kept: Array) -> Self:
        """Keep the entries under a mask."""
        return self.build(self.rows[kept], self.columns[kept], self.values[kept])

    def replace_rows(self, rows: Array, places: Array, columns: Array) -> Self:
        """Give some rows other entries of 1, numbered as `take` numbers them, in order."""
        if all(map(np.array_equal, self.take(rows), (places, columns), strict=False)):
            return self  # with all that is cached
        kept = ~np.isin(self.rows, rows)
        entries = np.append(self.rows[kept], rows[places]), np.append(self.columns[kept], columns)
        return self.build(*entries)

    def keep_largest(self, count: int) -> Self:
        """Keep each row's `count` largest entries, all being positive. Ties go to the earlier."""
        places = np.empty(len(self), np.int32)
        # Positive floats are in the order of their bits, and one key sorts faster than two.
        keys = (self.rows.astype(np.int64) << 32) - self.values.view(np.int32)
        places[np.argsort(keys, stable=True)] = np.arange(len(self))
        return self.select(places - self.starts[self.rows] < count)

    def to_scipy(self, height: int, width: int) -> csr_array:
        """The result shares this matrix's arrays, so it must not be changed or sorted."""
        from scipy.sparse import csr_array

        starts = self.starts.take(np.arange(height + 1), mode="clip")
        return csr_array((self.values, self.columns, starts), (height, width))
