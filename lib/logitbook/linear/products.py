"""Sums of the form Σ c φ φᵀ, arranged for BLAS. Most of a large fit's time is spent here."""

import numpy as np
from numpy.typing import NDArray

from logitbook.links import Array


def weighted_gram(design: Array, weights: Array) -> Array:
    """Σ c φ φᵀ over the rows φ of a block, for weights c ≥ 0."""
    scaled = design * np.sqrt(weights)[:, None]
    return scaled.T @ scaled  # NumPy sees the symmetry, and computes half


class PairSums:
    """The softmax Hessian, gathered a block of rows at a time.

    Its (k, j) block is -Σ curvature[k, j] φ φᵀ. Only those with k < j are summed: the matrix is
    symmetric, and the blocks in each of its rows add up to zero.
    """

    def __init__(self, n_classes: int, width: int) -> None:
        self.n_classes, self.width = n_classes, width
        self.pairs = np.triu_indices(n_classes, 1)
        self.upper = np.triu_indices(width)
        self.sums = np.zeros((len(self.pairs[0]), len(self.upper[0])))

    def add(self, design: Array, curvature: Array, counts: Array | None) -> None:
        """Add the rows of a block, given their curvatures (N, K, K)."""
        weights = curvature.transpose(1, 2, 0)[self.pairs]
        if counts is not None:
            weights *= counts
        if self.width > 4 * len(weights):  # few pairs of classes: a product for each
            for total, pair in zip(self.sums, weights, strict=True):
                total += weighted_gram(design, pair)[self.upper]
            return
        # Many pairs: form each φᵢ φⱼ once, and one large product serves them all.
        columns = np.ascontiguousarray(design.T)
        first = 0
        for i, column in enumerate(columns):
            last = first + self.width - i
            self.sums[:, first:last] += weights @ (column * columns[i:]).T
            first = last

    def hessian(self, free: NDArray[np.intp]) -> Array:
        """The rows and columns of the (KM, KM) matrix that belong to the classes ``free``."""
        n_classes, width = self.n_classes, self.width
        place = np.empty((width, width), dtype=np.intp)
        place[self.upper] = place.T[self.upper] = np.arange(self.sums.shape[1])
        blocks = np.zeros((n_classes, n_classes, width, width))
        blocks[self.pairs] = blocks[self.pairs[::-1]] = -self.sums[:, place]
        k = np.arange(n_classes)
        blocks[k, k] = -blocks.sum(axis=1)
        return blocks[free[:, None], free].transpose(0, 2, 1, 3).reshape(len(free) * width, -1)
