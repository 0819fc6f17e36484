"""The Laplace approximation for a regression network: error bars and evidence (chapter 12)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import cho_solve, solve_triangular

from logitbook import newton
from logitbook._support.arrays import Frozen, row_blocks
from logitbook._support.checks import as_count
from logitbook._support.messages import require_within
from logitbook.errors import ConvergenceError, NotAMaximumError
from logitbook.laplace import log_normalizer
from logitbook.network import checks, propagation
from logitbook.network.canonical import count_distinct
from logitbook.network.model import Network, check_data, check_inputs, require_network
from logitbook.network.optimisers import TrainingTask
from logitbook.network.symmetries import count_symmetries

_FLATTEST = 1e-6  # a curvature below this share of the prior's is taken for none at all
MAX_WEIGHTS = 1000
MAX_WORK = 10**8  # rows × weights × units, the cost of one Hessian


@dataclass(frozen=True, eq=False)
class NetworkPosterior(Frozen):
    """The Gaussian at one mode of a network's posterior, as returned by `network_posterior`.

    Attributes
    ----------
    network : Network
        Its weights are the mode.
    precision : ndarray of shape (W, W)
        A = H + αI, where H is the Hessian of −ln likelihood and so includes a factor β.
    alpha, beta : float
        The precisions of the prior and of the noise.
    log_likelihood : float
        At the mode, with every constant.
    """

    network: Network
    precision: NDArray
    alpha: float
    beta: float
    log_likelihood: float

    @property
    def covariance(self) -> NDArray:
        """A⁻¹, of shape (W, W)."""
        return cho_solve((self._factor(), True), np.eye(len(self.precision)))

    @property
    def effective_parameters(self) -> float:
        """γ = W − α tr A⁻¹: how many directions the data determine, rather than the prior."""
        return float(len(self.precision) - self.alpha * np.trace(self.covariance))

    def error_bars(self, X: ArrayLike, *, noise: bool = True) -> NDArray:
        r"""Return the standard deviation of a new target, in the shape of ``network.predict(X)``.

        .. math:: s^2(x) = \beta^{-1} + g^T A^{-1} g, \qquad g = \nabla_w y(x, w)

        This treats y as linear in w near the mode. With ``noise=False`` the first term is left
        out, which gives the uncertainty of the function itself.
        """
        factor, parts = self._factor(), []
        for g in _jacobians(self.network, check_inputs(self.network, X)):
            whitened = solve_triangular(factor, g.reshape(-1, g.shape[-1]).T, lower=True)
            parts.append(np.sum(whitened**2, axis=0).reshape(g.shape[:-1]))
        variance = np.concatenate(parts)
        return np.sqrt(variance + 1 / self.beta if noise else variance)

    def log_evidence(self, *, modes: Literal["all", "distinct", "one"] = "all") -> float:
        r"""Return the Laplace estimate of ln p(D), with the mode's symmetric copies counted.

        .. math::

            \ln p(D) \approx \ln p(D \mid w^*) - \frac{\alpha}{2} |w^*|^2
            + \frac{W}{2} \ln \alpha - \frac{1}{2} \ln |A| + \ln (2^M M!)

        Parameters
        ----------
        modes : {"all", "distinct", "one"}
            What stands for :math:`2^M M!`: `count_symmetries`, `count_distinct`, or 1. The first
            counts the same mode many times over if the prior has set a unit to zero or made two
            units equal. Modes that are not symmetric copies of this one are never included.
            Logistic units allow only ``"one"``, since their flips change the prior density.
        """
        if modes not in ("all", "distinct", "one"):
            raise ValueError(f"modes must be 'all', 'distinct' or 'one', not {modes!r}.")
        w = self.network.weights
        log_prior = len(w) / 2 * np.log(self.alpha / (2 * np.pi)) - self.alpha / 2 * (w @ w)
        log_determinant = 2 * np.log(self._factor().diagonal()).sum()
        one_mode = float(log_normalizer(self.log_likelihood + log_prior, log_determinant, len(w)))
        if modes == "one":
            return one_mode
        if "logistic" in self.network.architecture.activations:
            raise ValueError(
                "Flipping a logistic unit shifts a bias, which changes the prior density, so the "
                "copies of this mode do not all count alike. Fit tanh units, or use modes='one'."
            )
        copies = count_symmetries(self.network) if modes == "all" else count_distinct(self.network)
        return one_mode + math.log(copies)

    def sample(self, n: int, *, seed: int | None = None) -> NDArray:
        """Draw n weight vectors from the Gaussian, as an array of shape (n, W)."""
        draws = np.random.default_rng(seed).standard_normal((as_count(n, "n"), len(self.precision)))
        return self.network.weights + solve_triangular(self._factor().T, draws.T).T

    def _factor(self) -> NDArray:
        return np.linalg.cholesky(self.precision)


def network_posterior(
    net: Network,
    X: ArrayLike,
    t: ArrayLike,
    *,
    alpha: float,
    beta: float,
    hessian: Literal["exact", "outer-product"] = "exact",
) -> NetworkPosterior:
    r"""Descend from net to a mode of the posterior, and fit a Gaussian there.

    .. math:: -\ln p(w \mid D) = \frac{\beta}{2} \sum_n |y(x_n, w) - t_n|^2
        + \frac{\alpha}{2} |w|^2 + \text{const}

    Parameters
    ----------
    net : Network
        With linear outputs and no ReLU. ``fit_network(X, t, alpha=alpha / beta)`` has the same
        minima, so it gives the best start.
    X, t : array_like
        As for `fit_network`.
    alpha, beta : float
        The precisions of the prior on every weight and of the noise, both positive.
    hessian : {"exact", "outer-product"}
        The second keeps only :math:`H = \beta \sum_n g_n g_n^T`, with
        :math:`g_n = \nabla_w y(x_n, w)`.

    Raises
    ------
    NotAMaximumError
        If the descent ends on a saddle or in a flat valley.
    ConvergenceError
        If it does not end.
    ValueError
        For more than 1,000 weights, or if rows × weights × units is above 1e8.

    Examples
    --------
    >>> from logitbook.network import fit_network
    >>> x = np.linspace(-1, 1, 30)
    >>> t = np.tanh(3 * x)
    >>> net = fit_network(x, t, hidden=(1,), alpha=1 / 100, restarts=2)
    >>> q = network_posterior(net, x, t, alpha=1, beta=100)
    >>> round(q.log_evidence() - q.log_evidence(modes="one"), 4)  # ln 2
    0.6931
    >>> q.error_bars([0.5]).round(2)
    array([0.1])
    """
    require_network(net)
    alpha, beta = checks.non_negative(alpha, "alpha"), checks.non_negative(beta, "beta")
    if alpha == 0 or beta == 0:
        raise ValueError(f"alpha and beta must both be positive, not {alpha} and {beta}.")
    if hessian not in ("exact", "outer-product"):
        raise ValueError(f"hessian must be 'exact' or 'outer-product', not {hessian!r}.")
    if net.architecture.output != "linear" or "relu" in net.architecture.activations:
        raise ValueError(
            f"{net!r} cannot be used: this needs linear outputs for Gaussian noise, and smooth "
            "hidden units for a Hessian. Use output='linear', with tanh or logistic units."
        )
    remedy = "Use smaller layers: the Hessian has an entry for each pair of weights."
    require_within(len(net.weights), MAX_WEIGHTS, "The number of weights", remedy)
    task = TrainingTask(net.architecture, *check_data(net, X, t), alpha / beta)
    work = len(task.X) * len(net.weights) * sum(net.architecture.sizes)
    require_within(work, MAX_WORK, "Rows × weights × units", "Use fewer rows, or smaller layers.")
    mode, curvature = _mode(task, net.weights)
    magnitudes = checks.magnitudes(task.X, task.T, "linear")
    network = replace(
        net.with_weights(mode), trained_on=net.trained_on._replace(magnitudes=magnitudes)
    )
    if hessian == "outer-product":
        slopes = (g.reshape(-1, len(mode)) for g in _jacobians(network, task.X))
        curvature = sum((g.T @ g for g in slopes), task.alpha * np.eye(len(mode)))
    if np.linalg.eigvalsh(curvature)[0] < _FLATTEST * task.alpha:
        raise NotAMaximumError(
            "The descent stopped on a saddle or in a flat valley, where no Gaussian fits. Start "
            "from other weights, such as those of fit_network(X, t, alpha=alpha / beta)."
        )
    squares = np.sum((network.forward(task.X).z[-1] - task.T) ** 2)
    log_likelihood = task.T.size / 2 * np.log(beta / (2 * np.pi)) - beta / 2 * squares
    return NetworkPosterior(network, beta * curvature, alpha, beta, float(log_likelihood))


def _jacobians(net: Network, X: NDArray) -> Iterator[NDArray]:
    """`Network.jacobian`, a block of rows at a time."""
    width = net.architecture.sizes[-1] * len(net.weights)
    return (net.jacobian(X[rows]) for rows in row_blocks(len(X), width))


def _mode(task: TrainingTask, start: NDArray) -> tuple[NDArray, NDArray]:
    """Return a stationary point of the objective, and the Hessian there."""

    def quadratic(w: NDArray) -> tuple[float, NDArray, NDArray]:
        hessian = propagation.squared_error_hessian(task.architecture, w, task.X, task.T)
        return *task.objective(w), hessian + task.alpha * np.eye(len(w))

    # Cheap steps get close. Newton's finish the job, because |A| is sensitive to the last digits.
    # One of Newton's costs as much as a cheap one for each weight.
    near = task.descend(start.copy(), max(500, 10 * len(start))).path[-1]
    search = newton.minimize(quadratic, near, tolerance=1e-8, value=lambda w: task.objective(w)[0])
    if not search.converged:
        raise ConvergenceError(
            "No mode was reached from these weights. Start from those of "
            "fit_network(X, t, alpha=alpha / beta), or raise alpha."
        )
    return search.weights, quadratic(search.weights)[2]
