"""Prove that two lines are equal, or ordered, or differ by no more than a stated order."""

import ctypes
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product

import sympy as sp

from . import calculus, sums
from .algebra import terms, vanishes
from .errors import DerivationError
from .indexing import Index, free_indices
from .names import varied_in
from .normal import Normaliser
from .sums import Total
from .unfolding import unfold
from .vectors import Det, Dot

PATIENCE_SECONDS = 120


@dataclass(frozen=True)
class Fact:
    """left = right. If it rests on premises, it holds only where they fix their symbols."""

    left: sp.Expr
    right: sp.Expr
    fixed: frozenset[sp.Basic] = frozenset()


class _OutOfTime(BaseException):  # not an Exception, which SymPy would catch and carry on
    pass


@contextmanager
def patience() -> Iterator[None]:
    """Stop a search that would never end. Signals would not work on Windows."""
    target = ctypes.c_ulong(threading.get_ident()), ctypes.py_object(_OutOfTime)
    timer = threading.Timer(PATIENCE_SECONDS, ctypes.pythonapi.PyThreadState_SetAsyncExc, target)
    timer.daemon = True
    timer.start()
    try:
        yield
    except _OutOfTime:
        raise DerivationError(
            f"SymPy could not decide within {PATIENCE_SECONDS} seconds. Take a smaller step."
        ) from None
    except (NotImplementedError, RecursionError, sp.PolynomialError) as error:
        raise DerivationError(
            f"SymPy could not decide this step ({type(error).__name__}). Take a smaller one."
        ) from None
    finally:
        timer.cancel()


def _normalisers(facts: Sequence[Fact]) -> Iterator[Normaliser]:
    """Most steps leave an integral as it is, so first try without doing any."""
    for integrate in (False, True):
        normaliser = Normaliser(integrate)
        for fact in facts:
            normaliser.learn(unfold(fact.left), unfold(fact.right), fact.fixed)
        yield normaliser
        if not normaliser.held:
            return


def _cases(*lines: sp.Expr) -> Iterator[list[sp.Expr]]:
    """Sums of explicit length are written out, so free indices into them must be explicit too."""
    explicit = [index for index in free_indices(sp.Tuple(*lines)) if index.upper.is_Integer]
    for values in product(*(range(index.lower, index.upper + 1) for index in explicit)):
        bindings = dict(zip(explicit, map(sp.Integer, values), strict=True))
        yield [unfold(line, bindings) for line in lines]


def proves_equal(before: sp.Expr, after: sp.Expr, facts: Sequence[Fact] = ()) -> bool:
    varied = varied_in(before)
    usable = {f.left: f.right for f in facts if not f.fixed & varied and before.has(f.left)}
    if usable:
        with sp.evaluate(False):
            rewritten = before.xreplace(usable)
        if all(_equal(left, right, facts) for left, right in _cases(rewritten, after)):
            return True
    return all(_equal(left, right, facts) for left, right in _cases(before, after))


def _equal(before: sp.Expr, after: sp.Expr, facts: Sequence[Fact]) -> bool:
    # Peeling can leave a delta's other index outside its sum, so try the lines both ways.
    forms = dict.fromkeys([(before, after), sums.over_common_ranges(before, after)])
    return any(_reduces_to_zero(left, right, facts) for left, right in forms)


def _reduces_to_zero(before: sp.Expr, after: sp.Expr, facts: Sequence[Fact]) -> bool:
    attempts = []
    for normal in _normalisers(facts):
        left, right = normal(before), normal(after)
        if left == right and not left.has(sp.nan, sp.zoo):
            return True
        attempts.append((left - right, normal))
        if _is_zero(*attempts[-1], thorough=False):
            return True
    return any(_is_zero(*attempt, thorough=True) for attempt in reversed(attempts))


