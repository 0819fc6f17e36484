"""Derivatives, integrals, limits and endless sums, worked out on numbers."""

import math
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import sympy as sp
from mpmath import fp

from .._terms.arrays import Entry, Symmetric, is_scalar
from .._terms.lines import sides
from .._terms.names import Named, contains
from .._terms.unfolding import unfold
from ..errors import DerivationError
from .arithmetic import Compiled, Scope, Trial, converted, entries, is_matrix, moved
from .points import mp
from .quadrature import NoValueError, cubature, integrate

Compiler = Callable[[sp.Basic, Any], Compiled]
CORNERS = (sp.Abs, sp.Max, sp.Min, sp.Piecewise, sp.sign, sp.Heaviside, sp.floor, sp.ceiling)


@lru_cache(maxsize=4096)
def quadratures(node: sp.Basic) -> int:
    """How many integrals, one inside another, have to be done by quadrature."""
    inside = (*node.args, node.body) if isinstance(node, Named) else node.args
    deepest = max(map(quadratures, inside), default=0)
    if isinstance(node, sp.Integral) and not _bell(node):
        return deepest + len(node.limits)
    return deepest


@lru_cache(maxsize=256)
def _bell(node: sp.Integral) -> tuple[sp.Expr, sp.Expr] | None:
    """The factor and exponent of an integral like Φ, which erfc gives far faster than quadrature."""
    (x, *ends), *others = node.limits
    if (
        others
        or not sp.Tuple(*ends).free_symbols
        or contains(node.function, sp.MatrixExpr, sp.Integral, sp.Sum)
    ):
        return None
    factor, wave = sp.powsimp(unfold(node.function)).as_independent(x, as_Add=False)
    gaussian = (
        isinstance(wave, sp.exp)
        and wave.args[0].is_polynomial(x)
        and sp.degree(wave.args[0], x) == 2
    )
    return (factor, wave.args[0]) if gaussian else None


def _entry_by_entry(operation: Callable, sample: Any, context: Any) -> Any:
    if not is_matrix(sample):
        return operation(lambda value: value)
    rows, columns = range(sample.rows), range(sample.cols)
    return context.matrix([[operation(lambda m, i=i, j=j: m[i, j]) for j in columns] for i in rows])


def integral(body: sp.Expr, limits: list, context: Any, compiled: Compiler) -> Compiled:
    if not limits:
        return compiled(body, context)
    x, lower, upper = limits[-1][0], *(compiled(end, context) for end in limits[-1][1:])
    deltas = [f for f in _factors(body) if isinstance(f, sp.DiracDelta) and x in f.free_symbols]
    if deltas and len(limits) == 1:
        return _sifted(body, deltas[0], x, (lower, upper), context, compiled)
    fast, safe = (integral(body, limits[:-1], c, compiled) for c in (fp, mp))
    whole = sp.Integral(body, *limits)
    bell = _fitted(_bell(whole), x, context, compiled)
    length = compiled(x.rows, context) if isinstance(x, sp.MatrixSymbol) else None
    innermost = quadratures(whole) <= 1

    def value(trial: Trial, scope: Scope) -> Any:
        ends = lower(trial, scope), upper(trial, scope)
        if bell and (area := _by_erfc(bell(trial, scope), ends, context)) is not None:
            return trial.added([area], context)
        floats = converted(scope, fp)

        def exactly(at: Any) -> Any:
            return safe(trial, converted(moved(scope, x, at), mp))

        def f(at: Any) -> Any:
            try:
                result = fast(trial, moved(floats, x, at))
            except (OverflowError, ZeroDivisionError, ValueError):  # far out in a tail
                return exactly(at)
            return result if math.isfinite(abs(sum(entries(result)))) else exactly(at)

        def one(pick: Callable) -> Any:
            searching = trial.careful and context is mp
            probe = (lambda at: pick(exactly(at))) if searching and innermost else None
            if length:
                area, error = cubature(lambda at: complex(pick(f(at))), length(trial, scope), probe)
            else:
                area, error = integrate(
                    lambda at: complex(pick(f(at))), float(ends[0]), float(ends[1]), probe
                )
            if searching and not (innermost or error):  # it may have missed all the mass
                raise NoValueError
            return trial.blurred(context.convert(area if area.imag else area.real), error)

        # Any value shows the shape, so it need not lie between the ends.
        inside = fp.ones(length(trial, scope), 1) / 3 if length else 1 / 3
        return _entry_by_entry(one, None if is_scalar(body) else f(inside), context)

    return value


