"""Class probabilities averaged over Gaussian activations, for each of the three models."""

from functools import lru_cache

import numpy as np
from scipy.special import ndtri

from logitbook.convolution import expected_sigmoid
from logitbook.links import Array, normal_cdf, softmax

LOG2_POINTS = 12  # 4,096 Sobol points, each with its mirror image,
WIDE = 10.0  # and eight times as many beyond this variance, where softmax is nearly a step


def logistic_predictive(mean: Array, variance: Array, method: str) -> Array:
    """∫ σ(±a) N(a | mean, variance) da, as (N, 2)."""
    # Find the smaller probability, which one minus the larger would round to zero.
    smaller = expected_sigmoid(-np.abs(mean), variance, method=method)  # type: ignore[arg-type]
    pair = np.column_stack([smaller, 1 - smaller])
    return np.where(mean[:, None] >= 0, pair, pair[:, ::-1])


def probit_predictive(mean: Array, variance: Array) -> Array:
    """∫ Φ(±a) N(a | mean, variance) da = Φ(±mean / √(1 + variance)), as (N, 2)."""
    moderated = mean / np.sqrt(1 + variance)
    return normal_cdf(np.column_stack([-moderated, moderated]))


def softmax_predictive(mean: Array, covariance: Array) -> Array:
    """∫ softmax(a) N(a | mean, covariance) da, for means (N, K) and covariances (N, K, K).

    Only the K - 1 differences between activations matter. One difference is the logistic
    integral, and more are averaged over a fixed set of quasi-random points.
    """
    n_rows, n_classes = mean.shape
    # Taking the classes from the likeliest down makes the result independent of their names.
    order = np.argsort(-mean, axis=1, kind="stable")
    row = np.arange(n_rows)[:, None]
    mean = mean[row, order]
    covariance = covariance[row[:, :, None], order[:, :, None], order[:, None, :]]
    less_first = np.eye(n_classes)[1:] - np.eye(n_classes)[0]
    gaps, spread = mean @ less_first.T, less_first @ covariance @ less_first.T
    result = np.empty_like(mean)
    if n_classes == 2:
        result[row, order] = logistic_predictive(gaps[:, 0], spread[:, 0, 0].clip(0), "integrate")
        return result
    variances, axes = np.linalg.eigh(spread)
    roots = axes * np.sqrt(variances.clip(0))[:, None, :] @ axes.transpose(0, 2, 1)
    for n in range(n_rows):
        wide = bool(spread[n].diagonal().max() > WIDE)
        points = _normal_points(n_classes - 1, LOG2_POINTS + 3 * wide)
        a = np.zeros((n_classes, points.shape[1]))
        a[1:] = gaps[n, :, None] + roots[n] @ points
        result[n, order[n]] = softmax(a.T).mean(axis=0)
    return result


@lru_cache(maxsize=4)
def _normal_points(dimension: int, log2_points: int) -> Array:
    """Evenly spread stand-ins for draws from N(0, I), as columns."""
    from scipy.stats import qmc  # slow to import, and only this needs it

    uniform = qmc.Sobol(dimension, rng=np.random.default_rng(0)).random_base2(log2_points)
    points = ndtri(uniform.T + 2.0**-31)  # the middle of each cell, so never 0
    return np.hstack([points, -points])
