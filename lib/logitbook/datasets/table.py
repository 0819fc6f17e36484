"""Named columns of equal length: as much of a data frame as the book needs."""

from dataclasses import dataclass, replace
from html import escape

import numpy as np
from numpy.typing import ArrayLike, NDArray

_ROWS_SHOWN = 5


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """A data set with its credit. ``table["name"]`` is a column, and ``len(table)`` counts rows.

    Attributes
    ----------
    columns : dict of str to ndarray
        Each of shape (N,). ``pandas.DataFrame(table.columns)`` makes a frame of them.
    descriptions : dict of str to str
        What each column means, and its units or codes.
    credit : str
        Who collected the data, and the terms of use.

    Examples
    --------
    >>> from logitbook.datasets import load_penguins
    >>> penguins = load_penguins()
    >>> gentoo = penguins.rows(penguins["species"] == "Gentoo")
    >>> gentoo.matrix("bill_length_mm", "body_mass_g").shape
    (119, 2)
    """

    columns: dict[str, NDArray]
    descriptions: dict[str, str]
    credit: str

    def __getitem__(self, name: str) -> NDArray:
        if not isinstance(name, str) or name not in self.columns:
            raise KeyError(
                f"There is no column {name!r}. Choose one of {', '.join(self.columns)}; "
                "use .matrix() for several columns and .rows() to select rows."
            )
        return self.columns[name]

    def __contains__(self, name: object) -> bool:
        return name in self.columns

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def matrix(self, *names: str) -> NDArray[np.float64]:
        """Put the named numeric columns side by side, in an array of shape (N, len(names))."""
        if not names:
            raise ValueError(f"Name at least one of the columns {', '.join(self.columns)}.")
        for name in names:
            if self[name].dtype.kind == "U":
                raise ValueError(
                    f"Column {name!r} holds text. Turn it into numbers first, for example with "
                    f"table[{name!r}] == {str(self[name][0])!r}."
                )
        return np.column_stack([self[name] for name in names]).astype(np.float64)

    def rows(self, selection: ArrayLike | slice) -> "Table":
        """Keep the rows picked by a Boolean mask, a list of row numbers or a slice."""
        index = selection if isinstance(selection, slice) else np.atleast_1d(selection)
        return replace(self, columns={name: self[name][index] for name in self.columns})

    def _head(self) -> list[list[str]]:
        rows = range(min(len(self), _ROWS_SHOWN))
        return [list(self.columns), *([str(c[n]) for c in self.columns.values()] for n in rows)]

    def _footer(self) -> str:
        return f"{min(len(self), _ROWS_SHOWN)} of {len(self)} rows. {self.credit}"

    def __repr__(self) -> str:
        head = self._head()
        widths = [max(map(len, column)) for column in zip(*head, strict=True)]
        lines = ["  ".join(map(str.rjust, row, widths)) for row in head]
        return "\n".join([*lines, self._footer()])

    def _repr_html_(self) -> str:
        def line(row: list[str], tag: str) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>"

        names, *rows = self._head()
        return (
            f'<div class="numbers"><table><thead>{line(names, "th")}</thead>'
            f"<tbody>{''.join(line(row, 'td') for row in rows)}</tbody></table></div>"
            f'<p class="table-caption">{escape(self._footer())}</p>'
        )
