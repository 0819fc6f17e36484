"""A network with given weights: its predictions, its loss and its gradient."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from logitbook.frozen import Frozen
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
    _flat: bool = field(default=True, kw_only=True)  # does a single output predict 1-D?
    _columns: tuple | None = field(default=None, kw_only=True)
    _magnitudes: tuple | None = field(default=None, kw_only=True)  # of the data it was trained on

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
        return self._shaped(self.forward(X).z[-1])

    def forward(self, X: ArrayLike) -> ForwardPass:
        """Return every layer's activations ``a`` and values ``z``.

        ``net.forward(X).z[1]``, of shape (N, M), holds the first hidden layer's basis functions.
        """
        a, z = propagation.forward(self.architecture, self._matrix(), self._inputs(X))
        return ForwardPass(self._by_layer(a), self._by_layer(z))

    def jacobian(self, X: ArrayLike) -> NDArray:
        """Return the gradient in the weights of each output's activation (y itself, if linear).

        The shape is that of `predict`, with one more axis for the weights.
        """
        W = self._matrix()
        _, z = propagation.forward(self.architecture, W, self._inputs(X))
        return self._shaped(propagation.jacobian(self.architecture, W, z))

    def with_weights(self, weights: ArrayLike) -> "Network":
        """Return the network of the same architecture that has these weights."""
        return self._rebuilt(self.architecture, weights)

    def __repr__(self) -> str:
        return repr(self.architecture).replace("Architecture", type(self).__name__)

    def _rebuilt(self, architecture: Architecture, weights: ArrayLike) -> "Network":
        return Network(
            architecture,
            np.asarray(weights),
            classes=self.classes,
            _flat=self._flat,
            _columns=self._columns,
            _magnitudes=self._magnitudes,
        )

    def _matrix(self) -> NDArray:
        return self.architecture._matrix(self.weights)

    def _inputs(self, X: ArrayLike) -> NDArray:
        return checks.inputs(X, self.architecture.sizes[0], self._columns)

    def _data(self, X: ArrayLike, t: ArrayLike) -> tuple[NDArray, NDArray]:
        inputs = self._inputs(X)
        checks.same_order(X, t)
        return inputs, checks.targets_for(self.architecture, t, len(inputs), self.classes)

    def _by_layer(self, array: NDArray) -> tuple[NDArray, ...]:
        return tuple(array[:, units] for units in self.architecture._layers)

    def _shaped(self, outputs: NDArray) -> NDArray:
        return outputs[:, 0] if self._flat and outputs.shape[1] == 1 else outputs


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
        net.architecture, net.weights, *net._data(X, t)
    )
    return BackwardPass(loss, gradient, net._by_layer(delta))