def _fitted(bell: tuple | None, x: sp.Symbol, context: Any, compiled: Compiler) -> Compiled | None:
    """The centre, sharpness and area of a Gaussian, from its exponent at three places."""
    if bell is None:
        return None
    factor, exponent = (compiled(part, context) for part in bell)
    constant, known = sp.Tuple(*bell).free_symbols == {x}, {}

    def value(trial: Trial, scope: Scope) -> Any:
        if not (constant and context.prec in known):
            fit = Trial(trial.source) if constant else trial
            left, middle, right = (
                exponent(fit, moved(scope, x, context.convert(at))) for at in (-1, 0, 1)
            )
            slope, bend = (right - left) / 2, 2 * middle - left - right
            if slope.imag or bend.imag or not bend.real > 0:
                return None
            peak = factor(fit, scope) * context.exp(middle + slope**2 / (2 * bend))
            known[context.prec] = (
                slope / bend,
                context.sqrt(bend / 2),
                peak * context.sqrt(2 * context.pi / bend),
            )
        return known[context.prec]

    return value


def _by_erfc(bell: tuple | None, ends: tuple, context: Any) -> Any:
    if bell is None:
        return None
    centre, sharpness, area = bell
    a, b = (sharpness * (end - centre) for end in ends)
    if any(1e60 < abs(z) < math.inf for z in (a, b)):
        raise NoValueError
    erfc = math.erfc if context is fp else context.erfc
    return area * (erfc(a) - erfc(b) if a > 0 else erfc(-b) - erfc(-a)) / 2


def _factors(node: sp.Expr) -> list[sp.Expr]:
    return [f for part in node.args for f in _factors(part)] if node.is_Mul else [node]


def _sifted(
    body: sp.Expr, delta: sp.Expr, x: sp.Symbol, ends: tuple, context: Any, compiled: Compiler
) -> Compiled:
    """∫ δ(g(x)) f(x) dx, for a linear g, is f at the root divided by the slope."""
    inner, others = compiled(delta.args[0], context), _factors(body)
    others.remove(delta)
    factors = [compiled(factor, context) for factor in others]

    def value(trial: Trial, scope: Scope) -> Any:
        if delta.args[1:] or not is_scalar(x):
            raise NoValueError
        g0, g1, g2 = (inner(trial, moved(scope, x, context.convert(at))) for at in (0, 1, 2))
        root, (lower, upper) = g0 / (g0 - g1), (end(trial, scope) for end in ends)
        if abs(g0 - 2 * g1 + g2) > 1e-9 * (1 + abs(g0)) or root in (lower, upper) or lower > upper:
            raise NoValueError
        if not lower < root < upper:
            return 0
        return math.prod(f(trial, moved(scope, x, root)) for f in factors) / abs(g1 - g0)

    return value


def place(variable: sp.Expr, context: Any, compiled: Compiler) -> Compiled:
    """Under which key a scope holds a symbol or an entry of an indexed array."""
    if not isinstance(variable, sp.Indexed):
        return lambda trial, scope: variable
    array, places = variable.base.label, [compiled(index, context) for index in variable.indices]
    return lambda t, s: (array, *[int(where(t, s)) for where in places])


def derivative(
    body: sp.Expr, variables: list[sp.Expr], context: Any, compiled: Compiler
) -> Compiled:
    if not variables:
        return compiled(body, context)
    inside, variable = derivative(body, variables[:-1], context, compiled), variables[-1]
    moving = variable.args[0] if isinstance(variable, Entry) else variable
    here, where = compiled(moving, context), place(moving, context, compiled)
    chosen = (
        [compiled(index, context) for index in variable.args[1:]]
        if isinstance(variable, Entry)
        else []
    )
    rough, cornered = context is fp or quadratures(body) > 0, contains(body, *CORNERS)
    of_a_number = is_scalar(sp.Derivative(body, *variables[:-1]) if variables[:-1] else body)

    def value(trial: Trial, scope: Scope) -> Any:
        key, x = where(trial, scope), here(trial, scope)

        def along(direction: Any, size: Any) -> Any:
            def f(h: Any) -> Any:
                return inside(trial, moved(scope, key, x + h * direction))

            return _slope(f, min(1, abs(size)) or 1, trial, context, rough=rough, cornered=cornered)

        def by_entry(i: int, j: int) -> Any:
            direction = context.zeros(x.rows, x.cols)
            direction[i, j] = 1
            return along(
                (direction + direction.T) / 2 if isinstance(moving, Symmetric) else direction,
                x[i, j],
            )

        if not is_matrix(x):
            return along(context.one, x)
        if chosen or is_scalar(variable):
            return by_entry(*([index(trial, scope) - 1 for index in chosen] or (0, 0)))
        if of_a_number:
            return context.matrix([[by_entry(i, j) for j in range(x.cols)] for i in range(x.rows)])
        return context.matrix([entries(by_entry(i, 0)) for i in range(x.rows)])

    return value


