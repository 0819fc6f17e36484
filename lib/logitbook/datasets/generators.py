"""Artificial data whose true model is known.

Inputs and labels are drawn from separate streams. So with the same seed a larger data set starts
with the smaller one, and a figure that grows N shows points being added, not replaced.
"""

from collections.abc import Callable
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, NDArray

_CURVES: dict[str, Callable[[NDArray], NDArray]] = {
    "square": np.square,
    "sine": lambda x: np.sin(np.pi * x),
    "abs": np.abs,
    "step": lambda x: np.heaviside(x, 0.5),
}


def make_linear(
    n: int, weights: ArrayLike, *, link: str = "logistic", correlation: float = 0.0, seed: int = 0
) -> tuple[NDArray, NDArray]:
    """Draw standard Gaussian features, and labels from a logistic, probit or softmax model.

    Parameters
    ----------
    n : int
        The number of rows.
    weights : array_like
        The true weights, bias first: (1 + D,) for two classes, or (K, 1 + D) for softmax.
    link : {"logistic", "probit"}
        For two classes only.
    correlation : float
        Features i and j have correlation ``correlation ** abs(i - j)``.
    seed : int

    Returns
    -------
    X : ndarray of shape (n, D), with no column of ones
    t : ndarray of shape (n,), with values 0 to K − 1

    Examples
    --------
    >>> X, t = make_linear(100, [0.5, 2.0, -1.0])
    >>> X.shape, sorted(set(t.tolist()))
    ((100, 2), [0, 1])
    """
    inputs, noise = _streams(n, seed)
    w = _numbers(weights, "weights", (1, 2))
    if link not in ("logistic", "probit") or (link == "probit" and w.ndim == 2):
        raise ValueError(f"link must be 'logistic', or 'probit' for two classes, not {link!r}.")
    if not -1 < correlation < 1:
        raise ValueError(f"correlation must lie strictly between -1 and 1, not {correlation}.")
    X = inputs.standard_normal((n, w.shape[-1] - 1))
    for i in range(1, X.shape[1]):
        X[:, i] = correlation * X[:, i - 1] + np.sqrt(1 - correlation**2) * X[:, i]
    activations = w[..., 0] + X @ w[..., 1:].T
    # Each model is a noisy comparison, so no link function is needed to draw from it.
    if w.ndim == 2:
        return X, np.argmax(activations + noise.gumbel(size=activations.shape), axis=1)
    threshold = noise.logistic(size=n) if link == "logistic" else noise.standard_normal(n)
    return X, (activations > threshold).astype(np.int64)


def make_polynomial(
    n: int, coefficients: ArrayLike, *, interval: tuple[float, float] = (-1.0, 1.0), seed: int = 0
) -> tuple[NDArray, NDArray]:
    """Draw x uniformly from an interval, and t = 1 with probability σ(c₀ + c₁x + c₂x² + …).

    Returns x and t, each of shape (n,).

    Examples
    --------
    >>> x, t = make_polynomial(200, [-1.0, 0.0, 4.0])
    >>> bool(t[abs(x) > 0.7].mean() > t[abs(x) < 0.3].mean())
    True
    """
    inputs, noise = _streams(n, seed)
    lower, upper = _numbers(interval, "interval", (1,))
    x = inputs.uniform(lower, upper, n)
    activations = np.polynomial.polynomial.polyval(x, _numbers(coefficients, "coefficients", (1,)))
    return x, (activations > noise.logistic(size=n)).astype(np.int64)


def make_blobs(
    n: int, centres: ArrayLike, *, spread: float = 1.0, seed: int = 0
) -> tuple[NDArray, NDArray]:
    """Draw a round Gaussian cloud about each of K centres, given as an array of shape (K, D).

    Returns X of shape (n, D) and t of shape (n,). The classes take turns: t is 0, 1, …, K − 1, 0, …

    Examples
    --------
    >>> X, t = make_blobs(5, [[-1, 0], [1, 0], [0, 2]], spread=0.5)
    >>> X.shape, t.tolist()
    ((5, 2), [0, 1, 2, 0, 1])
    """
    inputs, _ = _streams(n, seed)
    means = _numbers(centres, "centres", (2,))
    t = np.arange(n) % len(means)
    return means[t] + _scatter(inputs, spread, "spread", (n, means.shape[1])), t


def make_moons(n: int, *, noise: float = 0.15, seed: int = 0) -> tuple[NDArray, NDArray]:
    """Draw two interlocking half circles, which no straight line separates.

    Returns X of shape (n, 2) and t of shape (n,), which alternates between 0 and 1.

    Examples
    --------
    >>> X, t = make_moons(4)
    >>> X.shape, t.tolist()
    ((4, 2), [0, 1, 0, 1])
    """
    inputs, scatter = _streams(n, seed)
    t = np.arange(n) % 2
    angle = inputs.uniform(0, np.pi, n)
    upper = np.column_stack([np.cos(angle) - 0.5, np.sin(angle) - 0.25])
    return np.where(t[:, None] == 0, upper, -upper) + _scatter(scatter, noise, "noise", (n, 2)), t


def make_curve(
    target: str | Callable[[NDArray], NDArray], n: int = 50, *, noise: float = 0.0, seed: int = 0
) -> tuple[NDArray, NDArray]:
    """Evaluate a function at n evenly spaced points in [−1, 1], and add Gaussian noise.

    Parameters
    ----------
    target : {"square", "sine", "abs", "step"} or callable
        x², sin πx, the absolute value, a step from 0 to 1 at the origin, or your own function.
    n : int
    noise : float
        The standard deviation of the noise.
    seed : int

    Returns
    -------
    x, t : ndarray of shape (n,)

    Examples
    --------
    >>> make_curve("square", 5)[1]
    array([1.  , 0.25, 0.  , 0.25, 1.  ])
    """
    _, scatter = _streams(n, seed)
    if not callable(target) and target not in _CURVES:
        raise ValueError(f"target must be a function or one of {list(_CURVES)}, not {target!r}.")
    x = np.linspace(-1, 1, n)
    function = target if callable(target) else _CURVES[target]
    return x, function(x) + _scatter(scatter, noise, "noise", (n,))


def _streams(n: int, seed: int) -> list[np.random.Generator]:
    if not isinstance(n, Integral) or n < 1:
        raise ValueError(f"n must be a positive whole number, not {n!r}.")
    return np.random.default_rng(seed).spawn(2)


def _numbers(values: ArrayLike, name: str, dimensions: tuple[int, ...]) -> NDArray:
    array = np.asarray(values, dtype=np.float64)
    if array.ndim not in dimensions or array.size == 0 or not np.isfinite(array).all():
        kind = " or ".join(f"{d}-D" for d in dimensions)
        raise ValueError(f"{name} must be a non-empty {kind} array of finite numbers: {values!r}.")
    return array


def _scatter(rng: np.random.Generator, size: float, name: str, shape: tuple[int, ...]) -> NDArray:
    if not 0 <= size < np.inf:
        raise ValueError(f"{name} is a standard deviation: it must be finite and >= 0, not {size}.")
    return size * rng.standard_normal(shape)
