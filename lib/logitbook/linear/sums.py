"""The error function: the rows' terms summed over the data, plus the prior.

Every sum runs over blocks of rows that fit the cache, so the design is never copied.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from logitbook.inputs import as_finite
from logitbook.linear.likelihoods import Likelihood, softmax_terms
from logitbook.linear.products import PairSums, weighted_gram
from logitbook.linear.rows import Rows, check_alpha, check_rows
from logitbook.links import Array
from logitbook.newton import Quadratic


def binary_sums(terms: Likelihood, rows: Rows, weights: Array, hessian: bool) -> Quadratic:
    """-ln L, its gradient -Σ slope φ and its Hessian -Σ curvature φ φᵀ, at weights (M,)."""
    value: Any = 0.0
    gradient: Any = 0.0
    second: Any = 0.0
    for design, t, counts in rows.blocks():
        log_p, slope, curvature = terms(design @ weights, t)
        if counts is not None:
            log_p, slope, curvature = counts * log_p, counts * slope, counts * curvature
        value -= log_p.sum()
        gradient -= slope @ design
        if hessian:
            second += weighted_gram(design, -curvature)
    return Quadratic(value, gradient, second)


def softmax_sums(rows: Rows, flat: Array, free: NDArray[np.intp], hessian: bool) -> Quadratic:
    """The same for softmax, by the weights of the classes ``free``, one class after another."""
    n_classes, width = len(rows.classes), rows.width
    weights = np.zeros((n_classes, width))
    weights[free] = flat.reshape(-1, width)
    value, gradient = 0.0, np.zeros(weights.shape)
    second = PairSums(n_classes, width) if hessian else None
    each_class = np.arange(n_classes)[:, None]
    for design, codes, counts in rows.blocks(
        max(width, n_classes**2 if hessian else 8 * n_classes)
    ):
        # Stored class by class, so that a sum over the classes adds long vectors.
        a, t = (weights @ design.T).T, (codes == each_class).T
        log_p, slope, curvature = softmax_terms(a, t, curvature=hessian)
        if counts is not None:
            log_p, slope = counts * log_p, counts[:, None] * slope
        value -= log_p.sum()
        gradient -= slope.T @ design
        if second is not None:
            second.add(design, curvature, counts)
    return Quadratic(value, gradient[free].ravel(), second.hessian(free) if second else np.empty(0))


@dataclass(frozen=True, eq=False)
class ErrorFunction:
    """E(w) = -ln L + ½ wᵀ P w, for a flat vector w and the prior's precision P (None if flat).

    For softmax, w holds the weights of the classes ``free``; any other class has weights 0.
    """

    terms: Likelihood
    rows: Rows
    precision: Array | None
    free: NDArray[np.intp] | None = None

    def __call__(self, weights: Array, hessian: bool = True) -> Quadratic:
        """E and its derivatives. With ``hessian=False`` the Hessian is not to be used."""
        if self.free is None:
            value, gradient, second = binary_sums(self.terms, self.rows, weights, hessian)
        else:
            value, gradient, second = softmax_sums(self.rows, weights, self.free, hessian)
        if self.precision is not None:
            pull = self.precision @ weights
            value += 0.5 * float(weights @ pull)
            gradient += pull
            if hessian:
                second += self.precision
        return Quadratic(float(value), gradient, second)


def error_function(
    terms: Likelihood,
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
    terms : callable
        `logistic_terms`, `probit_terms` or `softmax_terms`.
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
    binary = getattr(terms, "__name__", None) != "softmax_terms"
    rows = check_rows(design, t, sample_weight, classes, binary=binary)
    rows.magnitudes()
    shape = (rows.width,) if binary else (len(rows.classes), rows.width)
    precision = np.diag(np.broadcast_to(check_alpha(alpha, design, rows.width), shape).ravel())
    error = ErrorFunction(terms, rows, precision, None if binary else np.arange(shape[0]))
    return error(check_weights(weights, shape, "weights").ravel())


def check_weights(weights: Any, shape: tuple[int, ...], argument: str) -> Array:
    """Finite weights of that shape, which may also be given flat."""
    array = as_finite(weights, argument)
    if np.atleast_1d(array).shape not in (shape, (np.prod(shape),)):
        each = "column of design" if len(shape) == 1 else "class and column of design"
        raise ValueError(
            f"{argument} must have shape {shape}, a weight for each {each}, not {array.shape}."
        )
    return array.reshape(shape)
