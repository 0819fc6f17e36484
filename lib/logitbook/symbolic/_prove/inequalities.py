"""Prove that a normalised expression is never negative."""

from collections.abc import Iterator

import sympy as sp

from . import sums
from .algebra import terms
from .atoms import Total, hidden, outermost
from .derivatives import slope
from .limits import NoLimit, one_sided_limit
from .signs import Known
from .smoothness import SMOOTH, regular
from .zero import cases, integrands, is_zero

MOST_DERIVATIVES = 3


def is_nonnegative(gap: sp.Expr, known: Known) -> bool:
    if _pointwise(gap, known):
        return True
    # A fact that was given may account for part of the gap.
    for bound, _ in known.bounds_for(gap):
        if any(_pointwise(gap - scale * bound, known) for scale in _scales(gap, bound, known)):
            return True
    for as_one in (False, True) if outermost(gap, Total) else ():
        gathered = sums.summands(gap, as_one=as_one)
        if gathered != [gap] and all(_under_a_sum(summand, known) for summand in gathered):
            return True
    gathered_integrals = integrands(gap, known)
    return bool(gathered_integrals) and all(
        known.nonnegative(length) and is_nonnegative(body, inside)
        for body, inside, length in gathered_integrals
    )


def _under_a_sum(summand: sp.Expr, known: Known) -> bool:
    rests = (
        summand - scale * bound
        for bound, _ in known.bounds_for(summand)
        for scale in _scales(summand, bound, known)
    )
    return _pointwise(summand, known) or any(_pointwise(rest, known) for rest in rests)


def _scales(gap: sp.Expr, bound: sp.Expr, known: Known) -> list[sp.Expr]:
    """Multiples of the bound that would cancel a term of the gap."""
    ratios = dict.fromkeys(
        mine / theirs for mine in terms(gap) for theirs in terms(bound) if not theirs.is_number
    )
    plain = (
        ratio
        for ratio in ratios
        if ratio.as_numer_denom()[1].is_number or known.positive(ratio.as_numer_denom()[1])
    )
    return [ratio for ratio in plain if known.nonnegative(ratio)][:4]


def _pointwise(gap: sp.Expr, known: Known) -> bool:
    if known.nonnegative(gap) or is_zero(gap, known, thorough=False):
        return True
    if split := cases(gap, known):
        return all(_pointwise(*case) for case in split)
    plain, back = hidden(gap, known.assumptions)
    if not plain.has(sp.Function) and all(p.exp.is_Integer for p in plain.atoms(sp.Pow)):
        return False
    forth = {atom: symbol for symbol, atom in back.items()}
    # The bounds on the atoms go along with them.
    inside = Known(
        tuple((bound.xreplace(forth), strict) for bound, strict in known.bounds_for(gap))
    )
    inside = Known(inside.bounds, local=frozenset(bound for bound, _ in inside.bounds))
    return any(
        map(inside.nonnegative, _by_tangents(sp.powsimp(plain, combine="exp"), inside))
    ) or _by_calculus(plain, inside, MOST_DERIVATIVES)


def _by_tangents(gap: sp.Expr, known: Known) -> Iterator[sp.Expr]:
    """Something of the same sign, or smaller by 1 - 1/g ≤ ln g ≤ g - 1 or by eᵍ ≥ 1 + g."""
    for node in sorted(gap.atoms(sp.log, sp.exp), key=sp.default_sort_key):
        x, (g,) = sp.Dummy(real=True), node.args
        linear = gap.xreplace({node: x})
        rate = linear.diff(x)
        if rate.has(x) or not linear.is_polynomial(x) or not known.real(node):
            continue
        rest = linear.xreplace({x: sp.S.Zero})
        if isinstance(node, sp.log) and known.positive(g) and abs(rate) == 1 and known.real(rest):
            yield rate * (g - sp.exp(-rate * rest))  # of the same sign, as ln is increasing
        if isinstance(node, sp.log) and known.positive(g) and known.nonnegative(-rate):
            yield linear.xreplace({x: g - 1})
        elif known.nonnegative(rate) and (
            known.positive(g) if isinstance(node, sp.log) else known.real(g)
        ):
            yield linear.xreplace({x: 1 - 1 / g if isinstance(node, sp.log) else 1 + g})


def _by_calculus(gap: sp.Expr, known: Known, depth: int) -> bool:
    """A smooth function is least where its slope turns from negative to positive."""
    symbols = sorted(
        (s for s in gap.free_symbols if s.is_real and not s.is_integer), key=sp.default_sort_key
    )
    for x in symbols if depth else ():
        # The way from the least point to x must stay in the domain, so that must be an interval.
        others = known.without([x])
        mine = [bound for bound, _ in known.bounds if bound.has(x)]
        interval = all(b.is_polynomial(x) and not b.diff(x).has(x) for b in mine) and (
            x.is_positive or x.is_negative or not x.is_nonzero
        )
        if not interval or not known.real(gap) or not regular(gap, x, known, SMOOTH):
            continue
        rate = slope(gap, x)
        for point in (sp.S.Zero, sp.S.One, *(s for s in symbols if s != x)):
            walls = [*mine, *([x] if x.is_nonnegative else [-x] if x.is_nonpositive else [])]
            heights = [wall.xreplace({x: point}) for wall in walls]
            if not all(map(others.nonnegative, heights)):
                continue
            if _is_least_at(gap, rate, x, point, known, all(map(others.positive, heights)), depth):
                return True
    return False


def _is_least_at(
    gap: sp.Expr, rate: sp.Expr, x: sp.Symbol, point: sp.Expr, known: Known, inner: bool, depth: int
) -> bool:
    side = 1 if known.nonnegative(x - point) else -1 if known.nonnegative(point - x) else 0
    others = known.without([x])
    if not (inner or side):
        return False
    try:
        least = gap.xreplace({x: point}) if inner else one_sided_limit(gap, x, point, side, others)
    except NoLimit:
        return False
    if not (is_zero(least, others, thorough=False) or others.nonnegative(least)):
        return False
    if known.nonnegative(rate * (x - point)):
        return True
    if side:
        return _by_calculus(side * rate, known, depth - 1)
    bend = slope(rate, x)  # a convex function lies above its tangent
    level = is_zero(rate.xreplace({x: point}), others, thorough=False)
    return level and (known.nonnegative(bend) or _by_calculus(bend, known, depth - 1))
