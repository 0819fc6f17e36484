"""The variables that Newton's method moves, and the weights that they stand for."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from logitbook._support.arrays import Array
from logitbook._support.basis import Basis


@dataclass(frozen=True, eq=False)
class Coordinates:
    """How a flat vector (P,) stands for the user's weights, of ``shape`` (M,) or (K, M).

    Adding one vector to every class's weights changes nothing in a softmax, so one class is
    pinned at zero, and ``free`` lists the others. A two-class model has one row, which is free.
    """

    shape: tuple[int, ...]
    free: NDArray[np.intp]
    basis: Basis | None = None

    @cached_property
    def n_vectors(self) -> int:
        """The number of rows of weights, pinned or not."""
        return math.prod(self.shape[:-1])

    @cached_property
    def share(self) -> float:
        """Taking this share of the rows' sum from each makes it zero, if one of them is pinned."""
        return (self.n_vectors - len(self.free)) / self.n_vectors

    @property
    def log_jacobian(self) -> float:
        """ln of the volume of the user's weights that a unit volume of the flat vector fills."""
        centring = 0.5 * self.shape[-1] * math.log(1 - len(self.free) * self.share)
        return centring + (len(self.free) * self.basis.log_determinant if self.basis else 0.0)

    def unflatten(self, flat: Array) -> Array:
        """Vectors (..., P) as weights in the basis, (..., *shape), with the pinned class at 0."""
        if not self.share:
            return flat
        weights = np.zeros((*flat.shape[:-1], *self.shape))
        weights[..., self.free, :] = flat.reshape(*flat.shape[:-1], len(self.free), self.shape[-1])
        return weights

    def of_free(self, gradient: Array) -> Array:
        """The entries (P,) of a gradient that belong to the free rows."""
        return gradient.reshape(self.n_vectors, -1)[self.free].ravel()

    def in_units(self, weights: Array) -> Array:
        """Such weights as the user sees them: of their columns, and summing to zero."""
        if self.share:
            weights = weights - weights.mean(axis=-2, keepdims=True)
        return weights if self.basis is None else weights @ self.basis.matrix.T

    def weights(self, flat: Array) -> Array:
        """Vectors (..., P) as the user's weights."""
        return self.in_units(self.unflatten(flat))

    def flatten(self, weights: Array) -> Array:
        """The inverse of `weights`."""
        rows = np.atleast_2d(weights)
        rows = rows[self.free] - np.delete(rows, self.free, axis=0).sum(axis=0)
        return (rows if self.basis is None else self.basis.coordinates(rows)).ravel()

    def gradient(self, flat: Array) -> Array:
        """A gradient (P,) as the gradient by the user's weights, the pinned class last."""
        rows = flat.reshape(len(self.free), -1)
        rows = np.vstack([rows, -rows.sum(axis=0)])[: self.n_vectors]
        return rows if self.basis is None else self.basis.gradient(rows)

    def precision(self, alpha: Array) -> Array | None:
        """The prior N(0, I/α) on the user's weights, as a precision (P, P); None if flat."""
        if not alpha.any():
            return None
        if self.basis is None:
            precision = np.diag(alpha)
        else:
            root = np.sqrt(alpha)[:, None] * self.basis.matrix
            precision = root.T @ root
        if not self.share:
            return precision
        return np.kron(np.eye(len(self.free)) - self.share, precision).astype(float, copy=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "width" in state:  # as version 0.1.0 pickled it
            width, free = state.pop("width"), state["free"]
            state["shape"] = (width,) if free is None else (len(free) + 1, width)
            state["free"] = np.arange(1) if free is None else free
        vars(self).update(state)
