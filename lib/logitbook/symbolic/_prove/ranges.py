"""The signs of a formula in plain symbols, found by putting in the range of each part."""

from collections.abc import Iterator
from functools import reduce

import sympy as sp

from .algebra import in_few_functions, without_exponentials
from .atoms import declared

Signs = frozenset[int]  # those that a real number may have; None stands for "not known to be real"
POSITIVE, NONNEGATIVE, REAL = Signs({1}), Signs({0, 1}), Signs({-1, 0, 1})
NEGATIVE, NONZERO = Signs({-1}), Signs({-1, 1})
ASSUMPTIONS = {
    POSITIVE: "positive",
    NEGATIVE: "negative",
    NONNEGATIVE: "nonnegative",
    Signs({-1, 0}): "nonpositive",
    NONZERO: "nonzero",
}
MOST_TERMS = 16  # of a sum whose sign is searched for: each square doubles them
MOST_SYMBOLS = 12  # of a formula that is factored
Bound =  tuple[sp.Expr, bool]  # an expression that is at least zero, and whether strictly so


def of_assumptions(expression: sp.Expr) -> Signs | None:
    if not expression.is_real:
        return None
    possible = {-1: expression.is_negative, 0: expression.is_zero, 1: expression.is_positive}
    return Signs(sign for sign, may in possible.items() if may is not False)


def both(first: Signs | None, second: Signs | None) -> Signs | None:
    # No sign at all would mean that the facts contradict each other. Nothing is built on that.
    return first & second or first if first and second else first or second


def times(first: Signs | None, second: Signs | None) -> Signs | None:
    return Signs(a * b for a in first for b in second) if first and second else None


def of_power(base: Signs | None, exponent: sp.Expr, real: bool) -> Signs | None:
    if not base or not real:
        return None
    if base == POSITIVE:
        return base
    if exponent.is_negative:  # where the power is defined at all
        base = base - {0} or base
    if exponent.is_Integer:
        return base if exponent.is_odd else Signs(map(abs, base))
    return base | POSITIVE if base <= NONNEGATIVE else None


def cases(expression: sp.Expr, bounds: list[Bound]) -> Iterator[sp.Expr]:
    if not bounds:
        yield expression
        return
    (gap, strict), *others = bounds
    for symbol, value in _parametrised(gap, strict):
        rest = [(g.xreplace({symbol: value}), s) for g, s in others]
        yield from cases(expression.xreplace({symbol: value}), rest)


def _parametrised(gap: sp.Expr, strict: bool) -> list[tuple[sp.Expr, sp.Expr]]:
    """Values for one symbol that between them cover every way for `gap` to be at least zero."""
    top, bottom = sp.together(gap).as_numer_denom()
    gap = top if bottom.is_positive else gap
    slopes = [
        (x, gap.diff(x)) for x in sorted(gap.free_symbols, key=sp.default_sort_key) if x.is_real
    ]
    linear = [
        (x, k)
        for x, k in slopes
        if not k.has(x) and (k.is_positive or k.is_negative) and gap.is_polynomial(x)
    ]
    if not linear or gap.is_positive:
        return [(sp.Dummy(), sp.S.Zero)]
    x, k = min(linear, key=lambda pair: (bool(pair[0].is_nonnegative), not pair[1].is_positive))
    edge = -gap.xreplace({x: sp.S.Zero}) / k
    if not edge.is_real:
        return [(sp.Dummy(), sp.S.Zero)]
    if k.is_negative and x.is_nonnegative:
        p = sp.Dummy(**declared(x))
        return [(x, edge * p / (1 + p)), *([] if strict else [(x, edge)])]
    slack = sp.Dummy(positive=True) if strict else sp.Dummy(nonnegative=True)
    return [(x, edge + slack if k.is_positive else edge - slack)]