def _is_zero(difference: sp.Expr, normal: Normaliser, *, thorough: bool) -> bool:
    def plainly_zero(expression: sp.Expr) -> bool:
        return vanishes(sums.without_sums(sums.with_deltas_used(expression)), thorough=thorough)

    if difference.has(Total) and all(map(plainly_zero, sums.summands(difference))):
        return True
    if normal.held and all(map(plainly_zero, _integrands(difference, normal))):
        return True
    return plainly_zero(difference)


def _integrands(difference: sp.Expr, normal: Normaliser) -> list[sp.Expr]:
    """Gather integrals over one range under one sign: c∫f + d∫g = ∫(cf + dg)."""
    integrals = {held.stand_in: held for held in normal.held if held.where[0] is sp.Integral}
    gathered: dict[tuple, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    for term in terms(difference):
        found = [factor for factor in sp.Mul.make_args(term) if factor in integrals]
        if found:
            held = integrals[found[0]]
            x = calculus.running_over(*held.where[1:])
            gathered[held.where] += term / found[0] * held.body_in(x)
        else:
            gathered[()] += term
    return list(gathered.values())


def proves_at_least(larger: sp.Expr, smaller: sp.Expr, facts: Sequence[Fact] = ()) -> bool:
    # Multiplying out would hide a square, so first judge the difference in the form it was typed.
    if _signed(unfold(larger) - unfold(smaller)).is_nonnegative:
        return True
    for normal in _normalisers(facts):
        gap = sums.without_sums(normal(unfold(larger)) - normal(unfold(smaller)))
        if any(tidy(gap).is_nonnegative for tidy in (sp.factor, sp.expand, sp.simplify)):
            return True
    return False


def _signed(expression: sp.Basic) -> sp.Expr:
    """A copy in which each sum and integral is a symbol with the sign of what it adds up."""
    if isinstance(expression, sp.Sum | sp.Integral):
        upwards = all(
            isinstance(variable, Index) or lower == -sp.oo or (upper > lower) == sp.true
            for variable, lower, upper in expression.limits
        )
        return sp.Dummy(**(sums.signs(_signed(expression.function)) if upwards else {}))
    if isinstance(expression, sp.Derivative | sp.Subs | sp.Limit | sp.Product):
        return sp.Dummy()
    if not expression.args or isinstance(expression, sp.Indexed):
        return expression
    if isinstance(expression, Dot | Det):
        return Normaliser(integrate=False)(expression)
    return expression.func(*map(_signed, expression.args))


def proves_order(error: sp.Expr, size: sp.Limit, facts: Sequence[Fact] = ()) -> bool:
    """Whether `error` is O(order), where `size` is Limit(order, variable, point)."""
    order, variable, point = unfold(size).args[:3]
    for normal in _normalisers(facts):
        gap = normal(unfold(error), frozenset({variable}))
        if point.is_finite and _taylor_terms_vanish(gap, order, variable, point, normal):
            return True
        sides = calculus.sides(size)
        limits = (calculus.one_sided_limit(gap / order, variable, point, side) for side in sides)
        if not any(limit.has(sp.nan, sp.oo, -sp.oo) for limit in limits):
            return True
    return False


def _taylor_terms_vanish(
    gap: sp.Expr, order: sp.Expr, variable: sp.Symbol, point: sp.Expr, normal: Normaliser
) -> bool:
    """Taylor's theorem: a smooth function is O((x - c)^p) if its first p terms at c are zero."""
    power = sp.cancel(order.diff(variable) * (variable - point) / order)
    rough = (*calculus.JUMPS, *calculus.KINKS, *(held.stand_in.func for held in normal.held))
    if not power.is_Integer or power < 0 or gap.has(*rough):
        return False
    for _ in range(power):
        if not _is_zero(normal(gap.xreplace({variable: point})), normal, thorough=True):
            return False
        gap = gap.diff(variable)
    return not gap.xreplace({variable: point}).has(sp.nan, sp.zoo, sp.oo, -sp.oo)
