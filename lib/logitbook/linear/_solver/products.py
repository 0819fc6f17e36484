"""The sums of `hessian_sum`, arranged for BLAS. The tests hold them equal to that function's."""

import math
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from logitbook._support.arrays import Array

GRAM_ROWS = 2048  # so few scaled rows are still in the cache when BLAS reads them
PAIR_ROWS = 192


def weighted_gram(design: Array, weights: Array) -> Array:
    """Σ c φ φᵀ over the rows φ of a block."""
    if len(design) > GRAM_ROWS:
        parts = [slice(first, first + GRAM_ROWS) for first in range(0, len(design), GRAM_ROWS)]
        return np.asarray(sum(weighted_gram(design[part], weights[part]) for part in parts))
    scaled = design * np.sqrt(weights)[:, None]
    total = scaled.T @ scaled  # NumPy sees the symmetry, and computes half
    # A likelihood that is not log-concave has negative weights, which have no root.
    return (design.T * weights) @ design if math.isnan(total[0, 0]) else total


class PairSums:
    """The softmax Hessian in a packed form, which can be added up over blocks of rows.

    Its (k, j) block is -Σ curvature[k, j] φ φᵀ. Only those with k < j are summed: the matrix is
    symmetric, and the blocks in each of its rows add up to zero. Each block is symmetric too, so
    only the entries (i, i + d) are kept, for d up to M/2, with i + d wrapping round.
    """

    def __init__(self, n_classes: int, width: int) -> None:
        self.n_classes, self.width = n_classes, width
        self.pairs = np.triu_indices(n_classes, 1)
        d, i = np.divmod(np.arange((width // 2 + 1) * width), width)
        self.entries = (i, (i + d) % width)

    def __call__(self, design: Array, curvature: Array) -> Array:
        """The packed sums over the rows of a block, given their curvatures (N, K, K)."""
        weights = curvature.transpose(1, 2, 0)[self.pairs]
        if self.width > 8 * len(weights):  # few pairs of classes: a product for each
            return np.array([weighted_gram(design, pair)[self.entries] for pair in weights])
        # Many pairs: form each φᵢ φⱼ once, and one large product serves them all.
        columns = design.T[np.arange(self.width + self.width // 2) % self.width]
        shifted = sliding_window_view(columns, self.width, axis=0).transpose(0, 2, 1)
        sums: Any = 0.0
        for first in range(0, len(design), PAIR_ROWS):
            part = slice(first, first + PAIR_ROWS)
            products = np.multiply(shifted[:, :, part], shifted[0, :, part], order="C")
            sums += weights[:, part] @ products.reshape(len(self.entries[0]), -1).T
        return sums

    def hessian(self, sums: Array, free: NDArray[np.intp]) -> Array:
        """The rows and columns of the (KM, KM) matrix that belong to the classes ``free``."""
        n_classes, width = self.n_classes, self.width
        place = np.empty((width, width), dtype=np.intp)
        place[self.entries] = place.T[self.entries] = np.arange(sums.shape[1])
        blocks = np.zeros((n_classes, n_classes, width, width))
        blocks[self.pairs] = blocks[self.pairs[::-1]] = -sums[:, np.minimum(place, place.T)]
        k = np.arange(n_classes)
        blocks[k, k] = -blocks.sum(axis=1)
        return blocks[free[:, None], free].transpose(0, 2, 1, 3).reshape(len(free) * width, -1)
