"""The checked data of one fit, handed out a block of rows at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from logitbook._support.arrays import BLOCK_VALUES, Array, RowSelection, row_blocks
from logitbook._support.basis import Basis
from logitbook._support.checks import as_finite, as_non_negative
from logitbook._support.labels import check_classes, encode_labels
from logitbook._support.pairing import require_column_order, require_paired
from logitbook._support.rounding import stored_epsilon
from logitbook._support.tables import NumericTable

MAX_WEIGHTS = 8192  # the Hessian then takes 512 MiB, and a fit holds a few such matrices


class Block(NamedTuple):
    """Some rows: their features, class numbers and counts (None if each counts once)."""

    design: Array
    codes: NDArray[Any]
    counts: Array | None


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows ``kept`` of a table (None for all), with a class and a count for each of those."""

    table: NumericTable
    classes: NDArray[Any]
    codes: NDArray[Any]
    counts: Array | None = None
    kept: NDArray[np.intp] | None = None
    basis: Basis | None = None

    @property
    def width(self) -> int:
        """M."""
        return self.table.shape[1]

    @property
    def total(self) -> float:
        """N, the sum of the counts."""
        return float(len(self.codes) if self.counts is None else self.counts.sum())

    def in_table(self, rows: RowSelection) -> RowSelection:
        """Where in the table these of the kept rows are."""
        return rows if self.kept is None else self.kept[rows]

    def read(self, rows: RowSelection) -> Block:
        """These of the kept rows, in the basis if there is one."""
        design = self.table.read(self.in_table(rows))
        if self.basis is not None:
            design = self.basis.apply(design)
        return Block(design, self.codes[rows], None if self.counts is None else self.counts[rows])

    def slices(self, width: int = 0) -> Iterator[slice]:
        """Cover the kept rows, for work that holds ``width`` numbers per row, or else M."""
        return row_blocks(len(self.codes), width or self.width)

    def blocks(self, width: int = 0) -> Iterable[Block]:
        """One pass over the data."""
        if len(self.codes) * max(width, self.width) <= BLOCK_VALUES:
            return self._only_block
        return map(self.read, self.slices(width))

    @cached_property
    def _only_block(self) -> tuple[Block]:
        return (self.read(slice(None)),)

    def epsilon(self, j: int) -> float:
        """The relative rounding error of a column, in the rows that are kept."""
        return stored_epsilon(self.table.column(j)[self.in_table(slice(None))])

    def sizes(self) -> Array:
        """The root mean square of each column, which is not finite if a value is not."""
        squares = sum(np.einsum("ij,ij->j", b.design, b.design) for b in self.blocks())
        return np.sqrt(squares / len(self.codes))

    def magnitudes(self) -> Array:
        """The largest absolute value in each column. Refuses NaN and infinity."""
        largest = np.zeros(self.width)
        for rows in self.slices():
            design = self.read(rows).design
            largest = np.maximum(largest, np.abs(design).max(axis=0))
            if not np.isfinite(largest).all():
                self.table.require_finite(design, self.in_table(rows))
        return largest


def check_rows(
    table: NumericTable, design: Any, t: Any, sample_weight: Any, classes: Any, *, binary: bool
) -> Rows:
    """Check everything that needs no pass over ``table``, which is ``as_table(design)``."""
    n_rows, width = table.shape
    counts = kept = None
    if sample_weight is not None:
        counts = as_non_negative(sample_weight, "sample_weight")
        if counts.shape != (n_rows,):
            raise ValueError(
                f"sample_weight must have one number for each of the {n_rows} rows of design, "
                f"but its shape is {counts.shape}."
            )
        if not counts.any():
            raise ValueError("sample_weight is 0 for every row, which leaves no data to fit.")
        if not counts.all():
            kept = np.flatnonzero(counts)
            counts = counts[kept]
    require_paired(design=design, t=t, sample_weight=sample_weight)
    found, codes = encode_labels(t, classes, n_rows, kept)
    check_classes(
        found,
        len(codes),
        named=classes is not None,
        if_over_two="Use fit_softmax for more classes." if binary else None,
        if_measured="Group the values, or if they are classes list them in classes.",
    )
    n_weights = width if binary else width * len(found)
    if n_weights > MAX_WEIGHTS:
        raise ValueError(
            f"design has {width:,} columns and t has {len(found):,} classes, which makes "
            f"{n_weights:,} weights. Their Hessian would take {8 * n_weights**2 / 2**30:.1f} GiB "
            f"of memory, and the limit is {MAX_WEIGHTS:,} weights. Use fewer columns or classes."
        )
    return Rows(table, found, codes, counts, kept)


def check_alpha(alpha: Any, table: NumericTable) -> Array:
    """The prior precision of each column."""
    width = table.shape[1]
    if isinstance(alpha, float | int) and 0 <= alpha < np.inf:
        return np.full(width, float(alpha))
    precisions = as_non_negative(alpha, "alpha")
    if precisions.shape not in ((), (width,)):
        raise ValueError(
            f"alpha must be a number, or one for each of the {width} columns of design, but its "
            f"shape is {precisions.shape}."
        )
    require_column_order(alpha, "alpha", table.names)
    return np.full(width, precisions)


def check_weights(weights: Any, shape: tuple[int, ...], argument: str) -> Array:
    """Finite weights of that shape, which may also be given flat."""
    array = as_finite(weights, argument)
    if np.atleast_1d(array).shape not in (shape, (np.prod(shape),)):
        each = "column of design" if len(shape) == 1 else "class and column of design"
        raise ValueError(
            f"{argument} must have shape {shape}, a weight for each {each}, not {array.shape}."
        )
    return array.reshape(shape)
