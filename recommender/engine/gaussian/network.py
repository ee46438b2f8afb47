from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from recommender.engine.arrays import Array
from recommender.engine.data.evidence import to_evidence
from recommender.engine.data.graph import NO_PARENT, list_edges

if TYPE_CHECKING:
    from pgmpy.models import LinearGaussianBayesianNetwork


@dataclass(frozen=True)
class Links:
    """Evidence x on sources[j] adds x · weights[j, k] to the posterior mean of targets[j, k]."""

    sources: Array  # item indexes, like the targets
    targets: Array  # (rows, width)
    weights: Array  # (rows, width), padded with 0

    @classmethod
    def allocate(cls, sources: Array, width: int) -> Links:
        weights = np.zeros((len(sources), width), np.float32)
        return cls(sources.astype(np.int32), np.zeros(weights.shape, np.int32), weights)


@dataclass(frozen=True)
class GaussianNetwork:
    """x_i = Σ_k weights[i, k] · x_parents[i, k] + noise with variance variances[i]."""

    nodes: Array  # each node's item index; parents come before their children
    is_member: Array  # the other nodes are context from outside the group
    parents: Array  # (nodes, most parents) positions in `nodes`, padded with NO_PARENT
    weights: Array
    variances: Array
    member_links: Links | None = None  # to members, from members
    context_links: Links | None = None  # and from the context

    @property
    def members(self) -> Array:
        return self.nodes[self.is_member]

    def strip(self) -> GaussianNetwork:
        """Drop the links, which are most of its size and serve only to build the scorer."""
        return replace(self, member_links=None, context_links=None)

    def list_edges(self) -> tuple[Array, Array, Array]:
        return list_edges(self.parents, self.weights)

    def suppose(self, nodes: Array, levels: Array) -> Array:
        """Each member's posterior mean if these nodes were rated so, and no others."""
        observed = np.zeros(len(self.nodes))
        observed[nodes] = to_evidence(levels)
        parents, children, weights = self.list_edges()

        def add_up(at: Array, terms: Array) -> Array:
            return np.bincount(at, terms, len(self.nodes))

        # x_i − (P x)_i / P_ii, for the precision P = (I − A)ᵀ D⁻¹ (I − A).
        surprises = (observed - add_up(children, weights * observed[parents])) / self.variances
        pulls = surprises - add_up(parents, weights * surprises[children])
        diagonal = 1 / self.variances + add_up(parents, weights**2 / self.variances[children])
        return observed - pulls / diagonal

    def to_pgmpy(self, names: list[str]) -> LinearGaussianBayesianNetwork:
        from pgmpy.factors.continuous import LinearGaussianCPD
        from pgmpy.models import LinearGaussianBayesianNetwork

        model = LinearGaussianBayesianNetwork()
        model.add_nodes_from(names)
        for child, name in enumerate(names):
            used = self.parents[child] != NO_PARENT
            parents = [names[parent] for parent in self.parents[child, used]]
            model.add_edges_from((parent, name) for parent in parents)
            beta = [0.0, *self.weights[child, used].tolist()]
            model.add_cpds(LinearGaussianCPD(name, beta, self.variances[child] ** 0.5, parents))
        return model
