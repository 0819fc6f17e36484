"""Numbers as people have them, turned into arrays or refused with the reason."""

import numbers
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from logitbook._support import frames
from logitbook._support.arrays import Array

# The categories must be fixed once: encoding each table by its own would renumber new rows.
_ENCODE = (
    "Give each category but one a column of 0 and 1, and make the same columns for new rows: "
    "fit scikit-learn's OneHotEncoder once, or reuse formulaic's model_spec. Or leave the column "
    "out."
)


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
    if frames.is_lazy(data):
        raise ValueError(f"{subject} is a lazy table. Pass {argument}.collect().")
    if frames.is_categorical(data):  # even numeric ones have no scale
        raise ValueError(f"{subject} is categorical. {_ENCODE}")
    try:
        array = frames.to_array(data)
    except ValueError as error:
        raise ValueError(
            f"{subject} has rows of different lengths. Give every row the same number of values."
        ) from error
    if array.dtype.kind in "mM":
        raise ValueError(
            f"{subject} holds dates or durations. Convert them to numbers, such as days since "
            "a fixed date, which must be the same for new rows."
        )
    if array.dtype.kind not in "biuf":
        # From the original: NumPy turns the numbers in a list into text if one item is text.
        original = data if isinstance(data, list | tuple) else array
        array = _from_objects(np.asarray(original, dtype=object), argument, column)
    if isinstance(data, np.ma.MaskedArray) and data.mask.any():
        array = np.where(data.mask, np.nan, array)
    return array


def as_finite(data: Any, argument: str) -> Array:
    """A float64 array of any shape, with no NaN or infinity."""
    array = as_numbers(data, argument).astype(float, copy=False)
    if not np.isfinite(array).all():
        index = tuple(np.argwhere(~np.isfinite(array))[0])
        raise not_finite(argument, array[index], _place(index, None))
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


def as_level(level: Any) -> float:
    """The probability that an interval is to hold."""
    if not (isinstance(level, numbers.Real) and 0 < float(level) < 1):
        raise ValueError(f"level must lie between 0 and 1, such as 0.95, not {level!r}.")
    return float(level)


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


def not_finite(argument: str, value: float, place: str) -> ValueError:
    """The error for a NaN or an infinity."""
    what = "a missing value (NaN)" if np.isnan(value) else f"an infinite value ({value})"
    if not place:
        return ValueError(f"{argument} is {what}. Give a finite number.")
    return ValueError(
        f"{argument} has {what} at {place} (counting from 0). Replace it with a finite number, "
        "or drop its row from the features and the labels together."
    )
