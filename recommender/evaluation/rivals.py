"""The paper's four rivals, fitted by Surprise and mlxtend. They come with the `rivals` extra.

Surprise predicts one pair at a time, too slowly to rank a catalogue for every user, so the
same predictions are taken from its fitted arrays all at once.
"""

from functools import partial

import numpy as np
import pandas as pd
import surprise
from mlxtend.frequent_patterns import fpmax

from ratings.errors import InputError
from recommender.engine.arrays import Array
from recommender.engine.data.history import is_liked
from recommender.engine.data.matrix import RatingMatrix
from recommender.engine.selection.splits import Trial
from recommender.evaluation.methods import Builder, Method
from recommender.evaluation.protocols import Split

MAX_NEIGHBOURS = 12_000  # Surprise keeps several dense matrices of similarities
MINED_ITEMS = 100
MINED_USERS = 5000


class GreenFall(Method):
    """Mines frequent sets of liked items, and recommends from the one nearest the user's likes."""

    def __init__(self, split: Split) -> None:
        matrix = split.matrix
        likes = matrix.to_sparse(is_liked(matrix.levels))
        self.items = np.argsort(-likes.sum(axis=0), kind="stable")[:MINED_ITEMS]
        users = np.random.default_rng(0).permutation(matrix.user_count)[:MINED_USERS]
        table = pd.DataFrame(likes[users][:, self.items].toarray())
        # Relative to the tenth most liked item, so that it suits sparse and dense data alike.
        support = max(table.mean().iloc[:10].min() / 3, 1 / len(table))
        found = fpmax(table, min_support=support).sort_values("support", ascending=False)
        self.sets = np.zeros((len(found), len(self.items)), np.float32)
        for row, columns in zip(self.sets, found["itemsets"], strict=True):
            row[list(columns)] = 1

    def score(self, trial: Trial, eligible: Array) -> Array:
        liked = np.isin(self.items, trial.seen.items[is_liked(trial.seen.levels)])
        overlaps = (self.sets @ liked) * (self.sets @ eligible[self.items] > 0)
        scores = np.full(len(eligible), np.nan)
        if overlaps.any():
            places = np.flatnonzero(self.sets[overlaps.argmax()])
            scores[self.items[places]] = -places  # the most liked first
        return scores


class RatingPredictor(Method):
    """Recommends the items with the highest predicted rating."""

    def __init__(self, algorithm: surprise.AlgoBase, matrix: RatingMatrix) -> None:
        if not matrix.has_values:
            raise InputError("it needs ratings, not only purchases")
        # Levels are put on 1 to 5, the scale that Surprise's defaults were chosen for.
        self.stars = matrix.to_sparse(1 + 4 * np.fmin(matrix.levels, 1).astype(float))
        rows = pd.DataFrame({"user": matrix.users, "item": matrix.items, "stars": self.stars.data})
        dataset = surprise.Dataset.load_from_df(rows, surprise.Reader(rating_scale=(1, 5)))
        trainset = dataset.build_full_trainset()  # which numbers the users as the matrix does
        self.items = np.array([trainset.to_raw_iid(inner) for inner in trainset.all_items()])
        self.algorithm, self.item_count = algorithm.fit(trainset), matrix.item_count
        self.stars = self.stars[:, self.items]

    def estimate(self, user: int) -> Array:
        """Stars for every item, in Surprise's order."""
        raise NotImplementedError

    def score(self, trial: Trial, eligible: Array) -> Array:
        return self._levels(trial)

    def predict(self, trial: Trial, items: Array) -> Array:
        return self._levels(trial)[items].clip(0, 1)

    def _levels(self, trial: Trial) -> Array:
        levels = np.full(self.item_count, np.nan)
        if trial.user >= 0:
            with np.errstate(invalid="ignore"):  # an item with no neighbour has no prediction
                levels[self.items] = (self.estimate(trial.user) - 1) / 4
        return levels


class Neighbours(RatingPredictor):
    """The similarity-weighted mean rating over all neighbouring users, or items."""

    def __init__(self, user_based: bool, split: Split) -> None:
        matrix = split.matrix
        size = matrix.user_count if user_based else np.count_nonzero(matrix.counts)
        if size > MAX_NEIGHBOURS:
            raise InputError(f"it would compare {size:,} neighbours, over {MAX_NEIGHBOURS:,}")
        options = {"name": "msd", "user_based": user_based}
        super().__init__(surprise.KNNBasic(len(matrix), 1, options, verbose=False), matrix)
        self.user_based, self.rated = user_based, self.stars.sign()

    def estimate(self, user: int) -> Array:
        if self.user_based:
            weights = self.algorithm.sim[user]
            return weights @ self.stars / (weights @ self.rated)
        own = self.stars[[user]]
        weights = self.algorithm.sim[own.indices]
        return own.data @ weights / weights.sum(axis=0)


class Svd(RatingPredictor):
    def __init__(self, split: Split) -> None:
        super().__init__(surprise.SVD(random_state=0), split.matrix)

    def estimate(self, user: int) -> Array:
        svd = self.algorithm
        return svd.trainset.global_mean + svd.bu[user] + svd.bi + svd.qi @ svd.pu[user]


RIVALS: dict[str, Builder] = {
    "green-fall": GreenFall,
    "item-based": partial(Neighbours, False),
    "user-based": partial(Neighbours, True),
    "svd": Svd,
}
