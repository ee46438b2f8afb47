from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.data.graph import NO_PARENT, list_edges
from recommender.engine.discrete.states import liked_states, state_levels, to_states

if TYPE_CHECKING:
    from pgmpy.models import DiscreteBayesianNetwork

MAX_PARENTS = 2


@dataclass(frozen=True)
class DiscreteNetwork:
    """P(x_i = x | first parent = a, second parent = b) = tables[i, a, b, x].

    Parents come before their children, and a second parent is a parent of the first.
    A table is constant along the axis of a missing parent.
    """

    nodes: Array  # each node's item index
    parents: Array  # (nodes, 2) positions in `nodes`, or NO_PARENT
    tables: Array

    @property
    def members(self) -> Array:
        return self.nodes

    @property
    def state_count(self) -> int:
        return self.tables.shape[-1]

    def strip(self) -> DiscreteNetwork:
        return self

    def list_edges(self) -> tuple[Array, Array, Array]:
        """Return parents, children and weights: how far a child's mean moves with its parent."""
        means = self.tables @ state_levels(self.state_count)
        first = (means[:, -1] - means[:, 0]).mean(axis=1)
        second = (means[:, :, -1] - means[:, :, 0]).mean(axis=1)
        return list_edges(self.parents, np.column_stack([first, second]))

    def suppose(self, nodes: Array, levels: Array) -> Array:
        """Each node's posterior probability of a liked state if these nodes were rated so."""
        return self.observe(nodes, levels) @ liked_states(self.state_count)

    def observe(self, nodes: Array, levels: Array) -> Array:
        """Return (nodes, states) posteriors, given ratings."""
        return self.infer(nodes, np.eye(self.state_count)[to_states(levels, self.state_count)])

    def infer(self, nodes: Array, likelihoods: Array) -> Array:
        """Return (nodes, states) posteriors, given P(evidence | state) for some nodes.

        This is variable elimination from the last node to the first, which adds no edge, and
        one pass back, which reuses its factors for every posterior. Sums of logarithms keep
        any amount of evidence from underflowing.
        """
        size, states = len(self.nodes), self.state_count
        # What a node's eliminated children say about (its first or second parent, itself).
        inbox = np.zeros((size + 1, MAX_PARENTS, states, states))
        with np.errstate(divide="ignore"):
            inbox[nodes, 0] = np.log(likelihoods)[:, None, :]
        conditionals = np.empty(self.tables.shape)
        for layer, host, slot in reversed(self._layers):
            logs = inbox[layer, 0, :, None, :] + inbox[layer, 1, None, :, :]
            peak = logs.max(axis=-1, keepdims=True)
            factor = self.tables[layer] * np.exp(logs - peak)
            total = factor.sum(axis=-1, keepdims=True)
            conditionals[layer] = factor / total
            np.add.at(inbox, (host, slot), (np.log(total) + peak)[..., 0].swapaxes(1, 2))
        # P(its first or second parent, itself | evidence). The spare last row serves the roots.
        pairs = np.full(inbox.shape, 1 / states**2)
        for layer, host, slot in self._layers:
            family = pairs[host, slot].swapaxes(1, 2)[..., None] * conditionals[layer]
            pairs[layer, 0], pairs[layer, 1] = family.sum(axis=2), family.sum(axis=1)
        return pairs[:size, 0].sum(axis=1)

    @cached_property
    def _layers(self) -> list[tuple[Array, Array, Array]]:
        """For each depth: its nodes, their first parents, and which of their parents is shared."""
        hosts, seconds = self.parents.T
        slots = ((seconds != NO_PARENT) & (self.parents[hosts, 1] == seconds)).astype(int)
        depths = np.full(len(hosts) + 1, -1)
        for node, host in enumerate(hosts.tolist()):
            depths[node] = depths[host] + 1
        layers = [np.flatnonzero(depths == depth) for depth in range(depths.max() + 1)]
        return [(layer, hosts[layer], slots[layer]) for layer in layers]

    def to_pgmpy(self, names: list[str]) -> DiscreteBayesianNetwork:
        """Convert the network. Its states are s1, s2, … from the bottom of the scale to the top."""
        from pgmpy.factors.discrete import TabularCPD
        from pgmpy.models import DiscreteBayesianNetwork

        states = [f"s{n + 1}" for n in range(self.state_count)]
        model = DiscreteBayesianNetwork()
        model.add_nodes_from(names)
        for name, row, table in zip(names, self.parents, self.tables, strict=True):
            parents = [names[parent] for parent in row if parent != NO_PARENT]
            values = [table[0, 0], table[:, 0], table][len(parents)].reshape(-1, len(states)).T
            labels = dict.fromkeys([name, *parents], states)
            sizes = [len(states)] * len(parents)
            model.add_edges_from((parent, name) for parent in parents)
            model.add_cpds(TabularCPD(name, len(states), values, parents, sizes, labels))
        return model
