"""The error function: the rows' terms summed over the data, plus the prior."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from logitbook._support.arrays import Array
from logitbook._support.own_terms import with_checked_shapes
from logitbook._support.rows import Rows, check_alpha, check_rows, check_weights
from logitbook._support.tables import NumericTable, as_table
from logitbook.linear.models import BUILT_IN, SOFTMAX, Likelihood
from logitbook.newton import Quadratic


def activations(weights: Array, design: Array) -> Array:
    """a = wᵀφ for each row: (N,), or (N, K) if each class has weights."""
    return (weights @ design.T).T


def gradient_sum(design: Array, slope: Array) -> Array:
    """-Σ slope φ, in the shape of the weights."""
    return -(slope.T @ design)


def hessian_sum(design: Array, curvature: Array) -> Array:
    """-Σ curvature φ φᵀ. With K activations it has K × K blocks, each of them such a sum."""
    if curvature.ndim == 1:
        return -(design.T * curvature) @ design
    classes = range(curvature.shape[1])
    return np.block([[hessian_sum(design, curvature[:, k, j]) for j in classes] for k in classes])


def data_error(
    likelihood: Likelihood,
    weights: Array,
    rows: Rows,
    hessian_sum: Callable[[Array, Array], Array] = hessian_sum,
) -> Quadratic:
    """-ln L with its gradient and Hessian. A fit brings a quicker way to form the same Hessian.

    The sums run over blocks of rows that fit the cache, so the design is never copied.
    """
    value: Any = 0.0
    gradient: Any = 0.0
    hessian: Any = 0.0
    n_classes = len(rows.classes)
    for design, codes, counts in rows.blocks(max(rows.width, n_classes**2)):
        terms = likelihood.terms(activations(weights, design), likelihood.targets(codes, n_classes))
        log_p, slope, curvature = terms if counts is None else [(counts * x.T).T for x in terms]
        value -= log_p.sum()
        gradient += gradient_sum(design, slope)
        hessian += hessian_sum(design, curvature)
    return Quadratic(float(value), gradient.ravel(), hessian)


def with_prior(error: Quadratic, weights: Array, precision: Array) -> Quadratic:
    """Add ½ wᵀ P w, for flat weights w and the prior's precision P."""
    pull = precision @ weights
    return Quadratic(
        error.value + 0.5 * float(weights @ pull), error.gradient + pull, error.hessian + precision
    )


def error_function(
    terms: Callable[[Array, Array], Any] | Likelihood,
    weights: ArrayLike,
    design: Any,
    t: Any,
    *,
    alpha: ArrayLike = 0.0,
    sample_weight: ArrayLike | None = None,
    classes: Any = None,
) -> Quadratic:
    r"""The function that a fit minimises, with its gradient and Hessian, at any weights.

    .. math:: E(w) = -\sum_n \ln p(t_n \mid w^T \phi_n) + \frac{\alpha}{2} w^T w

    Parameters
    ----------
    terms : callable or Likelihood
        `logistic_terms`, `probit_terms`, `softmax_terms`, or a function of your own like one of
        them. Yours is given an activation for each class if ``weights`` has a row for each.
    weights : (M,) array, or for softmax (K, M) or (KM,)
    design, t, alpha, sample_weight, classes
        As for `fit_logistic`: ``t`` holds labels, not one-of-K rows.

    Returns
    -------
    Quadratic
        ``value``, ``gradient`` (M,) and ``hessian`` (M, M). For softmax they are (KM,) and
        (KM, KM), class by class, and the Hessian is singular unless there is a prior.

    Examples
    --------
    >>> from logitbook.linear import logistic_terms
    >>> E = error_function(logistic_terms, [0.0], [[1.0]] * 4, [0, 1, 1, 1])
    >>> round(E.value, 4), E.gradient.tolist(), E.hessian.tolist()
    (2.7726, [-1.0], [[1.0]])
    """
    table = as_table(design)
    likelihood = _as_likelihood(terms, weights, table)
    rows = check_rows(table, design, t, sample_weight, classes, binary=likelihood.two_classes)
    rows.magnitudes()
    shape = likelihood.weight_shape(len(rows.classes), rows.width)
    point = check_weights(weights, shape, "weights")
    precision = np.diag(np.broadcast_to(check_alpha(alpha, table), shape).ravel())
    return with_prior(data_error(likelihood, point, rows), point.ravel(), precision)


def _as_likelihood(terms: Any, weights: Any, table: NumericTable) -> Likelihood:
    if isinstance(terms, Likelihood):
        return terms
    for likelihood in BUILT_IN.values():
        if likelihood.terms is terms:
            return likelihood
    checked = with_checked_shapes(terms)
    if np.size(weights) > table.shape[1] and np.size(weights) % table.shape[1] == 0:
        return replace(SOFTMAX, terms=checked)
    return Likelihood("own", checked)
