"""How well `together/` completes Online Retail's later orders, beside `similar/` and counts."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from django.core.management import call_command

from ratings.models import Item
from recommender.engine.ranking.filters import Query
from recommender.engine.selection.metrics import LIST_LENGTH, score_ndcg
from recommender.serving.lists import Recommendations, list_similar, list_together
from recommender.serving.people import Person


def run(folder: Path, start: float = 0.9, end: float = 1) -> None:
    """Train on the lines before one quantile of time, and test on orders until another."""
    lines = pd.read_csv(folder / "online-retail/orders.csv.gz", dtype=str)
    is_sale = (lines["Quantity"].astype(float) > 0) & (lines["UnitPrice"].astype(float) > 0)
    lines = lines[is_sale & lines["StockCode"].str.match(r"\d")]  # not postage and fees
    times = pd.to_datetime(lines["InvoiceDate"])
    past = lines[times < times.quantile(start)]
    later = lines[times.between(times.quantile(start), times.quantile(end))]
    with tempfile.TemporaryDirectory() as scratch:
        past.to_csv(path := Path(scratch, "orders.csv"), index=False)
        for command in (
            ["migrate", "-v0"],
            ["flush", "--no-input"],
            ["import_ratings", path],
            ["train"],
        ):
            call_command(*command)
    compare(list_orders(past), list_orders(later.dropna(subset="CustomerID")))


def list_orders(lines: pd.DataFrame) -> list[np.ndarray]:
    """Return each order's items, by their keys, in a random order. Unknown ones are left out."""
    keys = lines["StockCode"].map(dict(Item.objects.values_list("external_id", "pk"))).dropna()
    rng = np.random.default_rng(0)
    return [
        rng.permutation(np.unique(own)) for _, own in keys.astype(int).groupby(lines["InvoiceNo"])
    ]


def compare(past: list[np.ndarray], later: list[np.ndarray]) -> None:
    counts = np.zeros((Item.objects.latest("pk").pk + 1,) * 2, np.float32)
    for items in past:
        counts[np.ix_(items, items)] += 1

    def count(given: list[int]) -> np.ndarray:
        order = np.argsort(-counts[given].sum(axis=0))
        return order[~np.isin(order, given)][:LIST_LENGTH]

    methods: list[tuple[str, int, Callable[[list[int]], np.ndarray]]] = [
        ("similar/", 1, lambda given: to_keys(list_similar(given, Person(), Query())))
    ]
    for size in (1, 3):
        methods += [("co-occurrence counts", size, count)]
        methods += [
            ("together/", size, lambda given: to_keys(list_together(given, Person(), Query())))
        ]
    for name, size, complete in methods:
        orders = [items for items in later if len(items) > size]
        lists = [complete(items[:size].tolist()) for items in orders]
        ndcg = score_ndcg(lists, [items[size:] for items in orders], LIST_LENGTH).mean()
        print(f"{name:22} given {size} of {len(orders):,} orders: NDCG@10 {ndcg:.3f}", flush=True)


def to_keys(answer: Recommendations) -> np.ndarray:
    return np.array([result.item.pk for result in answer.results])
