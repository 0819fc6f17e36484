"""Indices that know their range, and sums and products over them."""

import sympy as sp

from .errors import DerivationError
from .evaluation import evaluating


class Index(sp.Symbol):
    """An integer symbol that runs from `lower` to `upper`.

    The range is what lets a Kronecker delta pick one term out of a sum: that is only right
    when the delta's other index is known to lie among the terms.
    """

    __slots__ = ("lower", "upper")
    lower: sp.Integer
    upper: sp.Expr

    def __new__(cls, name: str, lower: sp.Integer, upper: sp.Expr) -> "Index":
        sign = {"positive": True} if lower > 0 else {"nonnegative": True} if lower == 0 else {}
        index = sp.Symbol.__xnew__(cls, name, integer=True, **sign)
        index.lower, index.upper = lower, upper
        return index

    def __getnewargs_ex__(self) -> tuple[tuple, dict]:
        return (self.name, self.lower, self.upper), {}

    def _hashable_content(self) -> tuple:
        return (*super()._hashable_content(), self.lower, self.upper)

    @property
    def span(self) -> tuple[sp.Integer, sp.Expr]:
        return self.lower, self.upper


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
    lower, upper = sp.Integer(first), sp.sympify(size, strict=True)
    if not is_plain_range(lower, upper):
        raise DerivationError(
            f"An index cannot run from {first} to {size}. Give a whole number, or a symbol "
            "declared with integer=True, positive=True."
        )
    return tuple(Index(name, lower, upper) for name in names.replace(",", " ").split())


def _limits(over: tuple[Index, ...]) -> list[tuple]:
    if not over or not all(isinstance(index, Index) for index in over):
        raise DerivationError(f"Expected one or more indices made by indices(), not {over}.")
    return [(index, *index.span) for index in over]


def total(summand: sp.Expr, *over: Index) -> sp.Sum:
    """The sum of `summand` over the whole range of each index.

    Examples
    --------
    >>> import sympy as sp
    >>> (k,) = indices("k", 3)
    >>> total(sp.IndexedBase("a")[k], k)
    Sum(a[k], (k, 1, 3))
    """
    return sp.Sum(summand, *_limits(over))


def product(factor: sp.Expr, *over: Index) -> sp.Product:
    """The product of `factor` over the whole range of each index.

    Examples
    --------
    >>> (k,) = indices("k", 4)
    >>> product(k, k).doit()
    24
    """
    return sp.Product(factor, *_limits(over))
