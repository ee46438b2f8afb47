from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from recommender.engine.arrays import Array

OWN_NETWORKS = 100  # this many of the largest categories have their own, whatever they overlap


@dataclass(frozen=True)
class MappingTable:
    """For each item, a bit set of the networks in which it is a member."""

    bits: Array  # (items, ⌈networks / 8⌉) bytes, the first network in the highest bit
    network_count: int

    @classmethod
    def build(cls, members: Sequence[Array], item_count: int) -> Self:
        bits = np.zeros((item_count, -(-len(members) // 8)), np.uint8)
        for network, items in enumerate(members):
            bits[items, network // 8] |= 0x80 >> network % 8
        return cls(bits, len(members))

    @cached_property
    def is_unplaced(self) -> Array:
        """For each item, whether no network holds it."""
        return np.asarray(~self.bits.any(axis=1))

    def look_up(self, items: Array) -> Array:
        """Return (items, networks) of 0 and 1."""
        return np.unpackbits(self.bits[items], axis=1, count=self.network_count)

    def count(self, items: Array) -> Array:
        """How many of the items each network holds."""
        return self.look_up(items).sum(axis=0, dtype=np.int64)
