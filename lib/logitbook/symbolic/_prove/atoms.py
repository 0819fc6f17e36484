"""What a line is made of inside a proof, besides SymPy's own arithmetic and functions.

Each atom holds all that it depends on in its `args`, so that no rule can take it for a constant.
"""

from collections.abc import Callable
from functools import cache, lru_cache
from itertools import count

import sympy as sp

from .._terms.arrays import Symmetric
from .._terms.indexing import Index

_serial = count()


def fresh(span: tuple) -> Index:
    return Index(f"_{next(_serial)}", *span)


class Opaque(sp.Expr):
    """Plain algebra takes this for a symbol."""

    is_commutative = True
    is_number = False


class Binder(Opaque):
    """`args` start with a body, in which the symbols `bound` are not free."""

    @property
    def body(self) -> sp.Expr:
        return self.args[0]

    @property
    def bound(self) -> tuple:
        return self.args[1:]

    @property
    def free_symbols(self) -> set[sp.Basic]:
        inside = {s for s in self.body.free_symbols if not s.has(*self.bound)}
        sizes = (index.upper for index in self.bound if isinstance(index, Index))
        return inside | sp.Tuple(*sizes, *self.args[1 + len(self.bound) :]).free_symbols

    def at(self, *values: sp.Expr) -> sp.Expr:
        return self.body.xreplace(dict(zip(self.bound, values, strict=True)))


class Total(Binder):
    """A finite sum: `args` are the summand, then the indices."""

    # An Index never has an empty range, so the sum has the sign of its terms.
    def _eval_is_positive(self) -> bool | None:
        return self.body.is_positive or None

    def _eval_is_nonnegative(self) -> bool | None:
        return self.body.is_nonnegative or None

    def _eval_is_real(self) -> bool | None:
        return self.body.is_real or None

    _eval_is_extended_positive = _eval_is_positive
    _eval_is_extended_nonnegative = _eval_is_nonnegative
    _eval_is_extended_real = _eval_is_finite = _eval_is_real


class Table(Binder):
    """An array: `args` are its entry, then the row's index and, for a matrix, the column's."""

    @property
    def size(self) -> sp.Expr:
        return self.bound[0].upper


class SymmetricTable(Table):
    pass


class Held(Binder):
    """What was not carried out: `args` are the body, its variable, and where that goes.

    SymPy would move a derivative or a limit inside without a word. It cannot see into this.
    """

    @property
    def bound(self) -> tuple:
        return self.args[1:2]

    @property
    def where(self) -> tuple:
        return self.args[2:]


class HeldIntegral(Held):
    def _eval_is_real(self) -> bool | None:
        return self.body.is_real or None

    _eval_is_extended_real = _eval_is_finite = _eval_is_real


class HeldSum(Held):
    pass


class HeldProduct(Held):
    _eval_is_real = _eval_is_extended_real = _eval_is_finite = HeldIntegral._eval_is_real


class HeldLimit(Held):
    pass


class HeldSlope(Held):
    pass


class Unsure(Opaque):
    """`args[1]` if `args[0]` is not zero. It stays opaque until that is proved."""


def _sorted(*places: sp.Expr) -> list[sp.Expr]:
    return sorted(places, key=sp.default_sort_key)


class Cell(Opaque):
    """An entry of a declared vector or matrix: `args` are the array, the row and the column."""

    is_real = True

    def __new__(cls, array: sp.Expr, *places: sp.Expr) -> "Cell":
        return sp.Expr.__new__(
            cls, array, *(_sorted(*places) if isinstance(array, Symmetric) else places)
        )


class MirroredEntry(Opaque):
    """An entry of any array that a premise makes symmetric."""

    def __new__(cls, array: sp.Expr, *places: sp.Expr) -> "MirroredEntry":
        return sp.Expr.__new__(cls, array, *_sorted(*places))

    def _eval_is_real(self) -> bool | None:
        return isinstance(self.args[0], sp.MatrixSymbol) or self.args[0].is_real or None

    def _eval_is_positive(self) -> bool | None:
        return self.args[0].is_positive or None


class OfTable(Opaque):
    def _eval_is_real(self) -> bool | None:
        return self.args[0].body.is_real or None

    _eval_is_extended_real = _eval_is_finite = _eval_is_real


class InverseEntry(OfTable):
    """`args` are a Table that is known to have an inverse, the row and the column."""

    def __new__(cls, table: Table, *places: sp.Expr) -> "InverseEntry":
        return sp.Expr.__new__(
            cls, table, *(_sorted(*places) if isinstance(table, SymmetricTable) else places)
        )


class Determinant(OfTable):
    pass


class Unknown(Opaque):
    """A smooth function of which nothing is known but its name: `orders` counts its derivatives.

    For a function of a vector, `args` are its Table and the indices of the derivatives.
    """

    source: object
    orders: tuple[int, ...]

    def __new__(cls, *arguments: sp.Expr) -> "Unknown":
        if arguments and isinstance(arguments[0], Table):
            arguments = (arguments[0], *_sorted(*arguments[1:]))
        return sp.Expr.__new__(cls, *arguments)

    def differentiated(self, place: int) -> type["Unknown"]:
        orders = tuple(n + (p == place) for p, n in enumerate(self.orders))
        return unknown(self.source, orders, "real" if self.is_real else "commutative")


@cache
def unknown(source: object, orders: tuple[int, ...], sign: str) -> type[Unknown]:
    attributes = {"source": source, "orders": orders, f"is_{sign}": True}
    return type(f"{source}{list(orders)}", (Unknown,), attributes)


ATOMS = (Opaque, sp.Indexed, sp.KroneckerDelta)


@lru_cache(maxsize=4096)
def height(expression: sp.Basic, kind: type) -> int:
    """How deeply things of this kind are nested."""
    return isinstance(expression, kind) + max((height(a, kind) for a in expression.args), default=0)


def outermost(expression: sp.Basic, kinds: type | tuple = ATOMS) -> set[sp.Expr]:
    """The things of these kinds that stand outside every atom."""
    if isinstance(expression, kinds):
        return {expression}
    inside = () if isinstance(expression, ATOMS) else expression.args
    return set().union(*(outermost(argument, kinds) for argument in inside))


def declared(expression: sp.Expr) -> dict[str, bool]:
    """The strongest that SymPy knows of an expression's sign, as its assumptions."""
    for sign in ("positive", "negative", "nonnegative", "nonpositive", "real"):
        if getattr(expression, f"is_{sign}"):
            return {sign: True}
    return {}


def hidden(
    expression: sp.Expr, assumptions: Callable[[sp.Expr], dict[str, bool]] = declared
) -> tuple[sp.Expr, dict[sp.Expr, sp.Expr]]:
    """The expression with a symbol for each atom, ready for SymPy's algebra, and the way back."""
    atoms = sorted(outermost(expression), key=sp.default_sort_key)
    forth = {atom: sp.Dummy(**assumptions(atom)) for atom in atoms}
    return expression.xreplace(forth), {symbol: atom for atom, symbol in forth.items()}
