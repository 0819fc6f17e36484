"""Which units a network has, and which are connected: everything but the weights."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from logitbook.network.units import HIDDEN_UNITS, OUTPUT_UNITS

Unit = tuple[int, int]
Link = tuple[Unit | None, Unit]


class Connection(NamedTuple):
    """One weight. A unit is (layer, index), and the source of a bias is None."""

    source: Unit | None
    target: Unit


@dataclass(frozen=True, init=False, repr=False)
class Architecture:
    """The shape of a feed-forward network.

    A unit is named ``(layer, index)``. Both count from 0, and layer 0 is the input.

    Parameters
    ----------
    sizes : sequence of int
        The number of units in each layer, from the inputs to the outputs.
    activation : {"tanh", "logistic", "relu", "identity"}, or one for each hidden layer
    output : {"linear", "sigmoid", "softmax"}
        Trained by the sum of squares, the cross-entropy and the multiclass cross-entropy.
    connections : iterable of (source, target), optional
        Every weight, with None as the source of a bias. A connection may go to any later layer.
        By default each unit has a bias and is fed by the whole layer before it.

    Attributes
    ----------
    sizes, output
    activations : tuple of str
        One for each hidden layer.
    connections : tuple of (source, target)
        **In the order of the weight vector**: by target, then the bias first, then by source.
        For a dense network that is each layer's matrix row by row, with the biases in column 0.

    Examples
    --------
    >>> dense = Architecture((1, 3, 1))
    >>> dense.n_weights, dense.connections[1]
    (10, Connection(source=(0, 0), target=(1, 0)))
    >>> dense.with_connections(((0, 0), (2, 0)))  # the input also feeds the output
    <Architecture 1-3-1, tanh units, linear output, 11 weights>
    """

    sizes: tuple[int, ...]
    activations: tuple[str, ...]
    output: str
    connections: tuple[Connection, ...]

    def __init__(
        self,
        sizes: Sequence[int],
        activation: str | Sequence[str] = "tanh",
        output: str = "linear",
        connections: Iterable[Link] | None = None,
    ) -> None:
        if len(sizes) < 2 or not all(isinstance(n, Integral) and n > 0 for n in sizes):
            raise ValueError(
                f"The layers' sizes must be two or more positive whole numbers, not {sizes!r}."
            )
        depth = len(sizes) - 2
        names = (activation,) * depth if isinstance(activation, str) else tuple(activation)
        if len(names) != depth or not set(names) <= set(HIDDEN_UNITS):
            raise ValueError(
                f"activation must be one of {list(HIDDEN_UNITS)}, or one of them for each of the "
                f"{depth} hidden layers, not {activation!r}."
            )
        if output not in OUTPUT_UNITS:
            raise ValueError(f"output must be one of {list(OUTPUT_UNITS)}, not {output!r}.")
        if output == "softmax" and sizes[-1] < 2:
            raise ValueError("A softmax output needs two or more units. For one, use 'sigmoid'.")
        object.__setattr__(self, "sizes", tuple(map(int, sizes)))
        object.__setattr__(self, "activations", names)
        object.__setattr__(self, "output", output)
        links = {
            self._checked(link) for link in (self._dense() if connections is None else connections)
        }
        if not links:
            raise ValueError("connections is empty: a network needs at least one weight.")
        ordered = sorted(links, key=lambda link: (link.target, link.source or ()))
        object.__setattr__(self, "connections", tuple(ordered))

    @property
    def n_weights(self) -> int:
        """The length of the weight vector, biases included."""
        return len(self.connections)

    def with_connections(self, *connections: Link) -> "Architecture":
        """Add connections, each a pair (source, target)."""
        return self._rewired([*self.connections, *connections])

    def without_connections(self, *connections: Link) -> "Architecture":
        """Remove connections, each a pair (source, target)."""
        unwanted = {self._checked(link) for link in connections}
        if absent := unwanted - set(self.connections):
            raise ValueError(f"There is no {absent.pop()} to remove.")
        return self._rewired(set(self.connections) - unwanted)

    def without_biases(self) -> "Architecture":
        """Remove every bias."""
        return self._rewired(link for link in self.connections if link.source is not None)

    def __repr__(self) -> str:
        hidden = f"{'/'.join(dict.fromkeys(self.activations))} units, " if self.activations else ""
        shape = "-".join(map(str, self.sizes))
        return f"<Architecture {shape}, {hidden}{self.output} output, {self.n_weights} weights>"

    # Computations number all the units in one row: 0 is the constant 1 that feeds the biases, then
    # come the inputs, and so on. The weights then fill one matrix, indexed [target, source].

    @cached_property
    def _layers(self) -> tuple[slice, ...]:
        return tuple(slice(*ends) for ends in pairwise(accumulate(self.sizes, initial=1)))

    @cached_property
    def _places(self) -> tuple[NDArray, NDArray]:
        sources, targets = np.array([[*map(self._number, link)] for link in self.connections]).T
        return targets, sources

    def _number(self, unit: Unit | None) -> int:
        return 0 if unit is None else self._layers[unit[0]].start + unit[1]

    def _matrix(self, weights: NDArray) -> NDArray:
        matrix = np.zeros((self._layers[-1].stop,) * 2, dtype=weights.dtype)
        matrix[self._places] = weights
        return matrix

    def _connected(self) -> NDArray:
        return self._matrix(np.ones(self.n_weights, dtype=bool))

    def _rewired(self, connections: Iterable[Link]) -> "Architecture":
        return Architecture(self.sizes, self.activations, self.output, connections)

    def _dense(self) -> Iterable[Link]:
        for layer, (before, size) in enumerate(pairwise(self.sizes)):
            for source in [None, *((layer, i) for i in range(before))]:
                yield from ((source, (layer + 1, j)) for j in range(size))

    def _checked(self, link: Link) -> Connection:
        if len(link) != 2:
            raise ValueError(f"A connection is a pair (source, target), not {link!r}.")
        source, target = None if link[0] is None else self._unit(link[0]), self._unit(link[1])
        if source is None and target[0] == 0:
            raise ValueError(f"Unit {target} is an input, so it cannot have a bias.")
        if source is not None and source[0] >= target[0]:
            raise ValueError(
                f"The connection {source} -> {target} does not lead to a later layer, so it could "
                "close a cycle, and a unit on a cycle needs its own value before it can compute "
                "it. In a feed-forward network the target's layer must come after the source's."
            )
        return Connection(source, target)

    def _unit(self, unit: Unit) -> Unit:
        match unit:
            case (Integral(), Integral()) if (
                0 <= unit[0] < len(self.sizes) and 0 <= unit[1] < self.sizes[unit[0]]
            ):
                return int(unit[0]), int(unit[1])
        raise ValueError(
            f"There is no unit {unit!r} in layers of sizes {self.sizes}. A unit is a pair "
            "(layer, index), both counted from 0, and layer 0 is the input."
        )
