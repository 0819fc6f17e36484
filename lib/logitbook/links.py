"""The functions that turn activations into probabilities, and their logarithms.

None overflows, and each keeps its relative accuracy far into the tails. That is why the
logarithms are functions of their own: ``log(sigmoid(-800))`` is minus infinity, not -800.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from logitbook._support.arrays import Array

__all__ = ["log_normal_cdf", "log_sigmoid", "log_softmax", "normal_cdf", "sigmoid", "softmax"]


def sigmoid(a: ArrayLike) -> Array:
    r"""The logistic function :math:`\sigma(a) = 1 / (1 + e^{-a})`, element by element.

    Examples
    --------
    >>> sigmoid([-800, 0, 800]).tolist()
    [0.0, 0.5, 1.0]
    """
    a = np.asarray(a, dtype=float)
    # For a < 0 this is exp(a) / (1 + exp(a)): no exponent is ever positive.
    return np.exp(np.minimum(a, 0.0)) / (1.0 + np.exp(-np.abs(a)))


def log_sigmoid(a: ArrayLike) -> Array:
    r""":math:`\ln \sigma(a) = -\ln(1 + e^{-a})`, element by element.

    Examples
    --------
    >>> float(log_sigmoid(-800))
    -800.0
    """
    a = np.asarray(a, dtype=float)
    return np.minimum(a, 0.0) - np.log1p(np.exp(-np.abs(a)))


def softmax(a: ArrayLike) -> Array:
    r""":math:`y_k = e^{a_k} / \sum_j e^{a_j}`, along the last axis of ``a``, shape (..., K).

    Examples
    --------
    >>> softmax([0, 800, 800]).tolist()
    [0.0, 0.5, 0.5]
    """
    a = np.asarray(a, dtype=float)
    # A common shift changes nothing, and this one makes the largest exponent zero.
    powers = np.exp(a - a.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def log_softmax(a: ArrayLike) -> Array:
    r""":math:`\ln y_k = a_k - \ln \sum_j e^{a_j}`, along the last axis of ``a``, shape (..., K).

    Examples
    --------
    >>> log_softmax([0, 800]).tolist()
    [-800.0, 0.0]
    """
    a = np.asarray(a, dtype=float)
    shifted = a - a.max(axis=-1, keepdims=True)
    # The largest power is exactly 1. Kept out of the sum, it cannot round the others away.
    powers = np.exp(shifted)
    ones = np.floor(powers)
    others = (powers - ones).sum(axis=-1, keepdims=True)
    ties = ones.sum(axis=-1, keepdims=True) - 1
    return shifted - np.log1p(others + ties)


def normal_cdf(a: ArrayLike) -> Array:
    r""":math:`\Phi(a) = \int_{-\infty}^a \mathcal N(z \mid 0, 1)\,dz`, element by element.

    Examples
    --------
    >>> normal_cdf([0, 1.96]).round(3).tolist()
    [0.5, 0.975]
    """
    return special.ndtr(np.asarray(a, dtype=float))


def log_normal_cdf(a: ArrayLike) -> Array:
    r""":math:`\ln \Phi(a)`, element by element.

    Examples
    --------
    >>> float(log_normal_cdf(-40).round(6))
    -804.608442
    """
    a = np.asarray(a, dtype=float)
    # The plain logarithm is twice as fast, and as good unless Φ is close to 0 or 1.
    result = np.asarray(np.log(normal_cdf(np.maximum(a, -30.0))))
    tails = (a < -30.0) | (a > 3.0)
    result[tails] = special.log_ndtr(a[tails])
    return result[()]
