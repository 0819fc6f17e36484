"""The forward and backward passes (chapter 10), on inputs that have been checked.

``a``, ``z`` and ``delta`` have a row for each data point and a column for each unit. ``W`` has a
matrix for each layer after the inputs, whose entry [j, i] is the weight into the layer's unit j
from any earlier unit i, or 0 if there is none. So the same few lines serve dense, sparse and skip
connections.
"""

import numpy as np
from numpy.typing import NDArray

from logitbook.network.architecture import Architecture
from logitbook.network.units import HIDDEN_UNITS, OUTPUT_UNITS, HiddenUnit

Blocks = list[NDArray]


def forward(architecture: Architecture, W: Blocks, X: NDArray) -> tuple[NDArray, NDArray]:
    """Return every unit's activation aⱼ = Σᵢ wⱼᵢ zᵢ and value zⱼ = h(aⱼ)."""
    inputs, *layers = architecture.wiring.layers
    kinds = [HIDDEN_UNITS[name].value for name in architecture.activations]
    kinds.append(OUTPUT_UNITS[architecture.output].value)
    a, z = np.ones((len(X), layers[-1].stop)), np.ones((len(X), layers[-1].stop))
    a[:, inputs] = z[:, inputs] = X
    for units, weights, h in zip(layers, W, kinds, strict=True):
        a[:, units] = z[:, : units.start] @ weights.T
        z[:, units] = h(a[:, units])
    return a, z


def backward(architecture: Architecture, W: Blocks, z: NDArray, output_delta: NDArray) -> NDArray:
    """Carry δ = ∂E/∂a from the outputs to every hidden unit: δⱼ = h′(aⱼ) Σₖ wₖⱼ δₖ."""
    delta = np.zeros_like(z)
    delta[:, architecture.wiring.layers[-1]] = output_delta
    for units, h in reversed(_hidden_layers(architecture)):
        delta[:, units] = h.slope(z[:, units]) * _sent_back(architecture, W, delta, units)
    return delta


def weight_gradient(architecture: Architecture, delta: NDArray, z: NDArray) -> NDArray:
    """Return ∂E/∂wⱼᵢ = Σₙ δₙⱼ zₙᵢ, in the order of the weight vector."""
    wiring = architecture.wiring
    return wiring.from_blocks([delta[:, j].T @ z[:, : j.start] for j in wiring.layers[1:]])


def loss_and_gradient(
    architecture: Architecture, weights: NDArray, X: NDArray, T: NDArray
) -> tuple[float, NDArray, NDArray]:
    """Backpropagate: return the loss E, its gradient, and the δ of every unit."""
    W, outputs = architecture.wiring.blocks(weights), architecture.wiring.layers[-1]
    a, z = forward(architecture, W, X)
    delta = backward(architecture, W, z, z[:, outputs] - T)
    loss = OUTPUT_UNITS[architecture.output].loss(a[:, outputs], T)
    return float(loss), weight_gradient(architecture, delta, z), delta


def jacobian(architecture: Architecture, W: Blocks, z: NDArray) -> NDArray:
    """Return ∂aₖ/∂w for each output k, of shape (N, K, weights): backpropagate δₖ = 1."""
    targets, sources = architecture.wiring.targets, architecture.wiring.sources
    deltas = [backward(architecture, W, z, row) for row in np.eye(architecture.sizes[-1])]
    return np.stack([delta[:, targets] * z[:, sources] for delta in deltas], axis=1)


def squared_error_hessian(
    architecture: Architecture, weights: NDArray, X: NDArray, T: NDArray
) -> NDArray:
    """Return the exact Hessian of the sum of squares, for linear outputs.

    Row by row: differentiate each line of `forward`, `backward` and `weight_gradient` with
    respect to one weight. ``da``, ``dz`` and ``d_delta`` are those derivatives.
    """
    W, outputs = architecture.wiring.blocks(weights), architecture.wiring.layers[-1]
    _, z = forward(architecture, W, X)
    delta = backward(architecture, W, z, z[:, outputs] - T)
    hidden, hessian = _hidden_layers(architecture), np.empty((len(weights), len(weights)))
    # For each hidden unit h′, and h″ Σₖ wₖⱼ δₖ: they are the same for every row of the Hessian.
    slopes = [h.slope(z[:, units]) for units, h in hidden]
    bends = [h.curvature(z[:, j]) * _sent_back(architecture, W, delta, j) for j, h in hidden]
    da, dz, d_delta = np.zeros_like(z), np.zeros_like(z), np.zeros_like(z)
    for i, direction in enumerate(np.eye(len(weights))):
        dW = architecture.wiring.blocks(direction)
        for layer, units in enumerate(architecture.wiring.layers[1:]):
            da[:, units] = z[:, : units.start] @ dW[layer].T + dz[:, : units.start] @ W[layer].T
            if units != outputs:
                dz[:, units] = slopes[layer] * da[:, units]
        d_delta[:, outputs] = da[:, outputs]
        for layer, (units, _) in reversed(list(enumerate(hidden))):
            d_sent = _sent_back(architecture, W, d_delta, units)
            d_sent += _sent_back(architecture, dW, delta, units)
            d_delta[:, units] = bends[layer] * da[:, units] + slopes[layer] * d_sent
        hessian[i] = weight_gradient(architecture, d_delta, z)
        hessian[i] += weight_gradient(architecture, delta, dz)
    return (hessian + hessian.T) / 2


def _sent_back(architecture: Architecture, W: Blocks, delta: NDArray, units: slice) -> NDArray:
    """Σₖ wₖⱼ δₖ for the units j of one layer, over the units k of all the later ones."""
    layers = zip(architecture.wiring.layers[1:], W, strict=True)
    first, *rest = (
        delta[:, k] @ weights[:, units] for k, weights in layers if k.start > units.start
    )
    return sum(rest, first)


def _hidden_layers(architecture: Architecture) -> list[tuple[slice, HiddenUnit]]:
    kinds = [HIDDEN_UNITS[name] for name in architecture.activations]
    return list(zip(architecture.wiring.layers[1:-1], kinds, strict=True))