def of_formula(expression: sp.Expr) -> Signs | None:
    if expression.has(sp.nan, sp.zoo) or len(expression.free_symbols) > MOST_SYMBOLS:
        return None
    expression, back = without_exponentials(in_few_functions(expression))
    ranges = {e: _range_of(value) for e, value in back.items()}
    functions = expression.atoms(sp.erf, sp.atan, sp.sin, sp.cos, sp.log)
    ranges |= {function: _range_of(function) for function in functions}
    return _of_rational(expression.xreplace({k: v for k, v in ranges.items() if v is not None}))


def _range_of(function: sp.Expr) -> sp.Expr | None:
    """A rational function of a new symbol that takes every value that this function takes."""
    argument = function.args[0] if function.args else sp.S.One
    if isinstance(function, sp.log):
        signs = of_formula(argument - 1) or REAL if of_formula(argument) == POSITIVE else None
        return sp.Dummy(**{ASSUMPTIONS.get(signs, "real"): True}) if signs else None
    if not (signs := of_assumptions(argument)):
        return None
    p, u = (
        sp.Dummy(**{"nonnegative" if 0 in signs and signs != REAL else "positive": True}),
        sp.Dummy(real=True),
    )
    if isinstance(function, sp.sin | sp.cos):
        return 2 * u / (1 + u**2)
    if isinstance(function, sp.erf | sp.atan):
        inside = (
            p / (1 + p)
            if -1 not in signs
            else -p / (1 + p)
            if 1 not in signs
            else (1 - p) / (1 + p)
        )
        return inside * (sp.pi / 2 if isinstance(function, sp.atan) else 1)
    return 1 + p if -1 not in signs else 1 / (1 + p) if 1 not in signs else None


def _of_rational(expression: sp.Expr) -> Signs | None:
    signs = of_assumptions(expression)
    if (signs and len(signs) == 1) or expression.is_Atom:
        return signs
    factors = (f.as_base_exp() for f in sp.Mul.make_args(sp.factor(sp.together(expression))))
    each = (of_power(_of_factor(base), power, bool(power.is_real)) for base, power in factors)
    return both(signs, reduce(times, each))


def _of_factor(factor: sp.Expr) -> Signs | None:
    signs = of_assumptions(factor)
    if not factor.is_Add or len(factor.args) > MOST_TERMS or (signs and not signs >= NONZERO):
        return signs
    roots = [p for p in factor.atoms(sp.Pow) if p.exp == sp.S.Half and p.free_symbols]
    if len(roots) == 1 and (_of_rational(roots[0].base) or REAL) <= NONNEGATIVE:
        # a√r + b has the sign of whichever term is larger, if their signs differ.
        b, rest = _around(factor, roots[0])
        a, other = _of_rational(rest), _of_rational(b)
        excess = _of_rational(sp.expand(rest**2 * roots[0].base - b**2)) or REAL
        if a in (POSITIVE, NEGATIVE) and other and excess <= NONNEGATIVE:
            return times(a, excess)
        if a and other in (POSITIVE, NEGATIVE) and 1 not in excess:
            return times(other, times(NEGATIVE, excess))
    for x in sorted(factor.free_symbols, key=sp.default_sort_key) if signs else ():
        if x.is_real and factor.is_polynomial(x) and sp.degree(factor, x) == 2:
            a, b, c = sp.Poly(factor, x).all_coeffs()
            if (lead := _of_rational(a)) in (POSITIVE, NEGATIVE):  # complete the square
                floor = _of_rational(sp.expand(4 * a * c - b**2)) or REAL
                return times(lead, floor | POSITIVE) if floor <= NONNEGATIVE else signs
    return signs


def _around(expression: sp.Expr, root: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """b and a, where the expression is a·root + b. They are NaN if it is not of that form."""
    x = sp.Dummy()
    line = expression.xreplace({root: x})
    slope = line.diff(x)
    return (
        (sp.nan, sp.nan)
        if slope.has(x) or not line.is_polynomial(x)
        else (line.xreplace({x: sp.S.Zero}), slope)
    )
