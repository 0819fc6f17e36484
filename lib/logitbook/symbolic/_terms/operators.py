"""Sums, products and arrays over indices, and as-typed arithmetic for SymPy's MatrixSymbol."""

from functools import wraps
from typing import Any

import sympy as sp
from sympy.core.parameters import global_parameters

from ..errors import DerivationError
from .arrays import Array, adopted, as_array, described, is_scalar, shape, stacked
from .indexing import Index, limits


def total(summand: sp.Expr, *over: Index) -> sp.Expr:
    """The sum of `summand`, a number, vector or matrix, over the whole range of each index.

    Examples
    --------
    >>> import sympy as sp
    >>> from logitbook.symbolic import indices
    >>> (k,) = indices("k", 3)
    >>> total(sp.IndexedBase("a")[k], k)
    Sum(a[k], (k, 1, 3))
    """
    return as_array(sp.Sum(adopted(summand), *limits(over)))


def product(factor: sp.Expr, *over: Index) -> sp.Product:
    """The product of `factor` over the whole range of each index.

    Examples
    --------
    >>> from logitbook.symbolic import indices
    >>> (k,) = indices("k", 4)
    >>> product(k, k).doit()
    24
    """
    return sp.Product(adopted(factor), *limits(over))


def array(entry: sp.Expr, *over: Index) -> sp.Expr:
    """The column vector (one index) or the matrix (two) that has the given entries.

    Examples
    --------
    >>> import sympy as sp
    >>> from logitbook.symbolic import indices
    >>> k, j = indices("k j", sp.Symbol("K", integer=True, positive=True))
    >>> array(sp.exp(k - j), k, j).shape
    (K, K)
    """
    entry = adopted(entry)
    if len(set(limits(over))) != len(over) or len(over) > 2 or any(i.lower != 1 for i in over):
        raise DerivationError(f"An array needs one or two different indices from 1, not {over}.")
    if not is_scalar(entry):
        raise DerivationError(f"An entry must be a number, not {described(shape(entry))}.")
    return stacked(entry, *over)


def _borrow(name: str) -> None:
    own, ours = getattr(sp.MatrixExpr, name), getattr(Array, name)

    @wraps(own)
    def operator(*operands: Any) -> Any:
        return (own if global_parameters.evaluate else ours)(*operands)

    setattr(sp.MatrixExpr, name, operator)


# With evaluation off, SymPy turns A - 2*B*A into A + 2*B*A before any checker could see it.
# So in that mode, and only there, its matrices borrow our operators.
for _name in ("add", "sub", "mul", "matmul", "truediv"):
    _borrow(f"__{_name}__")
    _borrow(f"__r{_name}__")
for _name in ("__neg__", "__pow__", "__getitem__", "transpose", "inverse"):
    _borrow(_name)
