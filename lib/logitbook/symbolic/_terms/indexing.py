"""Indices that know their range, and sums and products over them."""

from functools import cache
from itertools import product as corners
from typing import ClassVar

import sympy as sp

from ..errors import DerivationError
from .patience import evaluating


class Index(sp.Symbol):
    """An integer symbol that runs from `lower` to `upper`.

    The range is what lets a Kronecker delta pick one term out of a sum: that is only right
    when the delta's other index is known to lie among the terms.
    """

    lower: ClassVar[sp.Integer]
    upper: ClassVar[sp.Expr]

    def __new__(cls, name: str, lower: sp.Integer, upper: sp.Expr) -> "Index":
        sign = {"positive": True} if lower > 0 else {"nonnegative": True} if lower == 0 else {}
        return sp.Symbol.__new__(_running(lower, upper), name, integer=True, **sign)

    def __reduce_ex__(self, protocol: object) -> tuple:
        return Index, (self.name, self.lower, self.upper)

    def _hashable_content(self) -> tuple:
        return (*super()._hashable_content(), self.lower, self.upper)

    @property
    def span(self) -> tuple[sp.Integer, sp.Expr]:
        return self.lower, self.upper


@cache
def _running(lower: sp.Integer, upper: sp.Expr) -> type[Index]:
    """A class for each range, as SymPy hands out one object for symbols of one class and name."""
    return type("Index", (Index,), {"lower": lower, "upper": upper})


def lies_within(value: sp.Expr, lower: sp.Expr, upper: sp.Expr) -> bool:
    """Whether `value`, such as 1, k or k + 1, is a whole number that stays in lower..upper."""
    over = free_indices(value)
    if not all(value.diff(index).is_number for index in over):
        return False
    ends = [
        value.xreplace(dict(zip(over, at, strict=True))) for at in corners(*(i.span for i in over))
    ]
    return all(
        e.is_integer and (e - lower).is_nonnegative and (upper - e).is_nonnegative for e in ends
    )


def is_plain_range(lower: sp.Expr, upper: sp.Expr) -> bool:
    """Whether lower..upper is finite, not empty, and the same whatever other indices are."""
    gap = upper - lower
    return bool(lower.is_Integer and gap.is_integer and gap.is_nonnegative and not gap.has(Index))


def free_indices(expression: sp.Basic) -> list[Index]:
    return sorted((s for s in expression.free_symbols if isinstance(s, Index)), key=str)


@evaluating()
def indices(names: str, size: sp.Expr | int, *, first: int = 1) -> tuple[Index, ...]:
    """Make indices that run from `first` to `size`.

    Parameters
    ----------
    names : str
        Their letters, separated by spaces. The result is a tuple even for one letter.
    size : int or Symbol
        The last value. A symbol must be declared a positive integer.
    first : int
        The first value; 0 leaves room for a bias.

    Examples
    --------
    >>> import sympy as sp
    >>> K = sp.Symbol("K", integer=True, positive=True)
    >>> indices("k j", K)
    (k, j)
    """
    lower, upper = sp.Integer(first), sp.sympify(size, strict=True).doit()
    if not is_plain_range(lower, upper):
        raise DerivationError(
            f"An index cannot run from {first} to {size}. Give a whole number, or a symbol "
            "declared with integer=True, positive=True."
        )
    return tuple(Index(name, lower, upper) for name in names.replace(",", " ").split())


def limits(over: tuple[Index, ...]) -> list[tuple]:
    if not over or not all(isinstance(index, Index) for index in over):
        raise DerivationError(f"Expected one or more indices made by indices(), not {over}.")
    return [(index, *index.span) for index in over]
