"""The distribution that importance sampling draws from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from logitbook.reference import batches

_NO_VARIANCE = 1e-13  # in a matrix of correlations, an eigenvalue that is rounding error
_FAR = 100.0  # standard deviations: along a direction that only the prior sees, a clear step
_NOT_DEFINITE = (
    "covariance must be positive definite, or the draws miss some directions altogether."
)


@dataclass(frozen=True, eq=False)
class Proposal:
    """Student's t. f does not change along the orthonormal rows of ``flat``."""

    centre: NDArray
    scale: NDArray
    flat: NDArray
    freedom: int | None = None

    def draw(self, n: int, rng: np.random.Generator) -> tuple[NDArray, NDArray, NDArray]:
        """Return n draws, the same without their parts along ``flat``, and ln q for those."""
        from scipy.stats import multivariate_t, norm  # slow to import, and only this needs it

        size, factor = len(self.centre), np.linalg.cholesky(self.scale)
        # Drawing a round t and stretching it gives the same draws with any linear algebra library.
        freedom = self.freedom or 4 + size
        z = rng.standard_normal((n, size)) / np.sqrt(rng.chisquare(freedom, (n, 1)) / freedom)
        log_q = multivariate_t(np.zeros(size), df=freedom).logpdf(z) - np.log(np.diag(factor)).sum()
        draws = self.centre + z @ factor.T
        if not len(self.flat):
            return draws, draws, log_q
        # Along these f has no integral. It is given a Gaussian factor there, whose integral is 1.
        along = draws @ self.flat.T
        root = np.linalg.cholesky(self.flat @ self.scale @ self.flat.T)
        standard = np.linalg.solve(root, (along - self.flat @ self.centre).T)
        log_factor = norm.logpdf(standard).sum(axis=0) - np.log(np.diag(root)).sum()
        return draws, draws - along @ self.flat, log_q - log_factor

    def refitted(self, draws: NDArray, log_ratios: NDArray) -> Self:
        """Move to the weighted draws' mean and covariance. Capped weights keep those steady."""
        kept = min(len(draws) // 2, max(int(np.sqrt(len(draws))), 10 * len(self.centre)))
        finite = np.sort(log_ratios[log_ratios > -np.inf])
        weights = softmax(np.minimum(log_ratios, finite[-kept:][0]))
        scale = batches.covariance(draws, weights) + 0.1 * self.scale
        return replace(self, centre=weights @ draws, scale=scale, freedom=5)


def completed(log_f: batches.PointFunction, centre: NDArray, covariance: NDArray) -> Proposal:
    """Fill in the directions that a covariance leaves out, if f treats them apart from the rest.

    So it is with softmax: shifting all the classes' weights together changes only the prior.
    """
    if not np.all(covariance.diagonal() > 0):
        raise ValueError(_NOT_DEFINITE)
    spreads = np.sqrt(covariance.diagonal())
    variances, axes = np.linalg.eigh(covariance / np.outer(spreads, spreads))
    missing = variances < _NO_VARIANCE
    if variances[0] < -_NO_VARIANCE:
        raise ValueError(_NOT_DEFINITE)
    if not missing.any():
        return Proposal(centre, covariance, np.empty((0, len(centre))))
    steps = _FAR * np.linalg.qr(axes[:, missing] / spreads[:, None] ** 2).Q.T * spreads
    present = (axes[:, ~missing] * np.sqrt(variances[~missing])).T * spreads
    with np.errstate(invalid="ignore"):
        own, cross = (_bends(log_f, centre, steps, others) for others in (steps, present))
    noise = 1e-10 * (1 + abs(np.ravel(log_f(centre[None]))[0]) + np.abs(own).max())
    if not np.abs(cross).max() <= 1e3 * noise:
        raise ValueError(_NOT_DEFINITE)
    curvatures, mixing = np.linalg.eigh(own)
    steps, flat = mixing.T @ steps, curvatures < noise
    widths = steps / np.sqrt(np.where(flat, _FAR**2, curvatures))[:, None]
    return Proposal(centre, covariance + widths.T @ widths, np.linalg.qr(steps[flat].T).Q.T)


def _bends(
    log_f: batches.PointFunction, centre: NDArray, steps: NDArray, others: NDArray
) -> NDArray:
    """Minus the second derivative of ln f along each of ``steps`` and each of ``others``."""

    def rise(start: NDArray) -> NDArray:
        points = np.vstack([start + others, start - others])
        ahead, behind = batches.evaluate(log_f, points, "log_f").reshape(2, -1)
        return ahead - behind

    return np.array([rise(centre - step) - rise(centre + step) for step in steps]) / 4
