"""From each network's links to those of the whole model."""

from collections.abc import Iterable

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.compiling import kernel
from recommender.engine.gaussian.links import WIDTH
from recommender.engine.gaussian.network import GaussianNetwork, Links
from recommender.engine.gaussian.selection import keep_strongest
from recommender.engine.mapping import MappingTable


def average_links(networks: Iterable[GaussianNetwork], mapping: MappingTable, dated: bool) -> Links:
    """Average each target's weights over the networks in which it is a member, one at a time."""
    shares = np.bitwise_count(mapping.bits).sum(axis=1, dtype=np.float32).clip(1)
    merged = Links.allocate(np.arange(len(shares)), 2 if dated else 1, min(WIDTH, len(shares)))
    for network in networks:
        for part in (network.member_links, network.context_links):
            assert part, "the network has been stripped"
            _merge(part.sources, part.targets, part.weights, shares, merged.targets, merged.weights)
    return merged


@kernel(error_model="numpy")
def _merge(
    sources: Array, targets: Array, parts: Array, shares: Array, kept: Array, weights: Array
) -> None:
    """Add one network's links to those kept so far, and keep the strongest of both."""
    slots = np.full(len(kept), -1, np.int32)
    found = np.empty(kept.shape[1] + targets.shape[1], np.int32)
    sums = np.empty((len(weights), len(found)), np.float32)
    for row, item in enumerate(sources):
        size = 0
        while size < kept.shape[1] and (weights[0, item, size] or weights[-1, item, size]):
            found[size], slots[kept[item, size]] = kept[item, size], size
            sums[0, size], sums[-1, size] = weights[0, item, size], weights[-1, item, size]
            weights[0, item, size] = weights[-1, item, size] = 0
            size += 1
        for k in range(targets.shape[1]):
            target = targets[row, k]
            if slots[target] < 0:
                slots[target], found[size] = size, target
                sums[0, size] = sums[-1, size] = 0
                size += 1
            for layer in range(len(sums)):
                sums[layer, slots[target]] += parts[layer, row, k] / shares[target]
        keep_strongest(item, size, found, sums, kept, weights)
        for slot in range(size):
            slots[found[slot]] = -1
