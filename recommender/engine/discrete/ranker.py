from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.discrete.network import DiscreteNetwork
from recommender.engine.discrete.states import liked_states, state_levels, to_states
from recommender.engine.history import History
from recommender.engine.leaders import best_first
from recommender.engine.mapping import MappingTable


@dataclass(frozen=True)
class DiscreteRanker:
    """The network that holds most of the rated items answers; when it runs out, the next does."""

    mapping: MappingTable
    starts: Array  # network n has rows starts[n]:starts[n + 1] of `joined`
    joined: DiscreteNetwork

    def rank(
        self, history: History, eligible: Array, count: int, discount: Callable[[Array], Array]
    ) -> tuple[Array, Array]:
        """An item's score is its probability of a liked state, times the last network's lowest."""
        items, scores = np.empty(0, int), np.empty(0)
        for network, fresh in self._consult(history, eligible):
            chances = self._infer(network, history) @ self._liked * discount(network.nodes)
            fresh = fresh[chances[fresh] > 0]
            best = fresh[best_first(chances[fresh], count - len(items))]
            items = np.append(items, network.nodes[best])
            scores = np.append(scores, chances[best] * (scores[-1] if len(scores) else 1))
            if len(items) == count:
                break
        return items, scores

    def explain(self, history: History, items: Array) -> Array:
        """Return (items, history): how far each rating alone would move the chance of liking.

        By Bayes' rule that is P(liked) · (P(rating | liked) / P(rating) − 1), which takes one
        inference an item rather than one a rating.
        """
        effects = np.zeros((len(items), len(history)))
        for network, fresh in self._consult(history, self._mask(items)):
            rated, nodes, states = self._locate(network, history)
            prior = network.infer(nodes[:0], np.empty((0, network.state_count)))
            for node in fresh:
                given_liked = network.infer(np.array([node]), self._liked[None].astype(float))
                lift = given_liked[nodes, states] / prior[nodes, states]
                row = np.flatnonzero(items == network.nodes[node])[0]
                effects[row, rated] = prior[node] @ self._liked * (lift - 1)
        return effects

    def expect(self, history: History, items: Array) -> Array:
        """Each item's posterior mean level, or NaN if no network that answers holds it."""
        levels = np.full(len(self.mapping.bits), np.nan)
        for network, fresh in self._consult(history, self._mask(items)):
            posteriors = self._infer(network, history)[fresh]
            levels[network.nodes[fresh]] = posteriors @ state_levels(network.state_count)
        return levels[items]

    @cached_property
    def _networks(self) -> list[DiscreteNetwork]:
        nodes, parents, tables = self.joined.nodes, self.joined.parents, self.joined.tables
        spans = (slice(*span) for span in pairwise(self.starts))
        return [DiscreteNetwork(nodes[span], parents[span], tables[span]) for span in spans]

    @cached_property
    def _liked(self) -> Array:
        return liked_states(self.joined.state_count)

    def _mask(self, items: Array) -> Array:
        return np.bincount(items, minlength=len(self.mapping.bits)) > 0

    def _consult(self, history: History, wanted: Array) -> Iterator[tuple[DiscreteNetwork, Array]]:
        """Networks in the mapping table's order, each with the wanted nodes that are new in it."""
        wanted = wanted.copy()
        counts = self.mapping.count(history.items)
        for position in best_first(counts, int(np.count_nonzero(counts))):
            network = self._networks[position]
            fresh = np.flatnonzero(wanted[network.nodes])
            wanted[network.nodes] = False
            if len(fresh):
                yield network, fresh

    def _locate(self, network: DiscreteNetwork, history: History) -> tuple[Array, Array, Array]:
        """The ratings that the network holds: their places in the history, nodes and states."""
        _, rated, nodes = np.intersect1d(history.items, network.nodes, True, return_indices=True)
        return rated, nodes, to_states(history.levels[rated], network.state_count)

    def _infer(self, network: DiscreteNetwork, history: History) -> Array:
        rated, nodes, _ = self._locate(network, history)
        return network.observe(nodes, history.levels[rated])
