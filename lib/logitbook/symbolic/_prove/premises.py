"""Turn an equation that a step was given into a rule that replaces one thing by others."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import sympy as sp

from .._terms.indexing import Index, free_indices, lies_within
from . import sums
from .algebra import terms
from .atoms import Cell, MirroredEntry, Opaque, hidden
from .signs import Known

Symbols = frozenset[sp.Basic]


@dataclass(frozen=True)
class Rule:
    """`atom` equals `value`, for all values of its indices, where `fixed` are not being varied.

    A premise such as f'(z) = 0 holds at one z only, so it is of no use under d/dz or ∫dz.
    """

    atom: sp.Expr
    value: sp.Expr
    fixed: Symbols

    def applied(self, atom: sp.Expr) -> sp.Expr | None:
        if self.atom.func != atom.func:
            return None
        pattern = free_indices(self.atom)
        if isinstance(atom, sp.Indexed | Cell):  # whose indices may be numbers too
            places = [place for place in atom.args[1:] if place.is_integer]
        else:
            places = list(free_indices(atom))
        choices = ([place for place in places if lies_within(place, *p.span)] for p in pattern)
        for choice in product(*choices):
            renaming = dict(zip(pattern, choice, strict=True))
            if sums.standard(self.atom.xreplace(renaming)) == atom:
                return self.value.xreplace(renaming)
        return None


def solved(left: sp.Expr, right: sp.Expr, fixed: Symbols, known: Known) -> Rule | None:
    """Solve left = right for one thing, on its left if that can be done."""
    if _is_symmetry(left, right):
        return Rule(left, MirroredEntry(*left.args), fixed)
    equation, back = hidden(left - right)
    forth = {atom: symbol for symbol, atom in back.items()}
    for atom, power in (*_solvable(left), *_solvable(right)):
        unknown, x = forth.get(atom, atom), sp.Dummy()
        linear = equation.xreplace({unknown**power: x})
        rate = linear.diff(x)
        if (
            rate.has(x)
            or linear.xreplace({x: sp.S.Zero}).has(unknown)
            or not linear.is_polynomial(x)
        ):
            continue
        value = (-linear.xreplace({x: sp.S.Zero}) / rate).xreplace(back)
        if not known.nonzero(rate.xreplace(back)) or (power != 1 and not known.positive(atom)):
            continue
        if not _recurs(atom, value) and set(free_indices(value)) <= set(free_indices(atom)):
            return Rule(atom, sums.apart(value) ** (1 / power), fixed)
    return None


def _is_symmetry(left: sp.Expr, right: sp.Expr) -> bool:
    if not isinstance(left, sp.Indexed | Cell) or len(left.args) != 3:
        return False
    array, row, column = left.args
    square = isinstance(row, Index) and isinstance(column, Index) and row.span == column.span
    return square and row != column and right == left.func(array, column, row)


def _recurs(atom: sp.Expr, value: sp.Expr) -> bool:
    """Whether the rule would apply to its own result for ever."""
    rule = Rule(atom, value, frozenset())
    return any(rule.applied(inner) is not None for inner in value.atoms(type(atom)))


def _solvable(side: sp.Expr) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """Sums and unknown functions first, then entries and symbols, and then their powers."""
    factors = {f.as_base_exp() for term in terms(side) for f in sp.Mul.make_args(term)}
    usable = [
        (base, power)
        for base, power in factors
        if power.is_Rational and not isinstance(base, Index)
    ]

    def rank(pair: tuple[sp.Expr, sp.Expr]) -> tuple:
        return (
            pair[1] != 1,
            isinstance(pair[0], sp.Indexed | sp.Symbol | Cell),
            sp.default_sort_key(pair[0]),
        )

    yield from sorted(
        (p for p in usable if isinstance(p[0], Opaque | sp.Indexed | sp.Symbol)), key=rank
    )
