"""Whether the classes are separated, in which case no finite weights maximise the likelihood.

A *margin* is a row's activation for its own class less that for one other class. The data are
separated if some change of the weights lowers no margin and raises at least one. A linear
programme looks for such a direction, and what it finds is then checked on every row.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from logitbook._support.arrays import Array, RowSelection
from logitbook._support.messages import GIVE_A_PRIOR
from logitbook._support.rows import Rows
from logitbook.errors import ConvergenceError, SeparationError

# How far a row may lie on the wrong side of the boundary, relative to the size of the values.
ON_BOUNDARY = 1e-14  # up to this it counts as lying on the boundary
TOO_CLOSE = 1e-12  # and up to this, rounding may have decided the side
SOLVER_SLACK = 1e-9  # what the linear programme cannot resolve
MAX_ROUNDS = 200
# The programme always has a solution, but at so tight a tolerance each method misses it now and
# then. Whichever finds it, the answer is checked on every row.
TIGHT = {"primal_feasibility_tolerance": SOLVER_SLACK / 10}
SOLVERS = [
    ("highs", TIGHT | {"presolve": False}),
    ("highs", TIGHT),
    ("highs-ipm", TIGHT),
    ("highs", {}),
]


@dataclass(frozen=True, eq=False)
class Margins:
    """The margins as linear functions of a direction (K - 1, flat columns). Class 0 is held at 0.

    Columns are scaled by their typical size and rows to length 1, which changes no sign, and
    keeps an outlier from making all other rows look alike.
    """

    rows: Rows
    flat: NDArray[np.intp]
    sizes: Array

    def features(self, which: RowSelection) -> Array:
        """The scaled rows."""
        scaled = self.rows.read(which).design[:, self.flat] / self.sizes
        lengths = np.sqrt(np.einsum("ij,ij->i", scaled, scaled))
        extreme = ~((lengths > 1e-150) & (lengths < 1e150))  # their squares are out of range
        lengths[extreme] = np.hypot.reduce(scaled[extreme], axis=1).clip(1e-300)
        return scaled / lengths[:, None]

    def along(self, direction: Array) -> Array:
        """Every margin, (N, K). That of a row against its own class is 0."""
        weights = np.vstack([np.zeros(len(self.flat)), direction.reshape(-1, len(self.flat))])
        result = np.empty((len(self.rows.codes), len(weights)))
        for part in self.rows.slices():
            a = self.features(part) @ weights.T
            result[part] = a[np.arange(len(a)), self.rows.codes[part]][:, None] - a
        return result

    def matrix(self, entries: NDArray[np.intp]) -> Array:
        """The coefficients of the margins at these flat places in the (N, K) array."""
        each_class = np.eye(len(self.rows.classes))[:, 1:]
        row, other = np.divmod(entries, len(each_class))
        signs = each_class[self.rows.codes[row]] - each_class[other]
        return (signs[:, :, None] * self.features(row)[:, None, :]).reshape(len(row), -1)

    def total(self) -> Array:
        """The coefficients of the sum of all margins."""
        n_classes = len(self.rows.classes)
        others = np.arange(1, n_classes)[:, None]
        result = np.zeros((n_classes - 1, len(self.flat)))
        for part in self.rows.slices():
            result += (n_classes * (self.rows.codes[part] == others) - 1.0) @ self.features(part)
        return result.ravel()


def require_overlap(rows: Rows, flat: NDArray[np.intp]) -> None:
    """Raise if the columns ``flat`` of ``rows``, in its basis, separate the classes."""
    margins = Margins(rows, flat, _typical_sizes(rows, flat))
    noise = _noise(margins)
    direction = _search(margins, 0 * noise)
    if direction is not None:
        direction = _polish(margins, direction)
        along = margins.along(direction)
        if along.min() >= -ON_BOUNDARY and along.max() > SOLVER_SLACK:
            named = rows.table.labels(_columns(margins, direction))
            raise SeparationError(_message(rows, named, along))
    elif noise.max() > SOLVER_SLACK / 10:  # were they separated before the values were rounded?
        direction = _search(margins, noise)
    if direction is not None:
        allowed = TOO_CLOSE + 2 * float(noise @ np.abs(direction))
        along = margins.along(direction)
        if along.min() >= -allowed and along.max() > max(SOLVER_SLACK, 10 * allowed):
            raise ConvergenceError(
                f"In design, {rows.table.labels(_columns(margins, direction))} may separate the "
                "classes: they overlap by so little that rounding of the stored values could be "
                f"the cause. To fit them, {GIVE_A_PRIOR}."
            )


def _typical_sizes(rows: Rows, flat: NDArray[np.intp]) -> Array:
    """For each column, about the median size of its values that are not zero."""
    medians = []
    mixed = np.isin(flat, rows.basis.mixed if rows.basis else [])
    for block in rows.blocks():
        sizes = np.sort(np.abs(block.design[:, flat]), axis=0)
        # A mixed column has small values in place of zeros, and they are not typical of it.
        sizes[sizes < 1e-3 * sizes[-1] * mixed] = 0
        middle = len(sizes) - 1 - np.count_nonzero(sizes, axis=0) // 2
        medians.append(sizes[middle, np.arange(len(flat))])
    return np.array([np.median(m[m > 0]) if m.any() else 1.0 for m in np.transpose(medians)])


def _noise(margins: Margins) -> Array:
    """How far the rounding of the stored values can move a margin, per unit of each weight."""
    rows, flat = margins.rows, margins.flat
    errors = _typical_sizes(replace(rows, basis=None), flat) * [rows.epsilon(j) for j in flat]
    if rows.basis is not None:
        errors = errors @ np.abs(rows.basis.matrix[np.ix_(flat, flat)])
    return np.tile(errors / margins.sizes, len(rows.classes) - 1)


def _search(margins: Margins, noise: Array) -> Array | None:
    """The direction that raises the sum of the margins most, and lowers none by over the noise.

    Its length is its absolute sum, which favours few columns. Few margins constrain the answer,
    so they are added to the programme only when they are found violated.
    """
    from scipy.optimize import linprog  # slow to import, and most fits never need it

    total = margins.total()
    size = len(total)
    constraints = np.empty((0, size))
    for _ in range(MAX_ROUNDS):
        # The direction is the difference of two non-negative vectors, whose sum is at most 1.
        limits = np.hstack([-constraints - noise, constraints - noise])
        programme = {
            "c": np.append(-total, total),
            "A_ub": np.vstack([limits, np.ones(2 * size)]),
            "b_ub": np.append(np.zeros(len(constraints)), 1.0),
        }
        answers = (linprog(**programme, method=name, options=options) for name, options in SOLVERS)
        answer = next((answer for answer in answers if answer.success), None)
        if answer is None:
            break
        direction = answer.x[:size] - answer.x[size:]
        if -answer.fun <= SOLVER_SLACK or np.abs(direction).sum() < 0.9:
            return None
        along = margins.along(direction).ravel()
        allowed = SOLVER_SLACK + noise @ (answer.x[:size] + answer.x[size:])
        violated = np.flatnonzero(along < -allowed)
        if len(violated) == 0:
            return direction
        # From the worst to the mildest, evenly: the very worst tend to be alike.
        violated = violated[np.argsort(along[violated])]
        chosen = violated[:: max(1, len(violated) // (50 + 2 * size))]
        constraints = np.vstack([constraints, margins.matrix(chosen)])
    raise ConvergenceError(
        "The linear programme could not decide whether the classes are separated. To fit them, "
        f"{GIVE_A_PRIOR}."
    )


def _polish(margins: Margins, direction: Array) -> Array:
    """Remove the solver's slack, by putting the rows nearest the boundary exactly on it."""
    for _ in range(3):
        along = margins.along(direction).ravel()
        if along.min() >= -ON_BOUNDARY:
            break
        near = np.flatnonzero((np.abs(along) <= SOLVER_SLACK) & (along != 0))
        near = near[np.argsort(along[near])][:: max(1, len(near) // (50 + 10 * len(direction)))]
        correction = np.linalg.lstsq(margins.matrix(near), along[near], rcond=1e-7)[0]
        direction = direction - correction
    return direction


def _columns(margins: Margins, direction: Array) -> NDArray[np.intp]:
    """The user's columns that take part, leaving out a bias unless it acts alone."""
    rows, flat = margins.rows, margins.flat
    weights = direction.reshape(-1, len(flat))
    weights = np.where(np.abs(weights) > SOLVER_SLACK, weights, 0.0) / margins.sizes
    if rows.basis is not None:
        weights = weights @ rows.basis.matrix[np.ix_(flat, flat)].T
    kept = rows.in_table(slice(None))
    ranges = np.array([np.ptp(rows.table.column(j)[kept].astype(float)) for j in flat])
    effects = np.abs(weights).max(axis=0) * ranges
    return flat[effects > 1e-6 * effects.max() if effects.any() else weights.any(axis=0)]


def _message(rows: Rows, named: str, along: Array) -> str:
    remedy = f"To keep the weights finite, {GIVE_A_PRIOR}."
    present = np.bincount(rows.codes, minlength=len(rows.classes)) > 0
    if not present.all():
        return (
            f"No row has the class {rows.classes[~present].tolist()[0]!r}, so the likelihood "
            f"has no maximum: it rises for ever as that class is made less likely. {remedy}"
        )
    clear = along > SOLVER_SLACK
    apart = rows.classes[[k for k in range(len(present)) if _stands_apart(rows, clear, k)]]
    detail = f"{clear.any(axis=1).sum():,} of the {len(along):,} rows can be fitted ever better"
    if 0 < len(apart) < len(present):
        detail = f"class {apart.tolist()[0]!r} can be told from the rest without error"
    return (
        f"The classes are separated by {named} of design: {detail}, so the likelihood has no "
        f"maximum and the weights would grow without limit. {remedy}"
    )


def _stands_apart(rows: Rows, clear: NDArray[np.bool_], k: int) -> bool:
    return bool(clear[rows.codes != k, k].all())
