"""Which units a network has, and which are connected: everything but the weights."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from numbers import Integral
from typing import Any, NamedTuple

from logitbook._support.messages import require_within
from logitbook.network.units import HIDDEN_UNITS, OUTPUT_UNITS
from logitbook.network.wiring import Link, Unit, Wiring

MAX_WEIGHTS = 1_000_000  # each is listed, as a Python object
MAX_PAIRS = 2**26  # the computations hold a number for each, connected or not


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
        connections = None if connections is None else list(connections)
        _require_modest(self.sizes, connections)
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

    @cached_property
    def wiring(self) -> Wiring:
        """The connections as arrays, for the computations.

        :meta private:
        """
        return Wiring(self.sizes, self.connections)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def _rewired(self, connections: Iterable[Link]) -> "Architecture":
        return Architecture(self.sizes, self.activations, self.output, connections)

    def _dense(self) -> Iterable[Link]:
        for layer, (before, size) in enumerate(pairwise(self.sizes)):
            for source in [None, *((layer, i) for i in range(before))]:
                yield from ((source, (layer + 1, j)) for j in range(size))

    def _checked(self, link: Link) -> Connection:
        if len(link) != 2:
            raise ValueError(f"A connection is a pair (source, target), not {link!r}.")
        source, target = (
            None if link[0] is None else check_unit(self.sizes, link[0]),
            check_unit(self.sizes, link[1]),
        )
        if source is None and target[0] == 0:
            raise ValueError(f"Unit {target} is an input, so it cannot have a bias.")
        if source is not None and source[0] >= target[0]:
            raise ValueError(
                f"The connection {source} -> {target} does not lead to a later layer, so it could "
                "close a cycle, and a unit on a cycle needs its own value before it can compute "
                "it. In a feed-forward network the target's layer must come after the source's."
            )
        return Connection(source, target)


def check_unit(sizes: tuple[int, ...], unit: Unit) -> Unit:
    """The pair (layer, index), which must name a unit in layers of these sizes."""
    match unit:
        case (int() | Integral(), int() | Integral()) if (
            0 <= unit[0] < len(sizes) and 0 <= unit[1] < sizes[unit[0]]
        ):
            return int(unit[0]), int(unit[1])
    raise ValueError(
        f"There is no unit {unit!r} in layers of sizes {sizes}. A unit is a pair "
        "(layer, index), both counted from 0, and layer 0 is the input."
    )


def _require_modest(sizes: tuple[int, ...], connections: list[Link] | None) -> None:
    dense = sum((before + 1) * size for before, size in pairwise(sizes))
    pairs = sum(before * size for before, size in zip(accumulate(sizes), sizes[1:], strict=False))
    remedy = "These networks are for learning: use smaller layers, or a deep-learning library."
    n_weights = dense if connections is None else len(connections)
    require_within(n_weights, MAX_WEIGHTS, "The number of weights", remedy)
    require_within(pairs, MAX_PAIRS, "The number of pairs of units in different layers", remedy)
