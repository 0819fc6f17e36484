"""What a fit returns: the mode, the Gaussian around it, and what follows from them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from logitbook.frozen import Frozen
from logitbook.inputs import as_count, as_table, read_only, row_blocks
from logitbook.laplace import log_normalizer
from logitbook.linear.predictive import logistic_predictive, probit_predictive, softmax_predictive
from logitbook.linear.solve import Coordinates
from logitbook.linear.summary import Summary, summarize
from logitbook.links import Array, normal_cdf, sigmoid, softmax
from logitbook.newton import Iterate

Model = Literal["logistic", "probit", "softmax"]


@dataclass(frozen=True, eq=False)
class Posterior:
    """The Gaussian in the basis of the fit, where raw units cost no digits.

    A draw is ``mode + z @ root`` for P standard normal z. ``path`` is Newton's, in that basis.
    """

    coordinates: Coordinates
    mode: Array
    root: Array
    log_determinant: float
    path: tuple[tuple[Coordinates, tuple[Iterate, ...], tuple[Array, ...]], ...]


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Frozen):
    """A fitted linear classifier, and the Laplace approximation to its posterior.

    It is immutable, can be pickled, and keeps none of the data. Printing it gives a table.

    Attributes
    ----------
    model : {"logistic", "probit", "softmax"}
    weights, standard_errors : (M,) array, or (K, M) for softmax
        The mode and the posterior standard deviations. Softmax weights sum to zero over the
        classes.
    covariance : (M, M) array, or (KM, KM) class by class
        The inverse of the observed Hessian of the error function at the mode. For softmax it is
        that of the sum-to-zero weights, and has rank (K - 1)M.
    classes : (K,) array
        The labels, in the order of the columns of a prediction.
    log_likelihood : float
        At the mode.
    alpha : (M,) array
        The prior precision of each column.
    n_rows : float
        N: the number of rows, or the sum of ``sample_weight``.
    columns : tuple or None
        The names of the columns, if the design was a data frame.

    Examples
    --------
    >>> import logitbook as lb
    >>> design = lb.with_bias([0, 0, 0, 0, 1, 1, 1, 1])
    >>> fit = lb.fit_logistic(design, [1, 0, 0, 0, 1, 1, 1, 0])
    >>> fit.predict_proba([[1, 1]]).round(3).tolist()
    [[0.25, 0.75]]
    >>> fit.predictive([[1, 1]]).round(3).tolist()
    [[0.295, 0.705]]
    """

    model: Model
    weights: Array
    standard_errors: Array
    covariance: Array
    classes: NDArray[Any]
    log_likelihood: float
    alpha: Array
    n_rows: float
    columns: tuple[Any, ...] | None
    _posterior: Posterior

    @property
    def n_parameters(self) -> int:
        """The number k of free weights: M, or (K - 1)M for softmax."""
        return (len(self.classes) - 1) * len(self.alpha)

    @property
    def bic(self) -> float:
        r""":math:`-2 \ln L + k \ln N`, as statistical software prints it: lower is better."""
        return -2 * self.log_likelihood + self.n_parameters * math.log(self.n_rows)

    @property
    def history(self) -> tuple[Iterate, ...]:
        """Newton's path, the start first: weights, objective, gradient norm and step length.

        From 10,000 rows on, it may begin at a point that cheaper steps have found.
        """
        return tuple(
            Iterate(
                read_only(coordinates.weights(point.weights.copy())),
                point.objective,
                float(np.hypot.reduce(coordinates.gradient(gradient), axis=None)),
                point.step_length,
            )
            for coordinates, points, gradients in self._posterior.path
            for point, gradient in zip(points, gradients, strict=True)
        )

    def log_evidence(self) -> float:
        r"""The Laplace estimate of :math:`\ln p(t)`, with every constant kept.

        .. math:: \ln L - \frac{\alpha}{2} |w|^2 + \frac{M}{2} \ln \alpha
                  - \frac12 \ln |H + \alpha I|

        Raises
        ------
        ValueError
            If any ``alpha`` is 0: a flat prior cannot be normalised.
        """
        if not self.alpha.all():
            raise ValueError(
                "The evidence needs a proper prior, but alpha is 0 for "
                f"{(self.alpha == 0).sum()} of the {len(self.alpha)} columns. Fit with alpha > 0 "
                "on every column, or compare models by bic."
            )
        k = self.n_parameters
        log_prior = (
            0.5 * (len(self.classes) - 1) * np.log(self.alpha).sum()
            - 0.5 * k * math.log(2 * math.pi)
            - 0.5 * ((np.sqrt(self.alpha) * self.weights) ** 2).sum()
        )
        return log_normalizer(self.log_likelihood + log_prior, self._posterior.log_determinant, k)

    def predict_proba(self, design: Any) -> Array:
        """The class probabilities at the mode, (N, K), for a design (N, M)."""
        mode = self._posterior.mode
        a = np.concatenate([_finite(block @ mode.T) for block in self._blocks(design)])
        if self.model == "softmax":
            return softmax(a)
        link = sigmoid if self.model == "logistic" else normal_cdf
        return link(np.column_stack([-a, a]))

    def activation_moments(self, design: Any) -> tuple[Array, Array]:
        r"""The posterior mean :math:`w^T \phi` and variance :math:`\phi^T S \phi` of each row.

        Their shapes are (N,) and (N,), or for softmax (N, K) and (N, K, K).
        """
        means, variances = zip(*self._moments(design), strict=True)
        mean, variance = np.concatenate(means), np.concatenate(variances)
        if self.model != "softmax":
            return mean, variance
        centring = np.eye(len(self.classes)) - 1 / len(self.classes)
        return mean @ centring, centring @ variance @ centring

    def predictive(self, design: Any, *, method: str = "integrate") -> Array:
        r"""The class probabilities averaged over the Gaussian posterior, (N, K).

        Parameters
        ----------
        design : (N, M) array or data frame
        method : {"integrate", "mackay"}
            ``"integrate"`` is exact to rounding for two classes. For more it is quasi-Monte
            Carlo on fixed points, good to about 1e-4 for activation variances up to 1, and 1e-3
            for large ones. ``"mackay"``, for the logistic model, is
            :math:`\sigma(\kappa \mu)` with :math:`\kappa = (1 + \pi v / 8)^{-1/2}`.
        """
        if method not in ("integrate", "mackay"):
            raise ValueError(f"method must be 'integrate' or 'mackay', not {method!r}.")
        if self.model == "logistic":
            return logistic_predictive(*self.activation_moments(design), method)
        if method == "mackay":
            raise ValueError(
                f"method='mackay' is for the logistic model, and this is a {self.model} fit. "
                "Use method='integrate'."
            )
        average = probit_predictive if self.model == "probit" else softmax_predictive
        return np.concatenate([average(*moments) for moments in self._moments(design)])

    def sample(self, n: int, *, seed: int | np.random.Generator | None = None) -> Array:
        """Draws of the weights from the Gaussian posterior: (n, M), or (n, K, M) for softmax."""
        posterior = self._posterior
        z = np.random.default_rng(seed).standard_normal((as_count(n, "n"), self.n_parameters))
        return posterior.coordinates.in_units(posterior.mode + np.tensordot(z, posterior.root, 1))

    def summary(self) -> Summary:
        """The weights and their standard errors, as a table for the terminal or Jupyter."""
        return summarize(self)

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def _moments(self, design: Any) -> Iterator[tuple[Array, Array]]:
        """A block at a time. Softmax activations are relative to the class that is pinned."""
        mode, root = self._posterior.mode, self._posterior.root
        for block in self._blocks(design, root[..., 0].size):
            # The variance as a sum of squares, which rounding cannot make negative.
            with np.errstate(over="ignore", invalid="ignore"):
                parts = np.tensordot(block, root, (1, -1))
                variance = parts.mT @ parts if self.model == "softmax" else (parts**2).sum(axis=1)
            yield _finite(block @ mode.T), _finite(variance)

    def _blocks(self, design: Any, width: int = 0) -> Iterator[Array]:
        """The checked rows of a new design, in the basis of the fit."""
        table = as_table(design)
        if None not in (table.names, self.columns) and table.names != self.columns:
            raise ValueError(_other_columns(table.names or (), self.columns or ()))
        if table.shape[1] != len(self.alpha):
            hint = " Did you forget with_bias?" if table.shape[1] == len(self.alpha) - 1 else ""
            raise ValueError(
                f"design has {table.shape[1]} columns, but the fit has {len(self.alpha)}.{hint}"
            )
        basis = self._posterior.coordinates.basis
        for rows in row_blocks(table.shape[0], max(width, table.shape[1])):
            block = table.read(rows)
            table.require_finite(block, rows)
            yield block if basis is None else basis.apply(block)


def _finite(values: Array) -> Array:
    if not np.isfinite(values).all():
        raise ValueError(
            "design has values so large that the activations overflow. Use the units of the "
            "design that was fitted."
        )
    return values


def _other_columns(given: tuple[Any, ...], fitted: tuple[Any, ...]) -> str:
    missing = [name for name in fitted if name not in given]
    extra = [name for name in given if name not in fitted]
    faults = [f"it lacks {missing}"] * bool(missing) + [f"it adds {extra}"] * bool(extra)
    return (
        f"design must have the columns that were fitted, but "
        f"{' and '.join(faults) or 'they are in another order'}. Give {list(fitted)}."
    )