def _slope(
    f: Callable, scale: Any, trial: Trial, context: Any, *, rough: bool, cornered: bool
) -> Any:
    if rough:  # a large step, with a rule of fourth order, because quadrature is noisy
        h = 2.0 ** (-8 + trial.shake) * float(max(scale, 1 / 64))
        return ((f(h) - f(-h)) * 8 - (f(2 * h) - f(-2 * h))) * (1 / (12 * h))
    h = context.ldexp(scale, -context.prec // 2 - 10)
    with context.extraprec(context.prec // 2 + 60):
        ahead, behind = f(h), f(-h)
        if cornered or trial.shake:
            bends = zip(entries(ahead + behind - f(0) * 2), entries(ahead - behind), strict=True)
            if any(abs(bend) > 1e-6 * (h + abs(rise)) for bend, rise in bends):
                raise NoValueError  # the slopes on the two sides differ
        return (ahead - behind) * (1 / (2 * h))


def approaching(point: Any, side: int, far: Any) -> Any:
    return -side * far if mp.isinf(point) else point + side / far


def limit(node: sp.Limit, context: Any, compiled: Compiler) -> Compiled:
    body, x, target, _ = node.args
    rough = quadratures(body) > 0
    inside, end = compiled(body, mp), compiled(target, mp)
    # Quadrature loses sight of a peak that has moved far off, and some functions overflow there.
    far = 10**8 if context is fp else 10**12
    routes = (
        [(16, 64, 256), (99, 10**5, 10**9)] if rough else [(far, far**2, far**4), (32, 64, 128)]
    )
    # A limit is usually a small difference of huge numbers.
    spare_digits = 0 if rough else 40 if context is fp else 200

    def value(trial: Trial, scope: Scope) -> Any:
        scope = converted(scope, mp)

        @cache
        def at(side: int, far: int) -> Any:
            where = approaching(end(trial, scope), side, mp.mpf(far))
            return inside(trial, moved(scope, x, int(where) if x.is_integer else where))

        def one(pick: Callable) -> Any:
            first, *others = (
                _tendency(lambda far, s=s: pick(at(s, far)), routes) for s in sides(node)
            )
            for other in others:
                if other[0] != first[0] and not abs(other[0] - first[0]) <= 100 * (
                    first[1] + other[1]
                ):
                    raise DerivationError(
                        f"The limit does not exist: it is {mp.nstr(first[0], 6)} from above "
                        f"and {mp.nstr(other[0], 6)} from below.",
                        wrong=True,
                    )
            return trial.blurred(context.convert(first[0]), context.convert(first[1]))

        with mp.extradps(spare_digits):
            return _entry_by_entry(
                one, None if is_scalar(body) else at(sides(node)[0], 32), context
            )

    return value


def _tendency(f: Callable[[int], Any], routes: list[tuple[int, int, int]]) -> tuple[Any, Any]:
    """Where the values are heading, and how far off that may be."""
    for route in routes:
        try:
            first, second, third = (mp.convert(f(far)) for far in route)
        except NoValueError:
            continue
        early, late = second - first, third - second
        size = max(abs(first), abs(third))
        if abs(late) <= 1e-7 * size or (route[0] > 100 and abs(late) <= 1e-3 * abs(early)):
            error = 2 * abs(late) + 1e-25 * abs(third)
            return (0 if abs(third) <= error else third), error
        if route[0] > 100 and not late.imag and early * late > 0 and abs(late) > 1.9 * abs(early):
            return mp.sign(late) * mp.inf, 0
    raise NoValueError


def endless(term: Callable, first: Any, last: Any, is_sum: bool, trial: Trial, context: Any) -> Any:
    """By extrapolation. That gives a value to a divergent series too, so it is done twice."""
    if (
        context.isinf(first)
        or is_matrix(term(first))
        or abs(term(first + 400) - (not is_sum)) > abs(term(first + 40) - (not is_sum)) / 2
    ):
        raise NoValueError
    extrapolated, join = (mp.nsum, sum) if is_sum else (mp.nprod, math.prod)
    with mp.workdps(15):
        one, other = (
            join(
                [
                    *map(term, range(int(first), int(first) + n)),
                    extrapolated(term, [first + n, last]),
                ]
            )
            for n in (0, 20)
        )
    if not abs(one - other) <= 1e-9 * abs(one):
        raise NoValueError
    return trial.blurred(context.convert(other), 1e-8 * abs(one))
