from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from recommender.engine.arrays import Array, to_mask, top_k
from recommender.engine.data.history import History
from recommender.engine.data.mapping import MappingTable
from recommender.engine.discrete.network import DiscreteNetwork
from recommender.engine.discrete.states import liked_states, state_levels, to_states


@dataclass(frozen=True)
class DiscreteScorer:
    """Scores from the network that holds most of a person's items, and then from the next."""

    mapping: MappingTable
    starts: Array  # network n has rows starts[n]:starts[n + 1] of `joined`
    joined: DiscreteNetwork

    def score(self, histories: Sequence[History], eligible: Array, count: int) -> Array:
        """Return (people, items) scores, asking only as many networks as `count` items take.

        A score is the probability of a liked state, times the lowest score of the network before.
        """
        scores = np.zeros(eligible.shape)
        for row, history, wanted in zip(scores, histories, eligible, strict=True):
            lowest = 1.0
            for network, fresh in self._consult(history, wanted):
                own = self._infer(network, history)[fresh] @ self._liked * lowest
                row[network.nodes[fresh]], lowest = own, own.min()
                if np.count_nonzero(row) >= count:
                    break
        return scores

    def explain(self, history: History, items: Array) -> Array:
        """Return (items, history): how far each rating alone would move the chance of liking.

        By Bayes' rule that is P(liked) · (P(rating | liked) / P(rating) − 1), which takes one
        inference an item rather than one a rating.
        """
        effects = np.zeros((len(items), len(history)))
        for network, fresh in self._consult(history, to_mask(items, len(self.mapping.bits))):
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
        for network, fresh in self._consult(history, to_mask(items, len(self.mapping.bits))):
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

    def _consult(self, history: History, wanted: Array) -> Iterator[tuple[DiscreteNetwork, Array]]:
        """Yield networks, those that hold most of the rated items first.

        Each comes with its nodes whose items are wanted and were in no earlier network.
        """
        wanted = wanted.copy()
        counts = self.mapping.count(history.items)
        for position in top_k(counts, int(np.count_nonzero(counts))):
            network = self._networks[position]
            fresh = np.flatnonzero(wanted[network.nodes])
            wanted[network.nodes] = False
            if len(fresh):
                yield network, fresh

    def _locate(self, network: DiscreteNetwork, history: History) -> tuple[Array, Array, Array]:
        """For the rated items that the network holds: places in the history, nodes, states."""
        _, rated, nodes = np.intersect1d(history.items, network.nodes, True, return_indices=True)
        return rated, nodes, to_states(history.levels[rated], network.state_count)

    def _infer(self, network: DiscreteNetwork, history: History) -> Array:
        rated, nodes, _ = self._locate(network, history)
        return network.observe(nodes, history.levels[rated])
