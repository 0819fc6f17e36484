"""Give one name to equal matrices, so that their inverses and determinants look alike."""

from dataclasses import dataclass, field

import sympy as sp

from .._terms.indexing import Index
from .algebra import terms
from .atoms import Determinant, SymmetricTable, Table, height
from .signs import Known
from .sums import apart, standard
from .zero import is_zero


@dataclass
class Tables:
    met: list[Table] = field(default_factory=list)
    spellings: dict[Table, Table] = field(default_factory=dict)  # other forms of those

    def named(self, entry: sp.Expr, over: list[Index]) -> Table:
        names = [Index(f"%{height(entry, Table)}.{n}", *i.span) for n, i in enumerate(over)]
        new = Table(standard(entry.xreplace(dict(zip(over, names, strict=True)))), *names)

        def equals(other: sp.Expr) -> bool:
            return is_zero(entry - standard(other), Known(), thorough=False)

        for old in self.met:
            if old.args == new.args:
                return old
        for old in self.met:
            spans = [[index.span for index in table.bound] for table in (old, new)]
            if (
                spans[0] == spans[1]
                and old.free_symbols == new.free_symbols
                and equals(old.at(*over))
            ):
                self.spellings[new] = old
                return old
        symmetric = len(over) == 2 and equals(new.at(*over[::-1]))
        self.met.append(SymmetricTable(*new.args) if symmetric else new)
        return self.met[-1]


def of_plain_matrix(node: sp.Expr, write_out: bool) -> sp.Expr | None:
    """The inverse or determinant of a diagonal matrix, or of a small one entry by entry."""
    table, *places = node.args
    row, column = table.bound
    if write_out and table.size.is_Integer and table.size <= 3:
        span = [*map(sp.Integer, range(1, table.size + 1))]
        matrix = sp.Matrix([[table.at(i, j) for j in span] for i in span])
        if isinstance(node, Determinant):
            return matrix.det(method="berkowitz")
        if all(place.is_Integer for place in places):
            return matrix.cofactor(places[1] - 1, places[0] - 1) / matrix.det(method="berkowitz")
    delta = sp.KroneckerDelta(row, column)
    if not all(delta in sp.Mul.make_args(term) or term == 0 for term in terms(table.body)):
        return None
    diagonal = apart(table.at(row, row))
    if isinstance(node, Determinant):
        return sp.Product(diagonal, (row, *row.span))
    return sp.KroneckerDelta(*places) / diagonal.xreplace({row: places[0]})
