"""One run of one of SciPy's optimisers, downhill from given weights."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse

from logitbook.network import propagation
from logitbook.network.architecture import Architecture

_LARGEST_LEAST_SQUARES = 2e7  # N K W², the work in one Levenberg-Marquardt step
_WIDEST = 500  # and however few the rows, it factorises a matrix of W × W
_TOLERANCE = 1e-12


class Descent(NamedTuple):
    """The weights after each step, the objective at the last, and whether it stopped unforced."""

    path: NDArray
    objective: float
    stopped: bool


class TrainingTask:
    """Minimise E(w) + (α/2)|w|² for one architecture and one set of checked data."""

    def __init__(self, architecture: Architecture, X: NDArray, T: NDArray, alpha: float) -> None:
        self.architecture, self.X, self.T, self.alpha = architecture, X, T, alpha
        self.target_spread = 1.0
        if architecture.output == "linear" and np.ptp(T, axis=0).any():
            self.target_spread = float(T.std(axis=0).max())
        self.to_raw_units = self._change_of_units()

    def objective(self, weights: NDArray) -> tuple[float, NDArray]:
        """Return the objective and its gradient."""
        loss, gradient, _ = propagation.loss_and_gradient(
            self.architecture, weights, self.X, self.T
        )
        return loss + self.alpha / 2 * float(weights @ weights), gradient + self.alpha * weights

    def random_start(self, rng: np.random.Generator) -> NDArray:
        """Draw weights for which each activation is of order 1, so no unit starts saturated."""
        targets, sources = self.architecture.wiring.targets, self.architecture.wiring.sources
        fan_in = np.bincount(targets)[targets]
        start = self.to_raw_units @ (rng.standard_normal(len(targets)) * np.sqrt(2 / fan_in))
        if self.architecture.output == "linear":
            output = targets - self.architecture.wiring.layers[-1].start
            biases = (output >= 0) & (sources == 0)
            start[biases] += self.T.mean(axis=0)[output[biases]]
        return start

    def descend(self, start: NDArray, max_steps: int) -> Descent:
        """Use Levenberg-Marquardt for a sum of squares that is small enough, else L-BFGS."""
        small = self.T.size * len(start) ** 2 <= _LARGEST_LEAST_SQUARES and len(start) <= _WIDEST
        squares = self.architecture.output == "linear"
        method = self._levenberg_marquardt if squares and small else self._lbfgs
        path, stopped = method(start, max_steps)
        objective, _ = self.objective(path[-1])
        return Descent(np.array(path), objective, stopped)

    def _levenberg_marquardt(self, start: NDArray, max_steps: int) -> tuple[list[NDArray], bool]:
        architecture, outputs = self.architecture, self.architecture.wiring.layers[-1]
        raw, root_alpha = self.to_raw_units.toarray(), np.sqrt(self.alpha)
        path = [start]

        @lru_cache(maxsize=1)  # the Jacobian is wanted where the residuals have just been computed
        def forward(move: bytes) -> tuple[NDArray, propagation.Blocks, NDArray]:
            weights = start + raw @ np.frombuffer(move)
            W = architecture.wiring.blocks(weights)
            return weights, W, propagation.forward(architecture, W, self.X)[1]

        def residuals(move: NDArray) -> NDArray:
            weights, _, z = forward(move.tobytes())
            # The prior is a sum of squares too: one more residual, √α w, for each weight.
            return np.append(z[:, outputs] - self.T, root_alpha * weights) / self.target_spread

        def jacobian(move: NDArray) -> NDArray:
            weights, W, z = forward(move.tobytes())
            _extend(path, weights)  # only a step that was accepted needs a Jacobian
            rows = propagation.jacobian(architecture, W, z).reshape(-1, len(weights))
            return np.concatenate([rows @ raw, root_alpha * raw]) / self.target_spread

        # Without bounds, "trf" is Levenberg-Marquardt with a trust region. SciPy's "lm" is twice
        # as fast, but in version 1.17 it takes different steps from one run to the next.
        result = optimize.least_squares(
            residuals,
            np.zeros_like(start),
            jacobian,
            method="trf",
            ftol=_TOLERANCE,
            xtol=_TOLERANCE,
            gtol=_TOLERANCE,
            max_nfev=max_steps + 1,
        )
        _extend(path, start + raw @ result.x)
        return path, bool(result.success)

    def _lbfgs(self, start: NDArray, max_steps: int) -> tuple[list[NDArray], bool]:
        raw, back = self.to_raw_units, self.to_raw_units.T.tocsr()
        path = [start]

        def objective(move: NDArray) -> tuple[float, NDArray]:
            value, gradient = self.objective(start + raw @ move)
            return value / self.target_spread**2, back @ gradient / self.target_spread**2

        result = optimize.minimize(
            objective,
            np.zeros_like(start),
            jac=True,
            method="L-BFGS-B",
            callback=lambda move: _extend(path, start + raw @ move),
            options={
                "maxiter": max_steps,
                "maxfun": 20 * max_steps,
                "ftol": _TOLERANCE,
                "gtol": 1e-8,
            },
        )
        return path, bool(result.success)

    def _change_of_units(self) -> sparse.csr_array:
        """The matrix that turns weights for standardised data into weights for the raw data.

        The optimisers then behave alike in any units. The objective itself is not changed.
        """
        targets, sources = self.architecture.wiring.targets, self.architecture.wiring.sources
        centres, spreads = np.zeros(targets.max() + 1), np.ones(targets.max() + 1)
        inputs = self.architecture.wiring.layers[0]
        shifted = self.X - self.X[0]  # so that a constant input has a spread of exactly 0
        centres[inputs], spreads[inputs] = self.X[0] + shifted.mean(axis=0), shifted.std(axis=0)
        own = np.arange(len(targets))
        bias = np.searchsorted(targets, targets)  # where a unit's bias is, if it has one
        centre = np.where(sources[bias] == 0, centres[sources], 0.0)
        spread = np.sqrt(
            spreads[sources] ** 2 + (centres[sources] - centre) ** 2 + self.alpha / len(self.X)
        )
        spread[spread == 0] = 1.0
        into_output = targets >= self.architecture.wiring.layers[-1].start
        scale = np.where(into_output, self.target_spread, 1.0) / spread
        entries = np.concatenate([scale, -centre * scale])
        return sparse.csr_array((entries, (np.concatenate([own, bias]), np.tile(own, 2))))


def _extend(path: list[NDArray], weights: NDArray) -> None:
    if not np.array_equal(path[-1], weights):
        path.append(weights.copy())
