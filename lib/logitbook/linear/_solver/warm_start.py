"""Cheap steps that bring a large fit to the mode before its first exact Hessian.

A Hessian costs as much as five or ten gradients, and one from a subsample steers nearly as well.
Nothing here can change the answer: Newton's method takes over from wherever this stops, and
alone decides whether that is the mode.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import lapack

from logitbook._support.arrays import Array
from logitbook._support.rows import Rows
from logitbook.linear._solver.objective import ErrorFunction
from logitbook.newton import cholesky, minimize

MIN_ROWS = 10_000  # smaller fits are plain Newton from zero, as the book describes it
START_SHARE = 1 / 64  # of the rows, to find the first point
HESSIAN_SHARE = 1 / 4  # and for the Hessian that steers from there
ROWS_PER_WEIGHT = 10
RARE_ROWS = 300  # so many of a rare class, or with a rare value, are kept in the smaller sample
MAX_PASSES = 30


def warm_start(error: ErrorFunction, scale: Array, tolerance: float) -> Array:
    """A point that is usually within ``tolerance`` of the mode, or else zero."""
    zero = np.zeros(len(scale))
    n_rows = len(error.rows.codes)
    share = max(START_SHARE, ROWS_PER_WEIGHT * len(scale) / n_rows)
    if n_rows < MIN_ROWS or share > 1 / 2:
        return zero
    chances = _chances(error.rows, share, 1 / scale[: error.rows.width])
    lots = np.random.default_rng(0).random(n_rows)
    small = _subsample(error, chances, lots)
    first = minimize(small, zero, scale=scale, tolerance=0.05, max_steps=15, max_condition=1e8)
    if not first.converged:
        return zero
    large = _subsample(error, chances * max(1, HESSIAN_SHARE / share), lots)
    here = large(first.weights)
    inverse = _inverse(here.hessian)
    if inverse is None:
        return zero
    return _approach(error, first.weights - inverse @ here.gradient, inverse, scale, tolerance)


def _chances(rows: Rows, share: float, sizes: Array) -> Array:
    """Each row's chance to be sampled: ``share``, but more if few others could stand in for it."""
    codes = rows.codes.astype(np.intp)
    chances = np.maximum(share, RARE_ROWS / np.bincount(codes).clip(1)).take(codes)
    if rows.counts is not None:
        chances = np.maximum(chances, share * rows.counts / rows.counts.mean())
    # A column is rare if a few rows hold nearly all its variation, as with a rare dummy.
    pilot = rows.read(np.linspace(0, len(chances) - 1, 501, dtype=np.intp)).design
    usual = np.partition(pilot, 250, axis=0)[250]
    squares = (pilot - usual) ** 2
    lumpy = squares.sum(axis=0) ** 2 <= 30 * (squares**2).sum(axis=0)
    missed = sizes**2 > 2 * (pilot**2).mean(axis=0)  # an outlier that is not among those rows
    rare = np.flatnonzero(lumpy | missed)
    if len(rare):
        totals = sum(((b.design[:, rare] - usual[rare]) ** 2).sum(axis=0) for b in rows.blocks())
        varying = np.flatnonzero(totals)
        rare, factors = rare[varying], RARE_ROWS / np.asarray(totals)[varying]
    if len(rare):
        for part in rows.slices():
            squares = (rows.read(part).design[:, rare] - usual[rare]) ** 2
            chances[part] = np.maximum(chances[part], squares @ factors)
    return chances


def _subsample(error: ErrorFunction, chances: Array, lots: Array) -> ErrorFunction:
    """An unbiased estimate of the error function: a row kept with chance p counts 1/p times."""
    rows = error.rows
    chosen = np.flatnonzero(lots < chances)
    counts = (1.0 if rows.counts is None else rows.counts[chosen]) / np.minimum(chances[chosen], 1)
    kept = chosen if rows.kept is None else rows.kept[chosen]
    return replace(error, rows=replace(rows, codes=rows.codes[chosen], counts=counts, kept=kept))


def _inverse(hessian: Array) -> Array | None:
    factor = cholesky(hessian)
    if factor is None:
        return None
    root = lapack.dtrtri(factor, lower=True)[0]
    return root.T @ root


def _approach(
    error: ErrorFunction, weights: Array, inverse: Array, scale: Array, tolerance: float
) -> Array:
    """Newton's steps on all rows that reuse one inverse Hessian, amending it as they go."""
    gradient = error.gradient(weights)
    last_size = 0.0
    for _ in range(MAX_PASSES):
        step = -inverse @ gradient
        size = np.abs(step / (np.abs(weights) + scale)).max()
        shrinkage = size / last_size if last_size else 1.0
        # Stop when the next step, not this one, will be negligible: that saves a pass.
        if size * shrinkage <= tolerance / 2:
            return weights + step
        there = error.gradient(weights + step)
        # The gradient must shrink. Its length is cheaper to watch than the error's value.
        if not there @ inverse @ there < -(step @ gradient):
            break
        inverse = _amended(inverse, step, there - gradient)
        weights, gradient, last_size = weights + step, there, size
    zero = np.zeros_like(weights)
    return weights if error(weights).value < error(zero).value else zero


def _amended(inverse: Array, step: Array, change: Array) -> Array:
    """The BFGS update: the nearest inverse Hessian that maps the gradient's change to the step."""
    curvature = step @ change
    if not curvature > 0:
        return inverse
    image = inverse @ change / curvature
    half = np.outer(step, (1 + change @ image) / (2 * curvature) * step - image)
    return inverse + half + half.T
