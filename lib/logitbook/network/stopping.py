"""Whether the point at which an optimiser stopped deserves to be called a minimum.

An optimiser stops when its steps gain almost nothing. That also happens on a slope that levels off
for ever, and at a ReLU's kink, where one point's slope jumps and spoils every step that is tried.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from logitbook._support.rows import Rows
from logitbook._support.separation import require_overlap
from logitbook._support.tables import as_table
from logitbook.errors import ConvergenceError, SeparationError
from logitbook.network import propagation
from logitbook.network.optimisers import TrainingTask

_GAIN = 1e-6  # a smaller share of the objective is not worth another step
_EXACT = 1e-12  # nor is this much per target, in a fit that is all but exact
_SATURATED = 1e-6  # a hidden unit this near its limit is taken to have reached it
_RULED_OUT = 1e-4  # an optimiser that runs along a separation stops far below this probability
_WIDE = 500  # weights into one unit


def is_minimum(task: TrainingTask, weights: NDArray) -> bool:
    """Look for a separation, and for a change to one unit that lowers the objective."""
    architecture = task.architecture
    _, z = propagation.forward(architecture, architecture.wiring.blocks(weights), task.X)
    if task.alpha == 0 and architecture.output != "linear" and _separated(task, z):
        return False
    objective, _ = task.objective(weights)
    goal = (1 - _GAIN) * objective - _EXACT * task.T.size * task.target_spread**2
    return not any(task.objective(trial)[0] < goal for trial in _trials(task, weights, z))


def _trials(task: TrainingTask, weights: NDArray, z: NDArray) -> Iterator[NDArray]:
    """Weights that differ from these at one unit, so that other units' kinks do not hinder."""
    architecture, alpha, wiring = task.architecture, task.alpha, task.architecture.wiring
    W, outputs = wiring.blocks(weights), wiring.layers[-1]
    y = z[:, outputs]
    delta = propagation.backward(architecture, W, z, y - task.T)
    variances = np.ones_like(y) if architecture.output == "linear" else y * (1 - y)
    curvature = np.zeros_like(z)  # ∂²E/∂aⱼ² for each point and unit, by the outer product
    for k, row in enumerate(np.eye(y.shape[1])):
        curvature += variances[:, [k]] * propagation.backward(architecture, W, z, row) ** 2

    first = wiring.layers[1].start if "relu" in architecture.activations else outputs.start
    for j in reversed(range(first, outputs.stop)):
        into = wiring.targets == j
        features = z[:, wiring.sources[into]]
        step = _newton_step(features, delta[:, j], curvature[:, j], weights[into], alpha)
        for length in (1, 0.1, 0.01):  # the whole step may cross a kink
            trial = weights.copy()
            trial[into] += length * step
            yield trial

    # Rescaling a ReLU changes only |w|², which is least when the weights in and out are as long.
    for units, kind in zip(wiring.layers[1:-1], architecture.activations, strict=True):
        for j in range(units.start, units.stop) if kind == "relu" and alpha > 0 else ():
            into, out_of = wiring.targets == j, wiring.sources == j
            inward, outward = np.linalg.norm(weights[into]), np.linalg.norm(weights[out_of])
            if inward > 0 and outward > 0:
                factor = np.sqrt(outward / inward)
                yield weights * np.where(into, factor, np.where(out_of, 1 / factor, 1))


def _newton_step(
    features: NDArray, delta: NDArray, curvature: NDArray, weights: NDArray, alpha: float
) -> NDArray:
    """Newton's step for the weights into one unit. For a linear output it is ridge regression."""
    root = np.sqrt(curvature)
    matrix, residuals = root[:, None] * features, delta / np.where(root > 0, root, np.inf)
    if alpha > 0 and len(weights) > max(len(matrix), _WIDE):
        # The new weights are a combination of the rows, so solve for one number for each row.
        kernel = matrix @ matrix.T + alpha * np.eye(len(matrix))
        return matrix.T @ np.linalg.lstsq(kernel, matrix @ weights - residuals)[0] - weights
    if alpha > 0:
        matrix = np.vstack([matrix, np.sqrt(alpha) * np.eye(len(weights))])
        residuals = np.append(residuals, np.sqrt(alpha) * weights)
    lengths = np.linalg.norm(matrix, axis=0)
    lengths[lengths == 0] = 1.0
    return -np.linalg.lstsq(matrix / lengths, residuals, rcond=1e-10)[0] / lengths


def _separated(task: TrainingTask, z: NDArray) -> bool:
    """The output layer is a linear classifier of its sources. Can its weights grow for ever?"""
    architecture, T = task.architecture, task.T
    outputs = architecture.wiring.layers[-1]
    y = z[:, outputs]
    wiring = architecture.wiring.blocks(np.ones(architecture.n_weights, dtype=bool))[-1]
    if np.isin(T, (0, 1)).all() and np.all(np.abs(y - T) < 0.5):
        return True  # every label is right
    if not np.any(np.isin(T, (0, 1)) & (np.abs(y - T) < _RULED_OUT)):
        return False  # which spares most fits the linear programme
    inputs, z = architecture.wiring.layers[0], z.copy()
    # The last digits of a saturated unit would decide the side of points that are really tied.
    hidden = z[:, inputs.stop : outputs.start]
    np.copyto(hidden, np.rint(hidden), where=np.abs(hidden - np.rint(hidden)) < _SATURATED)
    z = z[:, : outputs.start]
    if wiring[:, 0].all():  # the biases absorb the inputs' offsets, which would hide their spread
        z[:, inputs] -= z[0, inputs]
    if architecture.output == "sigmoid":
        return any(
            _separable(z[:, wires], np.column_stack([1 - t, t]))
            for wires, t in zip(wiring, T.T, strict=True)
        )
    if (wiring == wiring[0]).all():
        return _separable(z[:, wiring[0]], T)
    # The outputs are wired differently, so write each margin aₖ − aₗ as a row of its own.
    output, source = np.nonzero(wiring)
    n, own = np.nonzero(T)
    signs = [(output == own[:, None]) * 1.0 - (output == other) for other in range(len(wiring))]
    margins = np.vstack([sign * z[n][:, source] for sign in signs])
    return _separable(margins, np.tile([0, 1], (len(margins), 1)))


def _separable(features: NDArray, T: NDArray) -> bool:
    """Ask as the linear models do. A point stands once for each class with a share in it."""
    n, codes = np.nonzero(T)
    if features.size == 0:
        return False
    rows = Rows(as_table(features[n]), np.arange(T.shape[1]), codes)
    try:
        require_overlap(rows, np.arange(rows.width))
    except (SeparationError, ConvergenceError):  # too close to call is no proof of a minimum
        return True
    return False
