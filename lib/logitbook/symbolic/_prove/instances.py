"""The conditions on taking a special case of a proved identity."""

import sympy as sp

from .._terms.arrays import Identity, PositiveDefinite, Symmetric, described, shape, transposed
from .._terms.indexing import Index, free_indices, lies_within
from .._terms.names import parts
from .._terms.unfolding import unfold
from ..errors import DerivationError
from .atoms import Determinant
from .definiteness import of_table
from .entries import entry, running, table
from .prover import Prover
from .ranges import NONNEGATIVE

SIGNS = {
    "positive": {1},
    "negative": {-1},
    "nonnegative": {0, 1},
    "nonpositive": {-1, 0},
    "nonzero": {-1, 1},
    "real": {-1, 0, 1},
}
KINDS = (
    "even",
    "odd",
    "prime",
    "composite",
    "integer",
    "rational",
    "irrational",
    "imaginary",
    "zero",
)


def require_conditions(
    symbol: sp.Expr, value: sp.Expr, lines: list[sp.Basic], prover: Prover
) -> None:
    """Raise unless `value` is known to be all that `symbol` was declared to be."""
    if not isinstance(symbol, sp.Symbol | sp.MatrixSymbol) or isinstance(symbol, Identity):
        raise DerivationError(
            f"Only a symbol, a vector or a matrix can be given a value, not {symbol}."
        )
    if shape(symbol) != shape(value):
        raise DerivationError(
            f"The shapes do not fit: {symbol} is {described(shape(symbol))}, and its value is "
            f"{described(shape(value))}."
        )
    nodes = [node for line in lines for node in parts(line)]
    sizes = [index.upper for line in lines for index in free_indices(line)]
    sizes += [size for node in nodes if isinstance(node, sp.MatrixExpr) for size in shape(node)]
    if symbol in sp.Tuple(*sizes).free_symbols:
        raise DerivationError(
            f"{symbol} is the size of a matrix, or the range of a free index, which would not "
            "change with it. Derive the result again for that size."
        )
    if (lacking := _lacking(symbol, unfold(value), prover)) is not None:
        raise DerivationError(
            f"The result needs {symbol} to be {lacking}, and {value} is not known to be."
        )


def _lacking(symbol: sp.Expr, value: sp.Expr, prover: Prover) -> str | None:
    normal = prover.normaliser()
    plain = normal(entry(value, *map(running, shape(value))))
    signs = normal.known.signs(plain)
    if plain.has(sp.oo, -sp.oo, sp.zoo, sp.nan):
        return "finite"
    if isinstance(symbol, Index):
        return (
            None if lies_within(value, *symbol.span) else f"within {symbol.lower} to {symbol.upper}"
        )
    if isinstance(symbol, sp.MatrixSymbol):
        if not signs:
            return "real"
        if isinstance(symbol, Symmetric) and not prover.equal(value, transposed(value)):
            return "symmetric"
        if isinstance(symbol, PositiveDefinite):
            matrix = normal(table(value))
            semidefinite = of_table(matrix, normal.known.signs) <= NONNEGATIVE
            return (
                None
                if semidefinite and normal.known.nonzero(normal(Determinant(matrix)))
                else "positive definite"
            )
        return None
    for quality, allowed in SIGNS.items():
        if getattr(symbol, f"is_{quality}") and not (signs and signs <= allowed):
            return quality
    if symbol.is_zero is False and not normal.known.nonzero(plain):
        return "nonzero"
    for kind in KINDS:
        if getattr(symbol, f"is_{kind}") and not getattr(plain, f"is_{kind}"):
            return kind
    return (
        "not an integer" if symbol.is_integer is False and plain.is_integer is not False else None
    )
