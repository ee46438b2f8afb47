"""Multinomial logistic regression with one weight a feature, also called conditional logit."""

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import lsq_linear

from recommender.engine.arrays import Array

MAX_STEPS = 20
TOLERANCE = 0.05  # the gain in log-likelihood below which a step is not worth taking


def fit_softmax(
    features: Array, targets: Array, offsets: Array, prior: Array, lowest: Array, strength: Array
) -> Array:
    """Return the weights w, none below `lowest`, that minimise

        −Σ targets · log softmax(features · w + offsets)  +  Σ strength · (w − prior)² / 2

    `features` is (lists, candidates, weights), and the softmax runs over each list's candidates.
    `targets` and `offsets` are (lists, candidates). The loss is convex, and Newton's method takes
    a tenth of the passes over the features that L-BFGS does.
    """
    rows = features.reshape(-1, len(prior))
    totals = targets.sum(axis=1, keepdims=True)
    observed = targets.ravel() @ rows

    def evaluate(weights: Array) -> tuple[float, Array]:
        logits = (rows @ weights.astype(rows.dtype)).reshape(targets.shape) + offsets
        peaks = logits.max(axis=1, keepdims=True)
        odds = np.exp(logits - peaks)
        sums = odds.sum(axis=1, keepdims=True)
        loss = (totals * (np.log(sums) + peaks)).sum(dtype=float) - observed @ weights
        return loss + strength @ (weights - prior) ** 2 / 2, odds / sums

    weights = prior
    loss, chances = evaluate(weights)
    for _ in range(MAX_STEPS):
        means = np.matmul(chances[:, None], features)
        spread = ((features - means) * np.sqrt(totals * chances)[..., None]).reshape(rows.shape)
        gradient = totals[:, 0] @ means[:, 0] - observed + strength * (weights - prior)
        step = _find_step(spread.T @ spread + np.diag(strength), gradient, lowest - weights)
        while -gradient @ step > 2 * TOLERANCE and (tried := evaluate(weights + step))[0] > loss:
            step /= 2
        if -gradient @ step <= 2 * TOLERANCE:
            break
        weights, (loss, chances) = weights + step, tried
    return np.maximum(weights, lowest)


def _find_step(hessian: Array, gradient: Array, lowest: Array) -> Array:
    """Minimise gradient · step + stepᵀ · hessian · step / 2, with no element below `lowest`."""
    root = cholesky(hessian)
    wanted = solve_triangular(root, -gradient, trans="T")
    return lsq_linear(root, wanted, (lowest, np.inf), "bvls").x
