"""Rows are paired by position, which is a slip if their labels say otherwise."""

from itertools import combinations
from typing import Any

import numpy as np

from logitbook._support import frames
from logitbook._support.messages import warn


def require_paired(**arguments: Any) -> None:
    """Refuse arguments whose row labels show that they hold other rows, or in another order."""
    indexes = [
        (name, index)
        for name, data in arguments.items()
        if (index := frames.row_labels(data)) is not None
    ]
    for (first, index), (second, other) in combinations(indexes, 2):
        if len(index) == len(other) and not _equal(index, other):
            _compare(first, index.tolist(), second, other.tolist())


def require_column_order(series: Any, argument: str, names: tuple[Any, ...] | None) -> None:
    """Refuse a value for each column that is labelled with their names, but not in their order."""
    index = frames.row_labels(series)
    if index is None or names is None or tuple(index) == names:
        return
    if set(index) == set(names) or any(isinstance(name, str) for name in set(index) & set(names)):
        raise ValueError(
            f"{argument} is indexed by {list(index)}, but the columns of design are "
            f"{list(names)}. Give it their names, in their order."
        )


def _equal(index: Any, other: Any) -> bool:
    if hasattr(index, "equals") and hasattr(other, "equals"):
        return bool(index.equals(other))
    return np.array_equal(index, other)


def _compare(first: str, index: list[Any], second: str, other: list[Any]) -> None:
    if set(index).isdisjoint(other):  # labels of two kinds, such as dates and names, say nothing
        return
    if set(index) == set(other):
        raise ValueError(
            f"{second} is indexed like the rows of {first}, but in another order. Take both from "
            f"one table, or put {second} in order with {second}.loc[{first}.index]."
        )
    row = next(n for n, pair in enumerate(zip(index, other, strict=True)) if pair[0] != pair[1])
    fault = (
        f"The index of {second} is not that of {first}: row {row} (counting from 0) has the label "
        f"{other[row]!r} in {second}, and {index[row]!r} in {first}. Perhaps each has lost other "
        "rows, or was split in another order. Drop or select rows in one table that holds both."
    )
    # 0, 1, 2, ... may be a fresh index on the very same rows, as after scaling them.
    counting = list(range(len(index)))
    if counting in (index, other):
        if _is_increasing(other if index == counting else index):  # as dropping rows leaves it
            warn(f"{fault} If the rows do match, give them the same index.")
    elif _is_lagged(index, other) or _is_lagged(other, index):
        warn(f"{fault} If the lag is meant, give them the same index.")
    else:
        raise ValueError(fault)


def _is_increasing(labels: list[Any]) -> bool:
    return all(isinstance(label, int) for label in labels) and labels == sorted(labels)


def _is_lagged(early: list[Any], late: list[Any]) -> bool:
    """As when today's features are to predict tomorrow's label."""
    return late[0] in early[1:] and early[(lag := early.index(late[0], 1)) :] == late[:-lag]
