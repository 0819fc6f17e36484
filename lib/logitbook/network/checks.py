"""A network's arguments, turned into float64 arrays or refused with the reason."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from logitbook._support import frames
from logitbook._support.checks import as_count, as_finite, as_non_negative, as_numbers
from logitbook._support.labels import as_labels, check_classes, encode_labels
from logitbook._support.messages import require_within
from logitbook._support.tables import as_row, as_table
from logitbook.network.architecture import Architecture
from logitbook.network.units import OUTPUT_UNITS

_LARGEST = 1e100  # squares and their sums must not overflow
MAX_VALUES = 2**26  # rows × units: a pass forwards and back holds about six such arrays


def inputs(X: Any, width: int | None = None, columns: tuple | None = None) -> NDArray:
    """Return X with shape (N, D). It must match the width and column names, if they are given."""
    X = as_row(X, columns)
    if frames.column_names(X) is None:
        X = as_numbers(X, "X")
        X = X.reshape(-1, 1) if X.ndim < 2 else X
    table, everything = as_table(X, "X"), slice(None)
    if width is not None and table.shape[1] != width:
        raise ValueError(
            f"The network has {width} input(s), but X has {table.shape[1]} column(s). Give X the "
            f"shape (rows, {width}), with no column of ones; a single point is [point]."
        )
    if columns is not None and table.names not in (None, columns):
        raise ValueError(
            f"X has the columns {list(table.names or ())}, but the network was trained on "
            f"{list(columns)}. Select those, in that order."
        )
    values = table.read(everything)
    table.require_finite(values, everything)
    return _moderate(values, "X")


def require_room(architecture: Architecture, rows: int) -> None:
    """Refuse to hold the value of every unit for more rows than fit in memory."""
    units = sum(architecture.sizes)
    what = f"For {rows:,} rows and {units:,} units, rows × units"
    require_within(rows * units, MAX_VALUES, what, "Use fewer rows, or smaller layers.")


def magnitudes(X: NDArray, T: NDArray, output: str) -> tuple[tuple, tuple]:
    """Return the size of each input, and of the variation in each output's activation."""
    spreads = np.ptp(T, axis=0) / 2 if output == "linear" else np.ones(T.shape[1])
    inputs, outputs = np.abs(X).max(axis=0), np.where(spreads > 0, spreads, np.abs(T[0]))
    return tuple(np.where(inputs > 0, inputs, 1.0)), tuple(np.where(outputs > 0, outputs, 1.0))


def targets(
    t: Any, output: str, rows: int, classes: tuple | None = None
) -> tuple[NDArray, tuple | None]:
    """Return the targets with shape (N, K), and the classes if t held labels."""
    shape = as_labels(t, "t").shape
    if len(shape) not in (1, 2) or shape[0] != rows or 0 in shape:
        raise ValueError(f"X has {rows} rows, so t must too, but its shape is {shape}.")
    if output not in OUTPUT_UNITS:
        raise ValueError(f"output must be one of {list(OUTPUT_UNITS)}, not {output!r}.")
    if output == "linear":
        if _holds_categories(t):
            raise ValueError(
                "t holds text or categories, but output='linear' fits numbers. To classify, use "
                "output='sigmoid' for two classes or output='softmax' for more. If t spells "
                "numbers, convert it."
            )
        return _moderate(as_finite(t, "t").reshape(rows, -1), "t"), None
    if _are_labels(t, output, rows) or (classes and as_labels(t, "t").size == rows):
        if classes is None and len(set(as_labels(t, "t").astype(object).flat)) == 1:
            raise ValueError("t has only one class. Give examples of two or more.")
        found, codes = encode_labels(t, classes, rows, None)
        check_classes(
            found,
            rows,
            named=classes is not None,
            if_over_two="Use output='softmax'." if output == "sigmoid" else None,
            if_measured="For a measurement use output='linear'; for classes that are really so "
            "rare, give one-of-K rows and output='softmax'.",
        )
        one_of_k = np.eye(len(found))[codes]
        return one_of_k if output == "softmax" else one_of_k[:, 1:], tuple(found.tolist())
    T = as_non_negative(t, "t").reshape(rows, -1)
    wrong = T.max(axis=1) > 1 if output == "sigmoid" else np.abs(T.sum(axis=1) - 1) > 1e-6
    if wrong.any():
        need = "lie between 0 and 1" if output == "sigmoid" else "sum to 1 in each row"
        row = wrong.argmax()
        raise ValueError(
            f"For {output} outputs t must {need}, but row {row} is {T[row].tolist()}. If rounding "
            "is the cause, clip or normalise t. For counts, such as (successes, failures), give "
            "each case a row with its label. For measurements use output='linear'."
        )
    return T, None


def targets_for(architecture: Architecture, t: Any, rows: int, classes: tuple | None) -> NDArray:
    """Return the targets, which must match the network's outputs."""
    width = architecture.sizes[-1]
    if classes is None and _are_labels(t, architecture.output, rows):
        classes = tuple(range(max(width, 2)))
    T, _ = targets(t, architecture.output, rows, classes)
    if T.shape[1] != width:
        raise ValueError(
            f"The network has {width} output(s), but t has {T.shape[1]} column(s) or classes. "
            "Give the last layer one unit for each."
        )
    return T


def weights(values: Any, architecture: Architecture) -> NDArray:
    """Return a copy of a weight vector."""
    array = as_finite(values, "weights")
    if array.shape != (architecture.n_weights,):
        raise ValueError(
            f"weights must be a flat vector of {architecture.n_weights} numbers, one for each of "
            f"architecture.connections, but its shape is {array.shape}."
        )
    return array.copy()


def non_negative(value: Any, argument: str) -> float:
    """Return one finite number, zero or more."""
    array = as_non_negative(value, argument)
    if array.ndim:
        raise ValueError(f"{argument} must be one number, not an array of shape {array.shape}.")
    return float(array)


def count(n: Any, argument: str) -> int:
    """Return a whole number, one or more."""
    if as_count(n, argument) == 0:
        raise ValueError(f"{argument} must be at least 1.")
    return int(n)


def _are_labels(t: Any, output: str, rows: int) -> bool:
    """One value per row is a label, unless it looks like a sigmoid's target probability."""
    if output == "linear" or as_labels(t, "t").size != rows:
        return False
    if output == "softmax" or _holds_categories(t):
        return True
    try:
        values = as_numbers(t, "t").astype(float)
    except ValueError:  # dates, say, or members of an enumeration
        return True
    inside = (values >= 0) & (values <= 1)
    # Fractions are probabilities even if some stray outside, so that the error names the stray.
    fractions = np.any((values > 0) & (values < 1)) and len(np.unique(values)) > 2
    return not (inside.all() or fractions)


def _holds_categories(t: Any) -> bool:
    """Whether t is categorical, or has text in it."""
    if frames.is_categorical(t):
        return True
    array = frames.to_array(t)
    return array.dtype.kind in "OSUT" and any(isinstance(item, str | bytes) for item in array.flat)


def _moderate(array: NDArray, argument: str) -> NDArray:
    if np.abs(array).max() > _LARGEST:
        raise ValueError(f"{argument} has values above {_LARGEST:g} in size. Rescale it.")
    return array
