"""The log-likelihood of one row, and its first two derivatives by the activation.

The fits run these functions as they stand. `models` joins each to its link and its predictive.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from logitbook._support.arrays import Array
from logitbook.links import log_normal_cdf, log_sigmoid, log_softmax, softmax

PROBIT_TAIL = 5.0  # beyond this the continued fraction is the more accurate
LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)


class Terms(NamedTuple):
    """ln p(t | a) for each row, with its first and second derivatives by a."""

    value: Array
    slope: Array
    curvature: Array


def logistic_terms(a: ArrayLike, t: ArrayLike) -> Terms:
    r"""The logistic model, :math:`y = \sigma(a)`.

    The value is :math:`t \ln y + (1 - t) \ln(1 - y)`, the slope :math:`t - y` and the
    curvature :math:`-y(1 - y)`.

    Parameters
    ----------
    a : (N,) array
        Activations.
    t : (N,) array
        Targets, each 0 or 1.

    Examples
    --------
    >>> terms = logistic_terms([0.0, -800.0], [0, 1])
    >>> terms.value.round(4).tolist(), terms.slope.tolist()
    ([-0.6931, -800.0], [-0.5, 1.0])
    """
    sign = 2.0 * np.asarray(t) - 1.0
    margin = sign * a
    value = log_sigmoid(margin)  # because 1 - σ(a) = σ(-a)
    # The probabilities of the observed class and of the other: their log odds are the margin.
    observed, other = np.exp(value), np.exp(value - margin)
    return Terms(value, sign * other, -observed * other)


def probit_terms(a: ArrayLike, t: ArrayLike) -> Terms:
    r"""The probit model, :math:`y = \Phi(a)`.

    With :math:`s = 2t - 1` and :math:`r = \mathcal N(sa \mid 0, 1) / \Phi(sa)`, the value is
    :math:`\ln \Phi(sa)`, the slope :math:`sr` and the curvature :math:`-r(r + sa)`.

    Parameters
    ----------
    a : (N,) array
        Activations.
    t : (N,) array
        Targets, each 0 or 1.

    Examples
    --------
    >>> [float(term.round(6)) for term in probit_terms(-40.0, 1)]
    [-804.608442, 40.024969, -0.999377]
    """
    sign = 2.0 * np.asarray(t) - 1.0
    margin = sign * a
    value = log_normal_cdf(margin)
    ratio = np.exp(
        -0.5 * np.maximum(margin, -PROBIT_TAIL) ** 2 - LOG_ROOT_TWO_PI - np.maximum(value, -50.0)
    )
    excess = ratio + margin
    tail = margin < -PROBIT_TAIL
    if tail.any():  # there r and -sa agree in their leading digits, and the sum would lose them
        excess = np.array(excess)
        excess[tail] = _mills_excess(-margin[tail])
        ratio = np.where(tail, excess - margin, ratio)
    return Terms(value, sign * ratio, -ratio * excess)


def _mills_excess(x: Array) -> Array:
    """N(x) / Φ(-x) - x for large x, by Laplace's fraction 1 / (x + 2 / (x + 3 / (x + ...)))."""
    fraction = np.zeros_like(x)
    for depth in range(30, 0, -1):
        fraction = depth / (x + fraction)
    return fraction


def softmax_terms(a: ArrayLike, t: ArrayLike, *, curvature: bool = True) -> Terms:
    r"""The softmax model, :math:`y_k = e^{a_k} / \sum_j e^{a_j}`.

    The value is :math:`\sum_k t_k \ln y_k`, the slope :math:`t_k - y_k` and the curvature
    :math:`-y_k(\delta_{kj} - y_j)`, of shapes (N,), (N, K) and (N, K, K).

    Parameters
    ----------
    a : (N, K) array
        Activations.
    t : (N, K) array
        One-of-K targets.
    curvature : bool
        False leaves the curvature empty, which saves most of the work.

    Examples
    --------
    >>> terms = softmax_terms([0.0, 0.0], [1, 0])
    >>> terms.slope.tolist(), terms.curvature.tolist()
    ([0.5, -0.5], [[-0.25, 0.25], [0.25, -0.25]])
    """
    t = np.asarray(t, dtype=float)
    log_y = log_softmax(a)
    y = np.exp(log_y)
    value = (t * log_y).sum(axis=-1)
    # For the observed class 1 - y is the sum of the others, which is accurate even when tiny.
    others = y - t * y
    slope = t * others.sum(axis=-1, keepdims=True) - others
    if not curvature:
        return Terms(value, slope, np.empty(0))
    second = y[..., :, None] * y[..., None, :]
    k = np.arange(y.shape[-1])
    second[..., k, k] = y * np.expm1(log_y)  # y (y - 1)
    return Terms(value, slope, second)


def logistic_slope(a: Array, t: Array) -> Array:
    """t - y alone, to steer a large fit's first steps. Unlike the terms, it loses a tiny slope."""
    with np.errstate(over="ignore"):  # 1 / ∞ = 0 is the right answer
        return t - 1.0 / (1.0 + np.exp(-a))


def softmax_slope(a: Array, t: Array) -> Array:
    """The same for softmax."""
    return t - softmax(a)
