"""Tables of features as people have them, read as float64 or refused with the reason."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from logitbook._support import frames
from logitbook._support.arrays import Array, RowSelection
from logitbook._support.checks import as_numbers, not_finite
from logitbook._support.messages import warn

BIAS_NAME = "bias"


@dataclass(frozen=True, eq=False)
class NumericTable:
    """An (N, M) table that is read a block of rows at a time, and never copied whole.

    ``values`` is the user's own array, or the columns of their frame.
    """

    values: NDArray[Any] | tuple[NDArray[Any], ...]
    shape: tuple[int, int]
    names: tuple[Any, ...] | None = None
    argument: str = "design"

    @property
    def is_half_precision(self) -> bool:
        """Whether any column is stored as float16."""
        arrays = self.values if isinstance(self.values, tuple) else (self.values,)
        return any(array.dtype == np.float16 for array in arrays)

    def read(self, rows: RowSelection) -> Array:
        """Those rows in float64: a view if they are stored so that BLAS can use them."""
        if isinstance(self.values, tuple):
            return np.array([column[rows] for column in self.values], dtype=float).T
        # take is the quicker, but would first copy an array that is not stored row by row.
        quick = not isinstance(rows, slice) and self.values.flags.c_contiguous
        block = self.values.take(rows, axis=0) if quick else self.values[rows]  # type: ignore[arg-type]
        if block.dtype == np.float64 and block.itemsize in block.strides:
            return block
        return block.astype(float)

    def column(self, j: int) -> NDArray[Any]:
        """One column, as it is stored."""
        return self.values[j] if isinstance(self.values, tuple) else self.values[:, j]

    def label(self, j: int) -> str:
        """How an error message names a column."""
        return str(j) if self.names is None else repr(self.names[j])

    def labels(self, columns: Any) -> str:
        """How an error message names several."""
        shown = [self.label(j) for j in columns[:10]]
        if len(columns) == 1:
            return f"column {shown[0]}"
        last = f"{len(columns) - 10} more" if len(columns) > 10 else shown.pop()
        return f"columns {', '.join(shown)} and {last}"

    def require_finite(self, block: Array, rows: RowSelection) -> None:
        """Refuse a NaN or an infinity in ``block``, which is ``read(rows)``."""
        finite = np.isfinite(block)
        if not finite.all():
            i, j = np.argwhere(~finite)[0]
            place = f"row {np.arange(self.shape[0])[rows][i]}, column {self.label(j)}"
            raise not_finite(self.argument, block[i, j], place)


def as_table(data: Any, argument: str = "design") -> NumericTable:
    """Check that ``data`` is a non-empty table of numbers. Its values are not yet looked at."""
    names = frames.column_names(data)
    if frames.is_frame(data):
        values = tuple(as_numbers(c, argument, repr(name)) for name, c in frames.columns(data))
        table = NumericTable(values, (len(data), len(values)), names, argument)
    else:
        array = as_numbers(data, argument)
        if array.ndim != 2:
            raise ValueError(
                f"{argument} must have shape (rows, columns), not {array.shape}. For one feature "
                "x use with_bias(x) or x[:, None], and for one row use [row]."
            )
        table = NumericTable(array, (array.shape[0], array.shape[1]), names, argument)
    if 0 in table.shape:
        raise ValueError(
            f"{argument} is empty: its shape is {table.shape}. Give at least one row and column."
        )
    if names and (repeated := [name for name, count in Counter(names).items() if count > 1]):
        warn(
            f"{argument} repeats the column names {repeated}, so a swap of those columns would "
            "go unseen. Give each column a name of its own."
        )
    return table


def as_row(data: Any, fitted: tuple[Any, ...] | None) -> Any:
    """A series that is indexed by the fitted names is one row. Anything else is left as it is."""
    index = frames.row_labels(data)
    if index is None or fitted is None or len(index) > len(fitted) or frames.is_frame(data):
        return data
    if np.ndim(data) == 1:
        names, row = tuple(index), as_numbers(data, "The row")
    else:  # `with_bias` has taken the row for a column
        names, row = (fitted[0], *index), np.append(1.0, data[:, 1])
    return frames.labelled(row[None], names) if set(names) == set(fitted) else data


def require_names(table: NumericTable, fitted: tuple[Any, ...] | None) -> None:
    """Refuse new rows whose columns are named otherwise than those that were fitted."""
    if table.names is None or fitted is None or table.names == fitted:
        return
    missing = [name for name in fitted if name not in table.names]
    extra = [name for name in table.names if name not in fitted]
    faults = [f"it lacks {missing}"] * bool(missing) + [f"it adds {extra}"] * bool(extra)
    raise ValueError(
        f"{table.argument} must have the columns that were fitted, in the same order, but "
        f"{' and '.join(faults) or 'they are in another order'}. Give {list(fitted)}."
    )


def as_new_design(design: Any, fitted: tuple[Any, ...] | None, width: int) -> NumericTable:
    """Rows to predict, which must have the names and the width of the fitted design."""
    table = as_table(as_row(design, fitted))
    require_names(table, fitted)
    if table.shape[1] != width:
        hint = ""
        if table.shape == (width - 1, 2) and (table.column(0) == 1).all():
            hint = " with_bias takes a vector for one feature: for one row use with_bias([row])."
        elif table.shape[1] == width - 1 and not (table.column(0) == 1).all():
            hint = " Did you forget with_bias?"
        raise ValueError(f"design has {table.shape[1]} columns, but the fit has {width}.{hint}")
    return table


def with_bias(X: Any) -> Any:
    """The design matrix: a column of ones, then the features.

    Parameters
    ----------
    X : (N, D) array or data frame, or (N,) for one feature

    Returns
    -------
    (N, D + 1) array or data frame
        A pandas, polars or pyarrow table stays one, whose new column is named ``"bias"``. A
        series gives an array that remembers its name and row labels, for a fit to check.

    Examples
    --------
    >>> with_bias([2.0, 3.0]).tolist()
    [[1.0, 2.0], [1.0, 3.0]]
    """
    names = frames.column_names(X)
    if frames.is_frame(X):
        if BIAS_NAME in (name[0] if isinstance(name, tuple) else name for name in names or ()):
            raise ValueError(
                f"X already has a column named {BIAS_NAME!r}. If it is the column of ones, use X "
                "as it is; if not, rename it."
            )
        return frames.with_ones(X, BIAS_NAME)
    features = as_numbers(X, "X")
    if features.ndim not in (1, 2) or len(features) == 0:
        raise ValueError(
            f"X must have shape (rows,) or (rows, columns) and not be empty, but its shape is "
            f"{features.shape}."
        )
    # float32 stays float32, so that a fit can tell how precise the values are.
    dtype = features.dtype if features.dtype.kind == "f" else np.dtype(float)
    design = np.column_stack([np.ones(len(features), dtype), features.astype(dtype, copy=False)])
    if (name := frames.series_name(X)) is not None:
        names = (name,)
    return frames.labelled(design, names and (BIAS_NAME, *names), frames.row_labels(X))
