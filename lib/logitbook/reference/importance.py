"""The true posterior in any number of dimensions, by importance sampling."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_t

from logitbook.reference import batches
from logitbook.reference.estimate import Estimate

_FEWEST_EFFECTIVE = 100  # with fewer, the standard error is itself unreliable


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

    q is Student's t with 4 + D degrees of freedom. Its tails are heavier than those of any
    log-concave posterior, so the ratios are bounded and the standard errors hold. A poor centre
    or covariance costs precision, not correctness, but a mode that q never visits is missed.

    Parameters
    ----------
    log_f : callable
        Maps an (S, D) array of points to their S log densities, up to a constant.
    centre, covariance : array_like of shapes (D,) and (D, D)
        The location and scale of q. The Laplace approximation is a good choice.
    n : int
        S, the number of draws.
    seed : int

    Raises
    ------
    RuntimeError
        If the draws are worth fewer than 100 independent ones.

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
    try:
        factor = np.linalg.cholesky(scale)
    except np.linalg.LinAlgError:
        raise ValueError(
            "covariance must be positive definite, or the draws miss some directions altogether."
        ) from None
    # Drawing a round t and stretching it gives the same draws with any linear algebra library.
    rng, freedom = np.random.default_rng(seed), 4 + size
    draws = rng.standard_normal((n, size)) / np.sqrt(rng.chisquare(freedom, (n, 1)) / freedom)
    log_q = multivariate_t(np.zeros(size), df=freedom).logpdf(draws) - np.log(np.diag(factor)).sum()
    points = location + draws @ factor.T
    sample = SampledPosterior(points, batches.log_densities(log_f, points) - log_q)
    if sample.effective_size < _FEWEST_EFFECTIVE:
        raise RuntimeError(
            f"The {n} draws are worth only {sample.effective_size:.0f} independent ones, too few "
            "to trust. Move centre and covariance closer to those of f, or raise n."
        )
    return sample
