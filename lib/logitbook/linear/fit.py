"""The three fits: check the input, find the mode, and describe the Gaussian around it."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from logitbook.linear.likelihoods import Likelihood, logistic_terms, probit_terms, softmax_terms
from logitbook.linear.result import Fit, Model, Posterior
from logitbook.linear.rows import check_alpha, check_rows
from logitbook.linear.solve import Mode, find_mode
from logitbook.linear.sums import check_weights


def fit_logistic(
    design: Any,
    t: Any,
    *,
    alpha: ArrayLike = 0.0,
    sample_weight: ArrayLike | None = None,
    classes: Any = None,
    start: ArrayLike | None = None,
) -> Fit:
    r"""Logistic regression, :math:`p(t = 1 \mid \phi) = \sigma(w^T \phi)`.

    Parameters
    ----------
    design : (N, M) array or data frame
        One row of features for each case. No bias is added: see `with_bias`.
    t : (N,) labels
        Numbers, booleans, strings or a pandas categorical.
    alpha : float or (M,) array
        The precision of the prior :math:`\mathcal N(0, I / \alpha)`. The default, 0, is a flat
        prior, which gives maximum likelihood.
    sample_weight : (N,) array, optional
        How many times each row counts. Rows of weight 0 are dropped first.
    classes : sequence, optional
        The labels in order; the second is the positive class. By default they are sorted, and
        a categorical keeps its own order.
    start : (M,) array, optional
        Where Newton's method begins. It changes the path, and not the answer.

    Returns
    -------
    Fit

    Raises
    ------
    CollinearityError
        If the columns whose ``alpha`` is 0 are linearly dependent.
    SeparationError
        If those columns separate the classes.
    ConvergenceError
        If the optimum is not reached, or floating point cannot tell whether there is one.
    ValueError
        If an argument is malformed, or there would be more than 8,192 weights.

    Examples
    --------
    >>> from logitbook import with_bias
    >>> fit_logistic(with_bias([0, 0, 0, 0, 1, 1, 1, 1]), [1, 0, 0, 0, 1, 1, 1, 0])
    Logistic model for 1 against 0: N = 8, flat prior
    feature   weight  std. error    2.5%  97.5%
    -------------------------------------------
    column 0  -1.099       1.155  -3.362  1.165
    column 1   2.197       1.633  -1.003  5.398
    -------------------------------------------
    log-likelihood -4.499, BIC 13.156
    """
    return _fit("logistic", logistic_terms, design, t, alpha, sample_weight, classes, start)


def fit_probit(
    design: Any,
    t: Any,
    *,
    alpha: ArrayLike = 0.0,
    sample_weight: ArrayLike | None = None,
    classes: Any = None,
    start: ArrayLike | None = None,
) -> Fit:
    r"""Probit regression, :math:`p(t = 1 \mid \phi) = \Phi(w^T \phi)`.

    The arguments, result and errors are those of `fit_logistic`. Standard errors come from the
    observed Hessian, as in Stata. R uses the expected one, and differs by a few per cent.

    Examples
    --------
    >>> fit_probit([[1.0]] * 4, ["no", "yes", "yes", "yes"]).weights.round(4).tolist()
    [0.6745]
    """
    return _fit("probit", probit_terms, design, t, alpha, sample_weight, classes, start)


def fit_softmax(
    design: Any,
    t: Any,
    *,
    alpha: ArrayLike = 0.0,
    sample_weight: ArrayLike | None = None,
    classes: Any = None,
    start: ArrayLike | None = None,
) -> Fit:
    r"""Softmax regression, :math:`y_k \propto \exp(w_k^T \phi)`, for K classes.

    The arguments, result and errors are those of `fit_logistic`, but the weights and ``start``
    have shape (K, M). The classes share ``alpha``, and the weights sum to zero over them.

    Examples
    --------
    >>> fit = fit_softmax([[1.0]] * 4, ["a", "b", "c", "c"])
    >>> fit.predict_proba([[1.0]]).round(2).tolist(), fit.n_parameters
    ([[0.25, 0.25, 0.5]], 2)
    """
    return _fit("softmax", softmax_terms, design, t, alpha, sample_weight, classes, start)


def _fit(
    model: Model,
    terms: Likelihood,
    design: Any,
    t: Any,
    alpha: Any,
    sample_weight: Any,
    classes: Any,
    start: Any,
) -> Fit:
    softmax = model == "softmax"
    rows = check_rows(design, t, sample_weight, classes, binary=not softmax)
    alpha = check_alpha(alpha, design, rows.width)
    if start is not None:
        shape = (len(rows.classes), rows.width) if softmax else (rows.width,)
        start = check_weights(start, shape, "start")
    mode = find_mode(terms, rows, alpha, start, softmax=softmax)
    posterior = _posterior(mode)
    with np.errstate(over="ignore", invalid="ignore"):
        weights = posterior.coordinates.in_units(posterior.mode)
        root = posterior.coordinates.in_units(posterior.root).reshape(len(mode.root), -1)
        covariance = root.T @ root
    variances = covariance.diagonal()
    if not 1e-305 < variances.min() <= variances.max() < 1e305:
        beyond = np.flatnonzero(~((variances > 1e-305) & (variances < 1e305))) % rows.width
        raise ValueError(
            f"The variance of the weight of {rows.table.labels(np.unique(beyond))} of design is "
            "beyond the range of float64. Rescale the values, or alpha, to be nearer 1."
        )
    return Fit(
        model,
        weights,
        np.sqrt(variances).reshape(weights.shape),
        covariance,
        rows.classes,
        mode.log_likelihood,
        alpha,
        rows.total,
        rows.table.names,
        posterior,
    )


def _posterior(mode: Mode) -> Posterior:
    coordinates, search = mode.path[-1]
    # ln |A| for the user's weights: each change of variables brings its Jacobian, squared.
    log_determinant = -2 * float(np.log(mode.root.diagonal()).sum())
    n_free = 1 if coordinates.free is None else len(coordinates.free)
    if coordinates.basis is not None:
        log_determinant -= 2 * n_free * coordinates.basis.log_determinant
    if coordinates.free is not None:  # from one class pinned to the sum-to-zero subspace
        log_determinant += coordinates.width * math.log(n_free + 1)
    return Posterior(
        coordinates,
        coordinates.unflatten(search.weights),
        coordinates.unflatten(mode.root),
        log_determinant,
        tuple((place, leg.history, leg.gradients) for place, leg in mode.path),
    )
