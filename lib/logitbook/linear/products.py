"""Sums of the form Σ c φ φᵀ, arranged for BLAS. Most of a large fit's time is spent here."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from logitbook.links import Array

GRAM_ROWS = 1024  # so few scaled rows are still in the cache when BLAS reads them
PAIR_ROWS = 192


def weighted_gram(design: Array, weights: Array) -> Array:
    """Σ c φ φᵀ over the rows φ of a block, for weights c ≥ 0."""
    if len(design) > GRAM_ROWS:
        parts = [slice(first, first + GRAM_ROWS) for first in range(0, len(design), GRAM_ROWS)]
        return np.asarray(sum(weighted_gram(design[part], weights[part]) for part in parts))
    scaled = design * np.sqrt(weights)[:, None]
    return scaled.T @ scaled  # NumPy sees the symmetry, and computes half


class PairSums:
    """The softmax Hessian, gathered a block of rows at a time.

    Its (k, j) block is -Σ curvature[k, j] φ φᵀ. Only those with k < j are summed: the matrix is
    symmetric, and the blocks in each of its rows add up to zero. Each block is symmetric too, so
    only the entries (i, i + d) are kept, for d up to M/2, with i + d wrapping round.
    """

    def __init__(self, n_classes: int, width: int) -> None:
        self.n_classes, self.width = n_classes, width
        self.pairs = np.triu_indices(n_classes, 1)
        d, i = np.divmod(np.arange((width // 2 + 1) * width), width)
        self.entries = (i, (i + d) % width)
        self.sums = np.zeros((len(self.pairs[0]), len(i)))

    def add(self, design: Array, curvature: Array, counts: Array | None) -> None:
        """Add the rows of a block, given their curvatures (N, K, K)."""
        weights = curvature.transpose(1, 2, 0)[self.pairs]
        if counts is not None:
            weights *= counts
        if self.width > 8 * len(weights):  # few pairs of classes: a product for each
            for total, pair in zip(self.sums, weights, strict=True):
                total += weighted_gram(design, pair)[self.entries]
            return
        # Many pairs: form each φᵢ φⱼ once, and one large product serves them all.
        columns = design.T[np.arange(self.width + self.width // 2) % self.width]
        shifted = sliding_window_view(columns, self.width, axis=0).transpose(0, 2, 1)
        for first in range(0, len(design), PAIR_ROWS):
            part = slice(first, first + PAIR_ROWS)
            products = np.multiply(shifted[:, :, part], shifted[0, :, part], order="C")
            self.sums += weights[:, part] @ products.reshape(self.sums.shape[1], -1).T

    def hessian(self, free: NDArray[np.intp]) -> Array:
        """The rows and columns of the (KM, KM) matrix that belong to the classes ``free``."""
        n_classes, width = self.n_classes, self.width
        place = np.empty((width, width), dtype=np.intp)
        place[self.entries] = place.T[self.entries] = np.arange(self.sums.shape[1])
        blocks = np.zeros((n_classes, n_classes, width, width))
        blocks[self.pairs] = blocks[self.pairs[::-1]] = -self.sums[:, np.minimum(place, place.T)]
        k = np.arange(n_classes)
        blocks[k, k] = -blocks.sum(axis=1)
        return blocks[free[:, None], free].transpose(0, 2, 1, 3).reshape(len(free) * width, -1)
