"""Prove that a function is bounded, continuous or smooth, from the way in which it is built.

A function that has no rule here is none of these.
"""

from collections.abc import Callable

import sympy as sp

from .algebra import terms
from .atoms import Cell, Determinant, HeldIntegral, InverseEntry, Table, Total, Unknown, hidden
from .ranges import NEGATIVE, POSITIVE
from .signs import Known
from .switches import KINKS

BOUNDED, CONTINUOUS, SMOOTH = range(3)  # bounded near each point, that is
ENTIRE = (sp.exp, sp.sin, sp.cos, sp.sinh, sp.cosh, sp.erf, sp.erfc)
SMOOTH_IF_REAL = (sp.tanh, sp.atan, sp.asinh)
BOUNDED_IF_REAL = (sp.sin, sp.cos, sp.erf, sp.erfc, sp.tanh, sp.atan, sp.sign, sp.Heaviside)
STEPS = (sp.sign, sp.Heaviside, sp.floor, sp.ceiling)
# Each of these is smooth where a formula in its argument is positive.
DOMAINS: dict[type, Callable[[sp.Expr], sp.Expr]] = {
    sp.gamma: lambda a: a,
    sp.loggamma: lambda a: a,
    sp.factorial: lambda a: a + 1,
    sp.acosh: lambda a: a - 1,
    sp.atanh: lambda a: 1 - a**2,
    sp.asin: lambda a: 1 - a**2,
    sp.acos: lambda a: 1 - a**2,
    sp.tan: lambda a: sp.cos(a) ** 2,
}


def regular(
    function: sp.Expr, x: sp.Expr, known: Known, level: int, at: sp.Expr | None = None
) -> bool:
    """Whether it has this level at one point, or else at every x that `known` allows."""

    def there(value: sp.Expr) -> sp.Expr:
        return value if at is None else value.xreplace({x: at})

    def off_the_cut(value: sp.Expr) -> bool:
        return known.signs(there(value)) in (POSITIVE, NEGATIVE)

    def holds(node: sp.Expr, level: int) -> bool:
        if x not in node.free_symbols or node == x or isinstance(node, Cell):
            return True
        if node.is_Add or node.is_Mul or isinstance(node, (*ENTIRE, Unknown, Determinant)):
            return all(holds(argument, level) for argument in node.args)
        if isinstance(node, Total | Table):
            return holds(node.body, level)
        first, unbroken = node.args[0], max(level, CONTINUOUS)
        if node.is_Pow:
            if node.exp.is_integer and node.exp.is_nonnegative and not node.exp.has(x):
                return holds(first, level)
            if not (holds(first, unbroken) and holds(node.exp, level)):
                return False
            if node.exp.is_integer and not node.exp.has(x):
                return known.nonzero(there(first))
            root = level < SMOOTH and known.positive(there(node.exp))
            return off_the_cut(first) or (root and known.real(first))
        if isinstance(node, InverseEntry):
            return holds(first, unbroken) and known.nonzero(Determinant(there(first)))
        if isinstance(node, sp.log):
            return holds(first, unbroken) and off_the_cut(first)
        if node.func in DOMAINS:
            return holds(first, unbroken) and known.positive(DOMAINS[node.func](there(first)))
        if isinstance(node, (*SMOOTH_IF_REAL, *KINKS, *STEPS)):
            rough = (
                SMOOTH
                if isinstance(node, SMOOTH_IF_REAL)
                else CONTINUOUS
                if isinstance(node, KINKS)
                else BOUNDED
            )
            if level > rough and not (
                isinstance(node, sp.Abs | sp.sign | sp.Heaviside) and off_the_cut(first)
            ):
                return False
            return all(holds(a, level) and known.real(a) for a in node.args)
        if isinstance(node, sp.Piecewise):
            return level == BOUNDED and all(holds(value, level) for value, _ in node.args)
        if isinstance(node, HeldIntegral) and level < SMOOTH:  # by dominated convergence
            (t,), ends = node.bound, node.where
            return (
                all(holds(end, level) for end in ends)
                and regular(node.body, t, known, BOUNDED)
                and holds(node.body, level)
                and (
                    all(end.is_finite for end in ends)
                    or has_gaussian_tails(there(node.body), t, known)
                )
            )
        return False

    return holds(function, level)


def split_exponential(term: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """The product as (factor, exponent), where the exponent gathers all its exponentials."""
    waves, others = sp.sift(sp.Mul.make_args(term), lambda f: isinstance(f, sp.exp), binary=True)
    return sp.Mul(*others), sp.Add(*(wave.args[0] for wave in waves))


def quadratic(exponent: sp.Expr, x: sp.Symbol) -> tuple[sp.Expr, ...] | None:
    """(a, b, c), if the exponent is a + bx - cx²/2."""
    plain, back = hidden(exponent)
    if any(x in atom.free_symbols for atom in back.values()) or not plain.is_polynomial(x):
        return None
    slope = plain.diff(x)
    if (curvature := sp.factor(slope.diff(x))).has(x):
        return None
    return tuple(
        part.xreplace({x: sp.S.Zero}).xreplace(back) for part in (plain, slope, -curvature)
    )


def has_gaussian_tails(function: sp.Expr, x: sp.Expr, known: Known) -> bool:
    """Whether each term is a Gaussian in the number x times at most a polynomial."""

    def one(term: sp.Expr) -> bool:
        factor, exponent = split_exponential(term)
        parts = quadratic(exponent, x)
        return parts is not None and known.positive(parts[2]) and is_tame(factor, x, known)

    return isinstance(x, sp.Symbol) and (one(function) or all(map(one, terms(function))))


def is_tame(node: sp.Expr, x: sp.Expr, known: Known) -> bool:
    """Whether it is no larger than some polynomial in x, a number or a vector."""
    if x not in node.free_symbols or node == x or isinstance(node, Cell):
        return True
    if node.is_Add or node.is_Mul or isinstance(node, KINKS):
        return all(is_tame(argument, x, known) for argument in node.args)
    if isinstance(node, Total):
        return is_tame(node.body, x, known)
    if isinstance(node, sp.Piecewise):
        return all(is_tame(value, x, known) for value, _ in node.args)
    first = node.args[0]
    if isinstance(node, BOUNDED_IF_REAL):
        return known.real(first)
    if node.is_Pow and x not in node.exp.free_symbols and known.real(node.exp):
        return (
            is_tame(first, x, known)
            if node.exp.is_positive
            else node.exp.is_negative and _has_floor(first, x, known)
        )
    if isinstance(node, sp.log) and _has_floor(first, x, known):
        parts = (part for term in sp.Add.make_args(first) for part in split_exponential(term))
        return all(is_tame(part, x, known) for part in parts)
    return False


def _has_floor(value: sp.Expr, x: sp.Expr, known: Known) -> bool:
    moving, still = sp.sift(
        sp.Add.make_args(value), lambda term: x in term.free_symbols, binary=True
    )
    return known.positive(sp.Add(*still)) and known.nonnegative(sp.Add(*moving))
