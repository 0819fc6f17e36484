"""Split logarithms, powers and products over factors whose sign is known."""

from collections.abc import Iterator

import sympy as sp

from .algebra import factored
from .atoms import hidden
from .ranges import NEGATIVE
from .signs import Known


def factors(product: sp.Expr) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """Bases and powers, with each sum put over one denominator and factored."""
    for factor in sp.Mul.make_args(product):
        base, power = (factor, sp.S.One) if isinstance(factor, sp.exp) else factor.as_base_exp()
        if not (base.is_Add and power.is_Integer):
            yield base, power
            continue
        plain, back = hidden(base)
        for part in sp.Mul.make_args(factored(plain)):
            inner, times = (part, sp.S.One) if isinstance(part, sp.exp) else part.as_base_exp()
            whole = times.is_Integer or power == 1
            yield (
                (inner.xreplace(back), times.xreplace(back) * power)
                if whole
                else (part.xreplace(back), power)
            )


def positive_part(product: sp.Expr, known: Known) -> tuple[list[tuple[sp.Expr, sp.Expr]], sp.Expr]:
    """The product as real powers of positive numbers, and the rest."""
    positive, rest = [], sp.S.One
    for base, power in factors(product):
        if known.positive(base) and known.real(power):
            positive.append((base, power))
        elif power.is_Integer and known.signs(base) == NEGATIVE:
            positive.append((-base, power))
            rest *= (-1) ** power
        else:
            rest *= base**power
    return positive, rest


def logarithm(argument: sp.Expr, known: Known) -> sp.Expr:
    positive, rest = positive_part(argument, known)
    return sp.log(rest) + sp.Add(*(power * _of_positive(base, known) for base, power in positive))


def _of_positive(base: sp.Expr, known: Known) -> sp.Expr:
    if isinstance(base, sp.exp) and known.real(base.args[0]):
        return base.args[0]
    return (
        logarithm(base, known)
        if base.is_Mul or base.is_Pow
        else sp.expand_log(sp.log(base), deep=False, factor=True)
    )


def raised(base: sp.Expr, exponent: sp.Expr, known: Known) -> sp.Expr:
    positive, rest = positive_part(base, known)
    return rest**exponent * sp.Mul(*(factor ** (power * exponent) for factor, power in positive))
