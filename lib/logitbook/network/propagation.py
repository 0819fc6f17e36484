"""The forward and backward passes (chapter 10), on inputs that have been checked.

``a``, ``z`` and ``delta`` have a row for each data point and a column for each unit, and
``W[j, i]`` is the weight from unit i to unit j, or 0 if there is none. So the same few lines
serve dense, sparse and skip connections.
"""

import numpy as np
from numpy.typing import NDArray

from logitbook.network.architecture import Architecture
from logitbook.network.units import HIDDEN_UNITS, OUTPUT_UNITS, HiddenUnit


def forward(architecture: Architecture, W: NDArray, X: NDArray) -> tuple[NDArray, NDArray]:
    """Return every unit's activation aⱼ = Σᵢ wⱼᵢ zᵢ and value zⱼ = h(aⱼ)."""
    inputs, *layers = architecture._layers
    kinds = [HIDDEN_UNITS[name].value for name in architecture.activations]
    a, z = np.ones((len(X), len(W))), np.ones((len(X), len(W)))
    a[:, inputs] = z[:, inputs] = X
    for units, h in zip(layers, [*kinds, OUTPUT_UNITS[architecture.output].value], strict=True):
        earlier = slice(units.start)
        a[:, units] = z[:, earlier] @ W[units, earlier].T
        z[:, units] = h(a[:, units])
    return a, z


def backward(architecture: Architecture, W: NDArray, z: NDArray, output_delta: NDArray) -> NDArray:
    """Carry δ = ∂E/∂a from the outputs to every hidden unit: δⱼ = h′(aⱼ) Σₖ wₖⱼ δₖ."""
    delta = np.zeros_like(z)
    delta[:, architecture._layers[-1]] = output_delta
    for units, h in reversed(_hidden_layers(architecture)):
        later = slice(units.stop, None)
        delta[:, units] = h.slope(z[:, units]) * (delta[:, later] @ W[later, units])
    return delta


def weight_gradient(architecture: Architecture, delta: NDArray, z: NDArray) -> NDArray:
    """Return ∂E/∂wⱼᵢ = Σₙ δₙⱼ zₙᵢ, in the order of the weight vector."""
    targets, sources = architecture._places
    first = architecture._layers[1].start  # no weight leads into an input
    return (delta[:, first:].T @ z)[targets - first, sources]


def loss_and_gradient(
    architecture: Architecture, weights: NDArray, X: NDArray, T: NDArray
) -> tuple[float, NDArray, NDArray]:
    """Backpropagate: return the loss E, its gradient, and the δ of every unit."""
    W, outputs = architecture._matrix(weights), architecture._layers[-1]
    a, z = forward(architecture, W, X)
    delta = backward(architecture, W, z, z[:, outputs] - T)
    loss = OUTPUT_UNITS[architecture.output].loss(a[:, outputs], T)
    return float(loss), weight_gradient(architecture, delta, z), delta


def jacobian(architecture: Architecture, W: NDArray, z: NDArray) -> NDArray:
    """Return ∂aₖ/∂w for each output k, of shape (N, K, weights): backpropagate δₖ = 1."""
    targets, sources = architecture._places
    deltas = [backward(architecture, W, z, row) for row in np.eye(architecture.sizes[-1])]
    return np.stack([delta[:, targets] * z[:, sources] for delta in deltas], axis=1)


def squared_error_hessian(
    architecture: Architecture, weights: NDArray, X: NDArray, T: NDArray
) -> NDArray:
    """Return the exact Hessian of the sum of squares, for linear outputs.

    Row by row: differentiate each line of `forward`, `backward` and `weight_gradient` with
    respect to one weight. ``da``, ``dz`` and ``d_delta`` are those derivatives.
    """
    W, outputs = architecture._matrix(weights), architecture._layers[-1]
    _, z = forward(architecture, W, X)
    delta = backward(architecture, W, z, z[:, outputs] - T)
    hidden, rows = _hidden_layers(architecture), []
    for direction in np.eye(len(weights)):
        dW = architecture._matrix(direction)
        da, dz, d_delta = z @ dW.T, np.zeros_like(z), np.zeros_like(z)
        for units, h in hidden:
            da[:, units] += dz @ W[units].T
            dz[:, units] = h.slope(z[:, units]) * da[:, units]
        d_delta[:, outputs] = da[:, outputs] + dz @ W[outputs].T
        for units, h in reversed(hidden):
            d_delta[:, units] = h.curvature(z[:, units]) * da[:, units] * (delta @ W[:, units])
            d_delta[:, units] += h.slope(z[:, units]) * (
                d_delta @ W[:, units] + delta @ dW[:, units]
            )
        rows.append(
            weight_gradient(architecture, d_delta, z) + weight_gradient(architecture, delta, dz)
        )
    return (np.array(rows) + np.transpose(rows)) / 2


def _hidden_layers(architecture: Architecture) -> list[tuple[slice, HiddenUnit]]:
    kinds = [HIDDEN_UNITS[name] for name in architecture.activations]
    return list(zip(architecture._layers[1:-1], kinds, strict=True))
