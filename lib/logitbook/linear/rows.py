"""The checked data of one fit, handed out a block of rows at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from logitbook.inputs import Index, Table, as_non_negative, as_table, row_blocks
from logitbook.linear.basis import Basis
from logitbook.linear.labels import encode_labels
from logitbook.links import Array

MAX_WEIGHTS = 8192  # the Hessian then takes 512 MiB, and a fit holds a few such matrices


class Block(NamedTuple):
    """Some rows: their features, class numbers and counts (None if each counts once)."""

    design: Array
    codes: NDArray[Any]
    counts: Array | None


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows ``kept`` of a table (None for all), with a class and a count for each of those."""

    table: Table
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

    def in_table(self, rows: Index) -> Index:
        """Where in the table these of the kept rows are."""
        return rows if self.kept is None else self.kept[rows]

    def read(self, rows: Index) -> Block:
        """These of the kept rows, in the basis if there is one."""
        design = self.table.read(self.in_table(rows))
        if self.basis is not None:
            design = self.basis.apply(design)
        return Block(design, self.codes[rows], None if self.counts is None else self.counts[rows])

    def slices(self, width: int = 0) -> Iterator[slice]:
        """Cover the kept rows, for work that holds ``width`` numbers per row, or else M."""
        return row_blocks(len(self.codes), width or self.width)

    def blocks(self, width: int = 0) -> Iterator[Block]:
        """One pass over the data."""
        return map(self.read, self.slices(width))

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


def check_rows(design: Any, t: Any, sample_weight: Any, classes: Any, *, binary: bool) -> Rows:
    """Check everything about the data that needs no pass over the design."""
    table = as_table(design)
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
    if table.names is not None:
        require_same_order(getattr(design, "index", None), t, "t", "rows")
        require_same_order(getattr(design, "index", None), sample_weight, "sample_weight", "rows")
    found, codes = encode_labels(t, classes, n_rows, kept)
    if binary and len(found) != 2:
        raise ValueError(
            f"This model is for two classes, but {'t' if classes is None else 'classes'} has "
            f"{len(found)}, starting with {found[:5].tolist()}. Use fit_softmax for more classes; "
            "for proportions give each outcome a row, and its count as sample_weight."
        )
    if classes is None and len(found) > max(20, len(codes) / 2):
        raise ValueError(
            f"t has {len(found):,} different values in {len(codes):,} rows, so it looks like a "
            "measurement or an identifier. Group the values, or if they are classes list them in "
            "classes."
        )
    n_weights = width if binary else width * len(found)
    if n_weights > MAX_WEIGHTS:
        raise ValueError(
            f"design has {width:,} columns and t has {len(found):,} classes, which makes "
            f"{n_weights:,} weights. Their Hessian would take {8 * n_weights**2 / 2**30:.1f} GiB "
            f"of memory, and the limit is {MAX_WEIGHTS:,} weights. Use fewer columns or classes."
        )
    return Rows(table, found, codes, counts, kept)


def check_alpha(alpha: Any, design: Any, width: int) -> Array:
    """The prior precision of each column."""
    precisions = as_non_negative(alpha, "alpha")
    if precisions.shape not in ((), (width,)):
        raise ValueError(
            f"alpha must be a number, or one for each of the {width} columns of design, but its "
            f"shape is {precisions.shape}."
        )
    require_same_order(getattr(design, "columns", None), alpha, "alpha", "columns")
    return np.full(width, precisions)


def require_same_order(
    index: Any, series: Any, argument: str, axis: str, table: str = "design"
) -> None:
    """Values are paired by position, which is a slip if pandas' labels say otherwise."""
    other = getattr(series, "index", None)
    if not (hasattr(index, "equals") and hasattr(other, "equals")) or index.equals(other):
        return
    if len(index) == len(other) and index.isin(other).all() and other.isin(index).all():  # type: ignore[union-attr, arg-type]
        raise ValueError(
            f"{argument} is indexed like the {axis} of {table}, but in another order. Put them "
            f"in the same order, or pass {argument}.to_numpy() to pair them by position."
        )
