"""The true posterior in any number of dimensions, by importance sampling."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import logsumexp, softmax

from logitbook.reference import batches, proposals
from logitbook.reference.estimate import Estimate

_FEWEST_EFFECTIVE = 100  # with fewer, the standard error is itself unreliable
_POOR_SHARE = 0.2  # of the draws: a proposal that is worth less is refitted
_REFITS = 4
_FEWEST_IN_ERROR = 10  # draws on which the standard error effectively rests


@dataclass(frozen=True, eq=False, repr=False)
class SampledPosterior:
    """A weighted sample from a density, as returned by `importance_sample`.

    Attributes
    ----------
    points : ndarray of shape (S, D)
        Draws from the proposal q.
    log_ratios : ndarray of shape (S,)
        ln f − ln q at each.
    """

    points: NDArray
    log_ratios: NDArray

    @property
    def probabilities(self) -> NDArray:
        """The weight of each point. They sum to one."""
        return softmax(self.log_ratios)

    @property
    def effective_size(self) -> float:
        """Roughly how many independent draws from f itself the sample is worth."""
        return float(1 / np.sum(self.probabilities**2))

    @property
    def log_normalizer(self) -> Estimate:
        """ln ∫ f, with its standard error: the log evidence, if f is likelihood times prior."""
        n = len(self.points)
        relative_error = np.std(n * self.probabilities, ddof=1) / np.sqrt(n)
        return Estimate(float(logsumexp(self.log_ratios) - np.log(n)), float(relative_error))

    @property
    def mean(self) -> NDArray:
        """The mean, of shape (D,). ``expectation(lambda w: w)`` also gives its standard error."""
        return self.probabilities @ self.points

    @property
    def covariance(self) -> NDArray:
        """The covariance, of shape (D, D)."""
        return batches.covariance(self.points, self.probabilities)

    def expectation(self, g: batches.PointFunction) -> Estimate:
        """Average g, which maps an (S, D) array of points to S numbers or S arrays."""
        values, probabilities = batches.evaluate(g, self.points, "g"), self.probabilities
        average = np.tensordot(probabilities, values, 1)
        variance = np.tensordot(probabilities**2, (values - average) ** 2, 1)
        return Estimate(average[()], np.sqrt(variance))


def importance_sample(
    log_f: batches.PointFunction,
    centre: ArrayLike,
    covariance: ArrayLike,
    *,
    n: int = 20_000,
    seed: int = 0,
) -> SampledPosterior:
    r"""Draw from a proposal q, and weight each draw by f / q.

    .. math:: \int f(w)\, dw \approx \frac{1}{S} \sum_s \frac{f(w_s)}{q(w_s)}, \qquad w_s \sim q

    q is Student's t with 4 + D degrees of freedom, whose tails are heavier than those of any
    log-concave posterior. If it is much narrower than f, a few rare draws carry the weight, and a
    sample that lacks them understates its own error. So if the draws are worth under a
    fifth of their number, q is given heavier tails, refitted to them, and drawn from afresh.
    A mode that q never visits is missed.

    Parameters
    ----------
    log_f : callable
        Maps an (S, D) array of points to their S log densities, up to a constant.
    centre, covariance : array_like of shapes (D,) and (D, D)
        The location and scale of q. The Laplace approximation is a good choice. A softmax fit's
        covariance leaves out the shifts of all classes together: their width is taken from log_f.
    n : int
        S, the number of draws.
    seed : int

    Raises
    ------
    RuntimeError
        If the draws are worth fewer than 100 independent ones.

    Warns
    -----
    UserWarning
        If the standard errors rest on so few draws that they may be too small.

    Examples
    --------
    >>> p = importance_sample(lambda w: -0.5 * (w**2).sum(axis=1), np.zeros(5), np.eye(5))
    >>> z = p.log_normalizer
    >>> bool(abs(z.value - 2.5 * np.log(2 * np.pi)) < 4 * z.error < 0.02)
    True
    """
    location = np.ravel(np.asarray(centre, dtype=np.float64))
    scale = np.atleast_2d(np.asarray(covariance, dtype=np.float64))
    size = len(location)
    if size == 0 or scale.shape != (size, size):
        raise ValueError(f"centre has {size} entries, but covariance has shape {scale.shape}.")
    if not (np.isfinite(location).all() and np.isfinite(scale).all()):
        raise ValueError("centre and covariance must be finite.")
    if n < _FEWEST_EFFECTIVE:
        raise ValueError(f"n must be at least {_FEWEST_EFFECTIVE}, not {n}.")
    rng = np.random.default_rng(seed)
    proposal = proposals.completed(log_f, location, scale)
    draws, sample, highest = _weighted(log_f, proposal, n, rng)
    poor = sample.effective_size < _POOR_SHARE * n
    # Far from the peak, a refit would only chase the one best draw.
    if poor and highest < np.ravel(log_f(location[None]))[0] + 10 * size:
        for _ in range(_REFITS):
            proposal = proposal.refitted(draws, sample.log_ratios)
            draws, sample, _ = _weighted(log_f, proposal, n, rng)
    if sample.effective_size < _FEWEST_EFFECTIVE:
        raise RuntimeError(
            f"The {n} draws are worth only {sample.effective_size:.0f} independent ones, too few "
            "to trust. Move centre and covariance closer to those of f, or raise n."
        )
    squares = sample.probabilities**2
    if poor and squares.sum() ** 2 < _FEWEST_IN_ERROR * squares @ squares:
        warnings.warn(
            f"The {n} draws are worth {sample.effective_size:.0f} independent ones, and a handful "
            "decide the standard errors, which may be several times too small. Raise n, or move "
            "centre and covariance closer to those of f.",
            stacklevel=2,
        )
    return sample


def _weighted(
    log_f: batches.PointFunction, proposal: proposals.Proposal, n: int, rng: np.random.Generator
) -> tuple[NDArray, SampledPosterior, float]:
    """The draws, the sample that they make, and the greatest ln f among them."""
    draws, points, log_q = proposal.draw(n, rng)
    heights = batches.log_densities(log_f, points)
    return draws, SampledPosterior(points, heights - log_q), heights.max()
