"""The discrete engine beside pgmpy, on MovieLens 100K."""

from pathlib import Path

import numpy as np
import pandas as pd
from pgmpy.causal_discovery import HillClimbSearch
from pgmpy.inference import VariableElimination

from benchmarks.timing import report, time_median, time_once
from ratings.importing.formats.sources import Source
from recommender.engine.discrete.k2 import search_parents
from recommender.engine.discrete.learning import DiscreteLearner, observe
from recommender.engine.discrete.states import to_states
from recommender.engine.settings import Settings
from recommender.evaluation.datasets import read_movielens


def run(folder: Path) -> None:
    data = read_movielens(Source(folder / "ml-100k"), None)
    largest = max(data.categories, key=len)
    network = DiscreteLearner(data.matrix).learn(largest, Settings())
    history = data.matrix.history(0)
    _, rated, nodes = np.intersect1d(history.items, network.nodes, return_indices=True)
    states = to_states(history.levels[rated], 5)
    names = [f"n{item}" for item in network.nodes]
    evidence = {names[node]: f"s{state + 1}" for node, state in zip(nodes, states, strict=True)}
    reference = VariableElimination(network.to_pgmpy(names))
    asked = [name for name in names if name not in evidence]
    report(
        f"All posteriors of the {len(names)}-node network",
        time_median(lambda: network.infer(nodes, np.eye(5)[states]), runs=21),
        "pgmpy",
        time_once(lambda: [reference.query([n], evidence, show_progress=False) for n in asked]),
    )

    genre = min(data.categories, key=lambda items: abs(len(items) - 92))
    table, _ = observe(data.matrix, data.matrix.by_popularity(genre), Settings())
    frame = pd.DataFrame(table.T).rename(columns=str).astype("category")
    search = HillClimbSearch("k2", max_indegree=2, return_type="dag", show_progress=False)
    report(
        f"Structure of a {len(genre)}-item genre",
        time_median(lambda: search_parents(table, 5, np.ones((len(genre), len(genre)), bool))),
        "pgmpy's hill climbing",
        time_once(lambda: search.fit(frame)),
    )
