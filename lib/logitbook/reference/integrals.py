"""Integrals in one dimension, by SciPy's adaptive quadrature."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from scipy.integrate import quad

from logitbook.reference.estimate import Estimate


def quadrature(
    f: Callable[[float], float],
    lower: float = -np.inf,
    upper: float = np.inf,
    *,
    points: Sequence[float] = (),
) -> Estimate:
    """Integrate a real function from lower to upper, aiming at 12 digits.

    Parameters
    ----------
    f : callable
        Takes a number and returns a number.
    lower, upper : float
        Either may be infinite.
    points : sequence of float
        Where to cut the interval. Quadrature cannot report a narrow peak that it never sampled,
        so name every peak, step and kink.

    Raises
    ------
    RuntimeError
        If the error is above 1e-8 of the integral of the absolute value of f.

    Examples
    --------
    >>> round(quadrature(lambda x: np.exp(-x * x)).value ** 2, 10)
    3.1415926536
    """
    if not lower < upper:
        raise ValueError(f"lower must be below upper, but they are {lower} and {upper}.")
    cuts = [lower, *sorted({point for point in points if lower < point < upper}), upper]

    def integral(g: Callable[[float], float], tolerance: float) -> tuple[float, float, list[str]]:
        pieces = [
            quad(g, a, b, epsabs=0, epsrel=tolerance, limit=200, full_output=True)
            for a, b in pairwise(cuts)
        ]
        complaints = [piece[3] for piece in pieces if len(piece) > 3]
        return sum(p[0] for p in pieces), sum(p[1] for p in pieces), complaints

    value, error, complaints = integral(f, 1e-12)
    # An integral that cancels to zero has no relative accuracy, so judge it against that of |f|.
    # That also catches quad continuing a divergent power to a finite value, which is negative.
    size = integral(lambda x: abs(f(x)), 1e-3)[0] if complaints else abs(value)
    if not np.isfinite(value) or not error <= 1e-8 * size:
        raise RuntimeError(
            f"The quadrature did not converge ({value:.6g} ± {error:.1g}). Check that f is finite "
            "and its integral exists, and list its peaks and kinks in points."
        )
    return Estimate(value, error)


def log_quadrature(
    log_f: Callable[[float], float],
    lower: float = -np.inf,
    upper: float = np.inf,
    *,
    peak: float,
    width: float = 1.0,
) -> Estimate:
    r"""Compute :math:`\ln \int f` from :math:`\ln f`, even where f itself would underflow.

    Parameters
    ----------
    log_f : callable
        Takes a number and returns a number.
    lower, upper : float
    peak, width : float
        Roughly where f is largest, and over what distance it falls. They only guide the
        quadrature, and the width may be wrong by a factor of a hundred.

    Examples
    --------
    ln 1000!, from the Gamma integral:

    >>> round(log_quadrature(lambda x: 1000 * np.log(x) - x, 0, peak=1000, width=30).value, 6)
    5912.128178
    """
    if not (lower <= peak <= upper and 0 < width < np.inf):
        raise ValueError(f"peak must lie between the limits and width be > 0: {peak}, {width}.")
    top = float(log_f(peak))
    if not np.isfinite(top):
        raise ValueError(f"log_f is {top} at peak = {peak}. Give a point where f is positive.")
    distances = width * 4.0 ** np.arange(-2, 6)
    points = [peak, *(peak - distances), *(peak + distances)]
    scaled = quadrature(lambda x: np.exp(log_f(x) - top), lower, upper, points=points)
    return Estimate(top + float(np.log(scaled.value)), scaled.error / scaled.value)


def gaussian_expectation(f: Callable[[float], float], mean: float, variance: float) -> Estimate:
    r"""Compute :math:`\int f(a)\, \mathcal{N}(a \mid \mu, v)\, da` by quadrature.

    It suits functions that are smooth or, like the links, change fastest near a = 0.

    Examples
    --------
    >>> round(gaussian_expectation(lambda a: a**2, mean=3, variance=4).value, 10)
    13.0
    """
    if not (np.isfinite(mean) and 0 <= variance < np.inf):
        raise ValueError(f"mean must be finite and variance >= 0, not {mean} and {variance}.")
    if variance == 0:
        return Estimate(float(f(mean)), 0.0)
    spread = np.sqrt(variance)
    # With a wide Gaussian, all that f does happens in a sliver of the range of z.
    points = [-8, 0, 8, *((a - mean) / spread for a in (-40, 0, 40))]
    return quadrature(
        lambda z: f(mean + spread * z) * np.exp(-z * z / 2) / np.sqrt(2 * np.pi),
        -38.5,  # beyond this the density is below the smallest float
        38.5,
        points=points,
    )
