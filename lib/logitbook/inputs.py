"""Tables and numbers as people have them, turned into float64 or refused with the reason.

Data frames are recognised by their attributes, so that pandas need not be installed.
"""

import numbers
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from logitbook.links import Array

BLOCK_VALUES = 2**18  # 2 MiB of float64: a block and its products stay in the cache
BIAS_NAME = "bias"

Index = slice | NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Table:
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

    def read(self, rows: Index) -> Array:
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

    def require_finite(self, block: Array, rows: Index) -> None:
        """Refuse a NaN or an infinity in ``block``, which is ``read(rows)``."""
        finite = np.isfinite(block)
        if not finite.all():
            i, j = np.argwhere(~finite)[0]
            place = f"row {np.arange(self.shape[0])[rows][i]}, column {self.label(j)}"
            raise _not_finite(self.argument, block[i, j], place)


def row_blocks(n_rows: int, width: int) -> Iterator[slice]:
    """Slices that cover ``n_rows`` rows of ``width`` numbers each, in pieces that fit the cache."""
    # BLAS needs a few hundred rows to reach its speed, so wide rows may overflow the cache.
    size = max(1, BLOCK_VALUES // width, min(256, 16 * BLOCK_VALUES // width))
    return (slice(first, first + size) for first in range(0, n_rows, size))


def is_frame(data: Any) -> bool:
    """Whether ``data`` is a data frame or something like one."""
    return hasattr(data, "columns") and hasattr(data, "shape")


def as_table(data: Any, argument: str = "design") -> Table:
    """Check that ``data`` is a non-empty table of numbers. Its values are not yet looked at."""
    if is_frame(data):
        names = tuple(data.columns)
        columns = data.items() if hasattr(data, "items") else ((n, data[n]) for n in names)
        values = tuple(as_numbers(c, argument, column=repr(name)) for name, c in columns)
        table = Table(values, tuple(data.shape), names, argument)
    else:
        array = as_numbers(data, argument)
        if array.ndim != 2:
            raise ValueError(
                f"{argument} must have shape (rows, columns), not {array.shape}. For one feature "
                "x use with_bias(x) or x[:, None], and for one row use [row]."
            )
        table = Table(array, (array.shape[0], array.shape[1]), _row_names(data), argument)
    if 0 in table.shape:
        raise ValueError(
            f"{argument} is empty: its shape is {table.shape}. Give at least one row and column."
        )
    return table


def as_numbers(data: Any, argument: str, column: str | None = None) -> NDArray[Any]:
    """A boolean, integer or floating array, not copied if it is one already. Missing is NaN."""
    if type(data) is np.ndarray and data.dtype.kind in "biuf":
        return data
    subject = argument if column is None else f"{argument}, column {column},"
    if hasattr(data, "toarray"):
        raise ValueError(
            f"{subject} is a sparse matrix, and only dense data are supported. If it fits in "
            f"memory, pass {argument}.toarray()."
        )
    if hasattr(getattr(data, "dtype", None), "categories"):  # even numeric ones have no scale
        raise ValueError(f"{subject} is categorical. {_ENCODE}")
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise ValueError(
            f"{subject} has rows of different lengths. Give every row the same number of values."
        ) from error
    if array.dtype.kind in "mM":
        raise ValueError(
            f"{subject} holds dates or durations. Convert them to numbers, such as days since "
            "the first."
        )
    if array.dtype.kind not in "biuf":
        # From the original: NumPy turns the numbers in a list into text if one item is text.
        array = _from_objects(np.asarray(data, dtype=object), argument, column)
    if isinstance(data, np.ma.MaskedArray) and data.mask.any():
        array = np.where(data.mask, np.nan, array)
    return array


def as_finite(data: Any, argument: str) -> Array:
    """A float64 array of any shape, with no NaN or infinity."""
    array = as_numbers(data, argument).astype(float, copy=False)
    if not np.isfinite(array).all():
        index = tuple(np.argwhere(~np.isfinite(array))[0])
        raise _not_finite(argument, array[index], _place(index, None))
    return array


def as_non_negative(data: Any, argument: str) -> Array:
    """Like `as_finite`, and with no negative value."""
    array = as_finite(data, argument)
    if (array < 0).any():
        index = tuple(np.argwhere(array < 0)[0])
        where = f" at {_place(index, None)}" if index else ""
        raise ValueError(f"{argument} must not be negative, but is {array[index]:g}{where}.")
    return array


def as_count(n: Any, argument: str) -> int:
    """A whole number, zero or more."""
    if isinstance(n, bool) or not isinstance(n, numbers.Integral) or int(n) < 0:
        raise ValueError(f"{argument} must be a whole number, zero or more, not {n!r}.")
    return int(n)


def is_missing(value: Any) -> bool:
    """Whether a Python object is None, NaN, or pandas' NA or NaT."""
    try:
        return value is None or bool(value != value)
    except TypeError:  # NA refuses to be true or false
        return True


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """The same array, which must be ours, locked against changes."""
    array.flags.writeable = False
    return array


def with_bias(X: Any) -> Any:
    """The design matrix: a column of ones, then the features.

    Parameters
    ----------
    X : (N, D) array or data frame, or (N,) for one feature

    Returns
    -------
    (N, D + 1) array or data frame
        A pandas frame stays a frame, whose new column is named ``"bias"``.

    Examples
    --------
    >>> with_bias([2.0, 3.0]).tolist()
    [[1.0, 2.0], [1.0, 3.0]]
    """
    if is_frame(X) and hasattr(X, "insert"):
        if BIAS_NAME in list(X.columns):
            raise ValueError(
                f"X already has a column named {BIAS_NAME!r}. If it is the column of ones, use X "
                "as it is; if not, rename it."
            )
        design = X.copy()
        design.insert(0, BIAS_NAME, 1.0)
        return design
    features = as_numbers(X, "X")
    if features.ndim not in (1, 2) or len(features) == 0:
        raise ValueError(
            f"X must have shape (rows,) or (rows, columns) and not be empty, but its shape is "
            f"{features.shape}."
        )
    # float32 stays float32, so that a fit can tell how precise the values are.
    dtype = features.dtype if features.dtype.kind == "f" else np.dtype(float)
    return np.column_stack([np.ones(len(features), dtype), features.astype(dtype, copy=False)])


_ENCODE = (
    "Turn categories into columns of 0 and 1, as pandas.get_dummies(..., drop_first=True) does, "
    "or leave the column out."
)


def _row_names(data: Any) -> tuple[Any, ...] | None:
    """The column names of a list of rows that were taken from a frame."""
    if not isinstance(data, list | tuple):
        return None
    names = {tuple(row.index) for row in data if hasattr(row, "iloc")}
    if len(names) > 1:
        raise ValueError("The rows name their columns differently. Make a data frame of them.")
    return names.pop() if names else None


def _from_objects(objects: NDArray[Any], argument: str, column: str | None) -> Array:
    array = np.empty(objects.shape)
    for index, value in np.ndenumerate(objects):
        if isinstance(value, numbers.Real | np.bool_ | Decimal):
            array[index] = value
        elif np.ndim(value) == 0 and is_missing(value):
            array[index] = np.nan
        else:
            where = f" at {_place(index, column)}" if index else ""
            if isinstance(value, str | bytes):
                raise ValueError(
                    f"{argument} has the text {value!r}{where}. If it spells a number, convert "
                    f"it. {_ENCODE}"
                )
            raise ValueError(
                f"{argument} has a {type(value).__name__}{where}. Convert it to real numbers."
            )
    return array


def _place(index: tuple[Any, ...], column: str | None) -> str:
    if column is not None:
        return f"row {index[0]}, column {column}"
    if len(index) == 2:
        return f"row {index[0]}, column {index[1]}"
    return f"position {', '.join(map(str, index))}" if index else ""


def _not_finite(argument: str, value: float, place: str) -> ValueError:
    what = "a missing value (NaN)" if np.isnan(value) else f"an infinite value ({value})"
    if not place:
        return ValueError(f"{argument} is {what}. Give a finite number.")
    return ValueError(
        f"{argument} has {what} at {place} (counting from 0). Replace it with a finite number, "
        "or drop it from the data."
    )
