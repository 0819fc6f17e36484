"""What a pandas, polars or pyarrow table knows besides its numbers. narwhals reads them all."""

import re
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals import dependencies
from numpy.typing import NDArray

# When a pandas frame becomes an Arrow table or a Parquet file, its index becomes such a column.
_STORED_INDEX = re.compile(r"__index_level_\d+__")
_PLAIN = (np.ndarray, list, tuple, float, int)


class LabelledArray(np.ndarray):
    """An array that remembers the labels of the series it was made of. Its parts do not."""

    columns: tuple[Any, ...] | None = None
    index: Any = None

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else np.asarray(array)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def labelled(array: NDArray[Any], names: tuple[Any, ...] | None, index: Any = None) -> NDArray[Any]:
    """The array with these column names and row labels, or as it is if there are neither."""
    if names is None and index is None:
        return array
    result = array.view(LabelledArray)
    result.columns, result.index = names, index
    return result


def is_frame(data: Any) -> bool:
    """Whether ``data`` is a table of named columns that is held in memory."""
    return not _is_plain(data) and dependencies.is_into_dataframe(_native(data))


def is_pandas_frame(data: Any) -> bool:
    """Whether it is pandas' own kind, whose names may be of any type and whose rows have labels."""
    return dependencies.is_pandas_like_dataframe(data)


def is_lazy(data: Any) -> bool:
    """Whether ``data`` is a query for a table, which has yet to be run."""
    return hasattr(data, "collect") and not is_frame(data)


def columns(frame: Any) -> list[tuple[Any, Any]]:
    """The name and the values of each column, but for a stored index."""
    return [(name, values) for name, values in _all_columns(frame) if not _is_index(name)]


def column_names(data: Any) -> tuple[Any, ...] | None:
    """The names of a table's columns, or of those of a list of pandas rows."""
    if isinstance(data, list | tuple):
        names = {tuple(row.index) for row in data if hasattr(row, "iloc")}
        if len(names) > 1:
            raise ValueError("The rows name their columns differently. Make a data frame of them.")
        return names.pop() if names else None
    if isinstance(data, LabelledArray):
        return data.columns
    return (
        tuple(name for name in _all_names(data) if not _is_index(name)) if is_frame(data) else None
    )


def series_name(data: Any) -> Any:
    """The name of a single column, or None."""
    series = _series(data)
    return None if series is None or series.name == "" else series.name


def row_labels(data: Any) -> Any:
    """A pandas index, an array of the labels that one left behind, or None."""
    if isinstance(data, LabelledArray):
        return data.index
    if _is_plain(data):
        return None
    if is_frame(data) and any(map(_is_index, _all_names(data))):
        return to_array(next(values for name, values in _all_columns(data) if _is_index(name)))
    index = getattr(_native(data), "index", None)
    return index if hasattr(index, "equals") else None


def to_array(data: Any) -> NDArray[Any]:
    """The values of an array, a list, a column or a table, with the gaps as None or NaN."""
    if is_frame(data) and not is_pandas_frame(data):
        return np.column_stack([to_array(values) for _, values in columns(data)])
    series = _series(data)
    if series is not None and series.dtype == nw.Categorical and series.null_count():
        return np.array(series.to_list(), dtype=object)  # Arrow would put a category in each gap
    return np.asarray(data)


def is_categorical(data: Any) -> bool:
    """Whether a column, or any column of a table, holds categories."""
    if is_frame(data):
        return any(is_categorical(values) for _, values in columns(data))
    series = _series(data)
    return _has_pandas_order(data) or (
        series is not None and series.dtype in (nw.Categorical, nw.Enum)
    )


def category_order(data: Any) -> list[Any] | None:
    """The categories of a column, or of a table's only one, if their order was chosen.

    That of a polars Categorical or an unordered Arrow dictionary is an accident of the rows.
    """
    if is_frame(data):
        return category_order(columns(data)[0][1])
    if _has_pandas_order(data):
        return list(data.dtype.categories)
    series = _series(data)
    if series is None:
        return None
    if isinstance(series.dtype, nw.Enum):
        return list(series.dtype.categories)
    arrow_type = getattr(series.to_native(), "type", None)
    return series.cat.get_categories().to_list() if getattr(arrow_type, "ordered", False) else None


def with_ones(frame: Any, name: str) -> Any:
    """A new table of the same kind, with a first column of ones."""
    if is_pandas_frame(frame):
        # Numbered for a moment, because inserting into an unsorted MultiIndex draws a warning.
        result = frame.set_axis(range(frame.shape[1]), axis=1).copy()
        result.insert(0, -1, 1.0)
        result.columns = frame.columns.insert(0, name)
        return result
    table, names = _opened(frame), [name, *_all_names(frame)]
    ones = nw.new_series(name, np.ones(len(table)), backend=table.implementation)
    result = table.select(ones, nw.all()).to_native()
    return result.rename_columns(names) if dependencies.is_pyarrow_table(result) else result


def _is_plain(data: Any) -> bool:
    """The usual input, for which asking narwhals would be a good part of a small fit's time."""
    return data is None or isinstance(data, _PLAIN)


def _is_index(name: Any) -> bool:
    return isinstance(name, str) and _STORED_INDEX.fullmatch(name) is not None


def _has_pandas_order(data: Any) -> bool:
    return hasattr(getattr(data, "dtype", None), "ordered")


def _native(data: Any) -> Any:
    """Arrow's single batches as the tables and chunked arrays that narwhals knows."""
    arrow = dependencies.get_pyarrow()
    if arrow and isinstance(data, arrow.RecordBatch):
        return arrow.Table.from_batches([data])
    if arrow and isinstance(data, arrow.Array):
        return arrow.chunked_array([data])
    return nw.to_native(data, pass_through=True)


def _series(data: Any) -> Any:
    if _is_plain(data) or not dependencies.is_into_series(_native(data)):
        return None
    return nw.from_native(_native(data), series_only=True)


def _all_names(frame: Any) -> list[Any]:
    frame = _native(frame)
    return list(frame.column_names if dependencies.is_pyarrow_table(frame) else frame.columns)


def _opened(frame: Any) -> Any:
    """Arrow allows repeated names and narwhals does not, so there the columns are numbered."""
    frame = _native(frame)
    if dependencies.is_pyarrow_table(frame):
        frame = frame.rename_columns([str(j) for j in range(frame.num_columns)])
    return nw.from_native(frame, eager_only=True)


def _all_columns(frame: Any) -> list[tuple[Any, Any]]:
    frame = _native(frame)
    if is_pandas_frame(frame):
        return list(frame.items())
    values = [column.to_native() for column in _opened(frame).iter_columns()]
    return list(zip(_all_names(frame), values, strict=True))
