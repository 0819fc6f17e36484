"""Changes to a network's weights that leave its function as it was (chapters 10 and 11)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from logitbook.network.architecture import Architecture, check_unit
from logitbook.network.model import Network, rebuilt, require_network

# h(a) = shift − h(−a), for the units that have such a mirror image
MIRROR_SHIFT = {"tanh": 0.0, "identity": 0.0, "logistic": 1.0}


def flip(net: Network, unit: int, *, layer: int = 1) -> Network:
    """Change the sign of every weight into and out of one hidden unit.

    That is all for tanh, since tanh(−a) = −tanh(a). For a logistic unit σ(−a) = 1 − σ(a), so each
    unit that it feeds also adds the old outgoing weight to its bias.

    Parameters
    ----------
    net : Network
    unit : int
        Counted from 0 within the layer.
    layer : int
        1 is the first hidden layer.

    Examples
    --------
    >>> flip(Network(Architecture((1, 1, 1), "logistic"), [1, 2, 5, 3]), 0).weights
    array([-1., -2.,  8., -3.])
    """
    kind = _activation(net, layer)
    if kind not in MIRROR_SHIFT:
        raise ValueError("A ReLU cannot be flipped: it has no mirror image. Use rescale instead.")
    W = matrix_of(net)
    substitute(W, _number(net, layer, unit, MIRROR_SHIFT[kind]), -1, -1, MIRROR_SHIFT[kind])
    return with_matrix(net, W)


def rescale(net: Network, unit: int, factor: float, *, layer: int = 1) -> Network:
    """Multiply the weights into a ReLU by a positive factor, and divide those out of it.

    An identity unit allows any factor but 0. The other arguments are as for `flip`.

    Examples
    --------
    >>> rescale(Network(Architecture((1, 1, 1), "relu"), [1, 2, 5, 3]), 0, 2.0).weights
    array([2. , 4. , 5. , 1.5])
    """
    kind = _activation(net, layer)
    if kind not in ("relu", "identity"):
        raise ValueError(f"Rescaling a {kind} unit would change the function. Use flip instead.")
    if not np.isfinite(factor) or factor == 0 or (factor < 0 and kind == "relu"):
        raise ValueError(f"factor must be finite and not 0, and positive for a ReLU, not {factor}.")
    W = matrix_of(net)
    substitute(W, _number(net, layer, unit, 0), factor, 1 / factor, 0)
    return with_matrix(net, W)


def permute(net: Network, order: Sequence[int], *, layer: int = 1) -> Network:
    """Reorder a hidden layer, so that its new unit j is its old unit ``order[j]``.

    Examples
    --------
    >>> permute(Network(Architecture((1, 2, 1)), [1, 2, 3, 4, 5, 6, 7]), [1, 0]).weights
    array([3., 4., 1., 2., 5., 7., 6.])
    """
    _activation(net, layer)
    size, units = net.architecture.sizes[layer], net.architecture.wiring.layers[layer]
    if sorted(order) != list(range(size)):
        raise ValueError(f"order must list each of 0 to {size - 1} once, not {order!r}.")
    connected = net.architecture.wiring.connected()
    numbers = np.arange(len(connected))
    numbers[units] = units.start + np.asarray(order)
    if not np.array_equal(reordered(connected, numbers), connected):
        raise ValueError(
            f"The order {order!r} exchanges units that are wired differently, so the result would "
            "have another architecture. Exchange only units with the same sources and targets."
        )
    return with_matrix(net, reordered(matrix_of(net), numbers))


def convert_activation(net: Network, activation: str) -> Network:
    """Rewrite a tanh network with logistic units, or the reverse, by tanh(a) = 2σ(2a) − 1.

    Examples
    --------
    >>> convert_activation(Network(Architecture((1, 1, 1)), [1, 2, 5, 3]), "logistic").weights
    array([2., 4., 2., 6.])
    """
    require_network(net)
    old = net.architecture
    if not {activation, *old.activations} <= {"tanh", "logistic"}:
        raise ValueError("Only tanh and logistic units can be converted into each other.")
    factor, shift = (2.0, -1.0) if activation == "logistic" else (0.5, 0.5)
    W = matrix_of(net)
    for layer, kind in enumerate(old.activations, start=1):
        for unit in range(old.sizes[layer]) if kind != activation else ():
            substitute(W, _number(net, layer, unit, shift), factor, factor, shift)
    new = Architecture(old.sizes, activation, old.output, old.connections)
    return rebuilt(net, new, new.wiring.from_matrix(W))


def substitute(W: NDArray, number: int, inward: float, outward: float, shift: float) -> None:
    """Change W in place, to use the identity old(a) = shift + outward × new(inward × a)."""
    W[number] *= inward
    W[:, 0] += shift * W[:, number]
    W[:, number] *= outward


def reordered(W: NDArray, numbers: NDArray) -> NDArray:
    """Return a copy of W in which unit j is the old unit ``numbers[j]``."""
    return W[np.ix_(numbers, numbers)]


def matrix_of(net: Network) -> NDArray:
    """Return the weights as one square matrix, W[j, i] being that from unit i to unit j."""
    return net.architecture.wiring.matrix(net.weights)


def with_matrix(net: Network, W: NDArray) -> Network:
    """Return net with the weights in W."""
    weights = net.architecture.wiring.from_matrix(W)
    return net.with_weights(weights + 0.0)  # adding 0 turns −0.0 into 0.0


def can_shift(connected: NDArray, number: int) -> bool:
    """Tell whether every unit fed by this one has a bias, to absorb a constant."""
    return bool(connected[connected[:, number], 0].all())


def _activation(net: Network, layer: int) -> str:
    require_network(net)
    kinds = net.architecture.activations
    if layer not in range(1, len(kinds) + 1):
        raise ValueError(f"layer must be a hidden layer, from 1 to {len(kinds)}, not {layer!r}.")
    return kinds[layer - 1]


def _number(net: Network, layer: int, unit: int, shift: float) -> int:
    number = net.architecture.wiring.number(check_unit(net.architecture.sizes, (layer, unit)))
    if shift and not can_shift(net.architecture.wiring.connected(), number):
        raise ValueError(
            f"This change adds a constant to unit {(layer, unit)}, and a unit that it feeds has "
            "no bias to cancel it. Give that unit a bias."
        )
    return number
