"""A network with given weights: its predictions, its loss and its gradient."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from logitbook._support.arrays import Frozen, row_blocks
from logitbook._support.messages import MAX_RESULT, require_within
from logitbook._support.pairing import require_paired
from logitbook.network import checks, propagation
from logitbook.network.architecture import Architecture


class ForwardPass(NamedTuple):
    """Activations a and values z = h(a). Entry l has shape (N, sizes[l]); entry 0 is the input."""

    a: tuple[NDArray, ...]
    z: tuple[NDArray, ...]


class BackwardPass(NamedTuple):
    """The ``loss`` E, its ``gradient``, and ``deltas``: ∂E/∂a by layer, zero for the inputs."""

    loss: float
    gradient: NDArray
    deltas: tuple[NDArray, ...]


class TrainedOn(NamedTuple):
    """What a network remembers of its data.

    ``flat`` says whether a single output predicts 1-D, ``columns`` names the inputs, and
    ``magnitudes`` are the sizes of the inputs and of the outputs.
    """

    flat: bool = True
    columns: tuple | None = None
    magnitudes: tuple | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Network(Frozen):
    r"""A feed-forward network, in which each unit computes

    .. math:: z_j = h\Big(w_{j0} + \sum_i w_{ji} z_i\Big)

    Parameters
    ----------
    architecture : Architecture
    weights : array_like
        One flat vector, in the order of ``architecture.connections``. A read-only copy is kept.

    Attributes
    ----------
    classes : tuple or None
        The labels, if the network was trained on labels: one for each softmax output, or for a
        sigmoid output the labels that stand for 0 and 1.
    trained_on
        The names and sizes of the data, against which new rows are checked. Training sets it.

    Examples
    --------
    y = 5 + 3 tanh(0 + 2x):

    >>> net = Network(Architecture((1, 1, 1)), [0, 2, 5, 3])
    >>> net.predict([0.0, 100.0])
    array([5., 8.])
    """

    architecture: Architecture
    weights: NDArray
    classes: tuple | None = field(default=None, kw_only=True)
    trained_on: TrainedOn = field(default=TrainedOn(), kw_only=True)

    def __post_init__(self) -> None:
        if not isinstance(self.architecture, Architecture):
            raise TypeError(
                "The first argument must be an Architecture, such as Architecture((1, 3, 1))."
            )
        object.__setattr__(self, "weights", checks.weights(self.weights, self.architecture))
        super().__post_init__()

    def predict(self, X: ArrayLike) -> NDArray:
        """Return the outputs y for inputs of shape (N, D), or (N,) if D is 1.

        The result has shape (N, K), or (N,) for a single output that was not trained on a
        column. Sigmoid and softmax outputs are probabilities.
        """
        inputs, wiring = check_inputs(self, X), self.architecture.wiring
        W, outputs = (
            wiring.blocks(self.weights),
            np.empty((len(inputs), self.architecture.sizes[-1])),
        )
        for rows in row_blocks(len(inputs), wiring.n_units):
            _, z = propagation.forward(self.architecture, W, inputs[rows])
            outputs[rows] = z[:, wiring.layers[-1]]
        return self._shaped(outputs)

    def forward(self, X: ArrayLike) -> ForwardPass:
        """Return every layer's activations ``a`` and values ``z``.

        ``net.forward(X).z[1]``, of shape (N, M), holds the first hidden layer's basis functions.
        """
        inputs = check_inputs(self, X)
        checks.require_room(self.architecture, len(inputs))
        W = self.architecture.wiring.blocks(self.weights)
        a, z = propagation.forward(self.architecture, W, inputs)
        return ForwardPass(_by_layer(self, a), _by_layer(self, z))

    def jacobian(self, X: ArrayLike) -> NDArray:
        """Return the gradient in the weights of each output's activation (y itself, if linear).

        The shape is that of `predict`, with one more axis for the weights.
        """
        architecture, inputs = self.architecture, check_inputs(self, X)
        shape = len(inputs), architecture.sizes[-1], len(self.weights)
        require_within(
            math.prod(shape), MAX_RESULT, "Rows × outputs × weights", "Give fewer rows at a time."
        )
        W, result = architecture.wiring.blocks(self.weights), np.empty(shape)
        for rows in row_blocks(len(inputs), max(architecture.wiring.n_units, math.prod(shape[1:]))):
            _, z = propagation.forward(architecture, W, inputs[rows])
            result[rows] = propagation.jacobian(architecture, W, z)
        return self._shaped(result)

    def with_weights(self, weights: ArrayLike) -> "Network":
        """Return the network of the same architecture that has these weights."""
        return rebuilt(self, self.architecture, weights)

    def __repr__(self) -> str:
        return repr(self.architecture).replace("Architecture", type(self).__name__)

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_flat" in state:  # as version 0.1.0 pickled it
            state["trained_on"] = TrainedOn(*(state.pop(f"_{name}") for name in TrainedOn._fields))
        super().__setstate__(state)

    def _shaped(self, outputs: NDArray) -> NDArray:
        return outputs[:, 0] if self.trained_on.flat and outputs.shape[1] == 1 else outputs


def rebuilt(net: Network, architecture: Architecture, weights: ArrayLike) -> Network:
    """Return another network for the same data as net."""
    return Network(
        architecture, np.asarray(weights), classes=net.classes, trained_on=net.trained_on
    )


def check_inputs(net: Network, X: ArrayLike) -> NDArray:
    """Return X as an array that fits the network."""
    return checks.inputs(X, net.architecture.sizes[0], net.trained_on.columns)


def check_data(net: Network, X: ArrayLike, t: ArrayLike) -> tuple[NDArray, NDArray]:
    """Return X and t as arrays that fit the network and each other."""
    inputs = check_inputs(net, X)
    checks.require_room(net.architecture, len(inputs))
    require_paired(X=X, t=t)
    return inputs, checks.targets_for(net.architecture, t, len(inputs), net.classes)


def _by_layer(net: Network, array: NDArray) -> tuple[NDArray, ...]:
    return tuple(array[:, units] for units in net.architecture.wiring.layers)


def require_network(net: object, argument: str = "net") -> None:
    """Refuse anything but a `Network`, such as the fit of a linear model."""
    if not isinstance(net, Network):
        raise TypeError(
            f"{argument} must be a Network, not {type(net).__name__}. Get one from fit_network, "
            "or build one with Network(architecture, weights)."
        )


def backpropagate(net: Network, X: ArrayLike, t: ArrayLike) -> BackwardPass:
    r"""Compute the summed loss and its gradient, by one pass forwards and one backwards.

    .. math::

        \delta_k = y_k - t_k, \qquad \delta_j = h'(a_j) \sum_k w_{kj} \delta_k, \qquad
        \frac{\partial E}{\partial w_{ji}} = \sum_n \delta_{nj} z_{ni}

    Parameters
    ----------
    net : Network
    X : array_like of shape (N, D), or (N,) if D is 1
    t : array_like of shape (N, K) or (N,)
        As for `fit_network`. If the network has no ``classes``, labels are 0 to K − 1.

    Returns
    -------
    loss : float
        E: half the sum of squares, or the cross-entropy. There is no prior term.
    gradient : ndarray
        In the order of ``net.weights``.
    deltas : tuple of ndarray
        ``deltas[l]`` has shape (N, sizes[l]).

    Examples
    --------
    >>> net = Network(Architecture((1, 1, 1)), [0, 2, 5, 3])
    >>> result = backpropagate(net, [0.0], [4.0])
    >>> result.loss, result.gradient
    (0.5, array([3., 0., 1., 0.]))
    """
    require_network(net)
    loss, gradient, delta = propagation.loss_and_gradient(
        net.architecture, net.weights, *check_data(net, X, t)
    )
    return BackwardPass(loss, gradient, _by_layer(net, delta))
