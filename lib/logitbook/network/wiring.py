"""Where each weight goes, for the computations.

They number all the units in one row: 0 is the constant 1 that feeds the biases, then come the
inputs, and so on.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from logitbook._support.messages import require_within

Unit = tuple[int, int]
Link = tuple[Unit | None, Unit]

MAX_SQUARE = 4096  # units: their square matrix then takes 128 MiB


class Wiring:
    """``layers`` are slices of that row. Weight i leads from ``sources[i]`` to ``targets[i]``."""

    def __init__(self, sizes: Sequence[int], connections: Sequence[Link]) -> None:
        self.layers = tuple(slice(*ends) for ends in pairwise(accumulate(sizes, initial=1)))
        self.n_units = self.layers[-1].stop
        self.sources, self.targets = np.array([[*map(self.number, link)] for link in connections]).T
        # Laid end to end, the rows of all the `blocks`: a unit's is as long as what lies before it.
        lengths = np.repeat([layer.start for layer in self.layers[1:]], sizes[1:])
        starts = np.append(0, np.cumsum(lengths))
        self._cells = starts[self.targets - self.layers[1].start] + self.sources
        self._cuts = starts[np.cumsum([0, *sizes[1:]])].tolist()

    def number(self, unit: Unit | None) -> int:
        """A unit's place in the row."""
        return 0 if unit is None else self.layers[unit[0]].start + unit[1]

    def blocks(self, weights: NDArray) -> list[NDArray]:
        """A matrix [target, source] for each layer after the inputs, over all the earlier units."""
        cells = np.zeros(self._cuts[-1], dtype=weights.dtype)
        cells[self._cells] = weights
        return [
            cells[first:last].reshape(-1, layer.start)
            for layer, (first, last) in zip(self.layers[1:], pairwise(self._cuts), strict=True)
        ]

    def from_blocks(self, blocks: Sequence[NDArray]) -> NDArray:
        """The inverse of `blocks`."""
        return np.concatenate(blocks, axis=None)[self._cells]

    def matrix(self, weights: NDArray) -> NDArray:
        """One square matrix [target, source], in which a symmetry moves rows and columns alike."""
        require_within(
            self.n_units - 1,
            MAX_SQUARE,
            "The number of units",
            "Study the symmetries on a smaller network.",
        )
        matrix = np.zeros((self.n_units, self.n_units), dtype=weights.dtype)
        matrix[self.targets, self.sources] = weights
        return matrix

    def from_matrix(self, matrix: NDArray) -> NDArray:
        """The inverse of `matrix`."""
        return matrix[self.targets, self.sources]

    def connected(self) -> NDArray:
        """The `matrix` that says which connections exist."""
        return self.matrix(np.ones(len(self.targets), dtype=bool))
