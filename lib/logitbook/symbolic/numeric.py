"""Work out a line as a number, straight from what was typed.

This shares no rule with the prover: sums are loops, derivatives are differences, and integrals
are quadrature. That is what makes it a guard on the prover.
"""

import math
import operator
from collections.abc import Callable
from functools import cache, reduce
from typing import Any

import mpmath
import sympy as sp
from scipy.integrate import quad
from sympy.core.function import AppliedUndef

from . import calculus
from .errors import DerivationError
from .names import Named
from .unfolding import differentiations, unfold
from .vectors import Det, Dot, Identity, Sized, Vector, is_scalar

# A scope maps bound symbols, and array entries being varied, to numbers.
Scope = dict[Any, Any]
Compiled = Callable[[Any, Scope], Any]
CONSTANTS = {
    sp.pi: "pi",
    sp.E: "e",
    sp.I: "j",
    sp.oo: "inf",
    -sp.oo: "ninf",
    sp.EulerGamma: "euler",
}
FUNCTIONS: dict[Any, Callable] = {
    sp.KroneckerDelta: lambda i, j: int(i == j),
    sp.Heaviside: lambda x, at_zero=0.5: at_zero if x == 0 else int(x > 0),
    sp.Abs: abs,
    sp.Max: max,
    sp.Min: min,
    sp.And: lambda *truths: all(truths),
    sp.Or: lambda *truths: any(truths),
    sp.Lt: operator.lt,
    sp.Le: operator.le,
    sp.Gt: operator.gt,
    sp.Ge: operator.ge,
    sp.Eq: operator.eq,
    sp.Ne: operator.ne,
    Dot: lambda u, v: (u.T * v)[0],
}
MOST_TERMS = 100_000
RENAMED = {"ceiling": "ceil", "conjugate": "conj", "factorial2": "fac2", "Det": "det"}


class NoValueError(ArithmeticError):
    """The line has no numerical value here: an integral diverges, say."""


@cache
def _cumulative(body: sp.Expr) -> sp.Expr:
    """A definition's body. One like Φ is put in closed form, to spare a quadrature per use."""
    if isinstance(body, sp.Integral) and len(body.limits) == 1:
        integral = unfold(body)
        if len(integral.limits) == 1 and sp.Tuple(*integral.limits[0][1:]).free_symbols:
            return calculus.closed_form(integral.function, *integral.limits[0]) or body
    return body


def needs_quadrature(node: sp.Basic) -> bool:
    inside = (*node.args, _cumulative(node.body)) if isinstance(node, Named) else node.args
    return isinstance(node, sp.Integral) or any(map(needs_quadrature, inside))


def compiled(node: sp.Basic, context: Any) -> Compiled:
    """A function of (point, scope), in `mpmath.mp` or in floating point with `mpmath.fp`."""
    if isinstance(node, Sized):
        return _matrix(node, context)
    if isinstance(node, sp.Symbol):
        return _symbol(node, context)
    if isinstance(node, sp.Indexed):
        return _entry(node, context)
    if node is sp.true or node is sp.false or node.is_Integer:
        whole = int(node) if node.is_Integer else bool(node)
        return lambda point, scope: whole
    if node.is_Rational:
        return lambda point, scope: context.convert(node.p) / node.q
    if node in CONSTANTS:
        return lambda point, scope: 1 * getattr(context, CONSTANTS[node])
    if isinstance(node, Named):
        return _bound(_cumulative(node.body), node.parameters, node.args, context)
    if isinstance(node, sp.Subs):
        return _bound(node.expr, node.variables, node.point, context)
    if isinstance(node, sp.Sum | sp.Product):
        return _series(node, list(node.limits), context)
    if isinstance(node, sp.Integral):
        return _integral(node.function, list(node.limits), context)
    if isinstance(node, sp.Derivative):
        return _derivative(node.expr, differentiations(node), context)
    if isinstance(node, sp.Limit):
        return _limit(node, context)
    if isinstance(node, sp.Piecewise):
        cases = [(compiled(value, context), compiled(when, context)) for value, when in node.args]
        return lambda p, s: next((value(p, s) for value, when in cases if when(p, s)), math.nan)
    parts = [compiled(argument, context) for argument in node.args]
    if isinstance(node, AppliedUndef):
        return lambda p, s: p.function(
            node, [context.convert(part(p, s)) for part in parts], context
        )
    if node.is_Add or node.is_Mul:
        join = operator.add if node.is_Add else operator.mul
        return reduce(lambda f, g: lambda p, s: join(f(p, s), g(p, s)), parts)
    if node.is_Pow and node.exp.is_Integer and node.exp > 0:
        base, power = parts[0], int(node.exp)
        return lambda p, s: base(p, s) ** power
    function = _function(node, context)
    return lambda p, s: function(*[part(p, s) for part in parts])


def _function(node: sp.Basic, context: Any) -> Callable:
    if node.is_Pow:
        return context.power if is_scalar(node) else operator.pow
    if isinstance(node, sp.DiracDelta):
        return _no_value
    if node.func in FUNCTIONS:
        return FUNCTIONS[node.func]
    name = RENAMED.get(node.func.__name__, node.func.__name__)
    if not isinstance(node, sp.Function | Det) or not hasattr(mpmath.mp, name):
        raise DerivationError(f"A derivation cannot work with {node.func.__name__}, in {node}.")
    return getattr(context, name, None) or getattr(mpmath.mp, name)


def _no_value(*_: object) -> None:
    raise NoValueError


def _symbol(node: sp.Symbol, context: Any) -> Compiled:
    convert = int if node.is_integer else context.convert

    def value(point: Any, scope: Scope) -> Any:
        bound = scope.get(node)
        return convert(point.number(node)) if bound is None else bound

    return value


def _matrix(node: Sized, context: Any) -> Compiled:
    size = compiled(node.size, context)

    def value(point: Any, scope: Scope) -> Any:
        if node in scope:
            return scope[node]
        if isinstance(node, Identity):
            return context.eye(size(point, scope))
        return context.matrix(point.array(node, size(point, scope), not isinstance(node, Vector)))

    return value


def _entry(node: sp.Indexed, context: Any) -> Compiled:
    array, position = node.base, _key(node, context)

    def value(point: Any, scope: Scope) -> Any:
        key = position(point, scope)
        return scope[key] if key in scope else context.convert(point.number(array, *key[1:]))

    return value


def _key(variable: sp.Expr, context: Any) -> Compiled:
    if not isinstance(variable, sp.Indexed):
        return lambda point, scope: variable
    name, places = variable.base.name, [compiled(index, context) for index in variable.indices]
    return lambda p, s: (name, *[int(place(p, s)) for place in places])


def _bound(body: sp.Expr, symbols: tuple, values: tuple, context: Any) -> Compiled:
    inside = compiled(body, context)
    pairs = [(symbol, compiled(v, context)) for symbol, v in zip(symbols, values, strict=True)]
    return lambda p, s: inside(p, s | {symbol: value(p, s) for symbol, value in pairs})


def _series(whole: sp.Expr, limits: list, context: Any) -> Compiled:
    if not limits:
        return compiled(whole.function, context)
    inside = _series(whole, limits[:-1], context)
    index, lower, upper = limits[-1][0], *(compiled(end, context) for end in limits[-1][1:])
    is_sum = isinstance(whole, sp.Sum)

    def value(point: Any, scope: Scope) -> Any:
        first, last = lower(point, scope), upper(point, scope)
        if context.isinf(first) or context.isinf(last):
            endless = mpmath.nsum if is_sum else mpmath.nprod
            return endless(lambda i: inside(point, scope | {index: int(i)}), [first, last])
        if last - first > MOST_TERMS:
            raise NoValueError
        items = [inside(point, scope | {index: i}) for i in range(int(first), int(last) + 1)]
        return sum(items) if is_sum else math.prod(items)

    return value


def _factors(node: sp.Expr) -> list[sp.Expr]:
    return [f for part in node.args for f in _factors(part)] if node.is_Mul else [node]


def _integral(body: sp.Expr, limits: list, context: Any) -> Compiled:
    if not limits:
        return compiled(body, context)
    x, lower, upper = limits[-1][0], *(compiled(end, context) for end in limits[-1][1:])
    spikes = [f for f in _factors(body) if isinstance(f, sp.DiracDelta) and x in f.free_symbols]
    if spikes and len(limits) == 1:
        return _sifted(body, spikes[0], x, lower, upper, context)
    fast, safe = (_integral(body, limits[:-1], c) for c in (mpmath.fp, mpmath.mp))

    def value(point: Any, scope: Scope) -> Any:
        floats = {k: _float(number) for k, number in scope.items()}

        @cache  # the real and imaginary parts ask for the same places
        def integrand(at: float) -> complex:
            try:
                return complex(fast(point, floats | {x: at}))
            except (OverflowError, ZeroDivisionError, ValueError):  # far out in a tail
                return complex(safe(point, scope | {x: mpmath.mpf(at)}))

        ends = float(lower(point, scope)), float(upper(point, scope))
        area, error, *_ = quad(
            integrand, *sorted(ends), epsabs=1e-10, epsrel=1e-10, complex_func=True, full_output=1
        )
        if not abs(error) < 1e-7 * (1 + abs(area)):
            raise NoValueError
        return context.convert(area if area.imag else area.real) * (1 if ends[0] < ends[1] else -1)

    return value


def _float(number: Any) -> Any:
    return mpmath.fp.convert(number) if isinstance(number, mpmath.mpf) else number


def _sifted(body: sp.Expr, spike: sp.Expr, x: sp.Symbol, *rest: Any) -> Compiled:
    """∫ δ(g(x)) f(x) dx, for a linear g, is f at the root divided by the slope."""
    lower, upper, context = rest
    inner = compiled(spike.args[0], context)
    others = _factors(body)
    others.remove(spike)
    factors = [compiled(factor, context) for factor in others]

    def value(point: Any, scope: Scope) -> Any:
        g0, g1, g2 = (inner(point, scope | {x: context.convert(at)}) for at in (0, 1, 2))
        if abs(g0 - 2 * g1 + g2) > 1e-9 * (1 + abs(g0)):
            raise NoValueError
        root = g0 / (g0 - g1)
        if not lower(point, scope) < root < upper(point, scope):
            return 0
        return math.prod(f(point, scope | {x: root}) for f in factors) / abs(g1 - g0)

    return value


def _derivative(body: sp.Expr, variables: list[sp.Expr], context: Any) -> Compiled:
    if not variables:
        return compiled(body, context)
    inside = _derivative(body, variables[:-1], context)
    here, where = compiled(variables[-1], context), _key(variables[-1], context)
    rough = context is mpmath.fp or needs_quadrature(body)

    def value(point: Any, scope: Scope) -> Any:
        key, x = where(point, scope), context.convert(here(point, scope))

        def f(at: Any) -> Any:
            return context.convert(inside(point, scope | {key: at}))

        if not rough:
            return mpmath.diff(f, x)
        h = 2.0**-8  # large, with a rule of fourth order, because quadrature is noisy
        return (8 * (f(x + h) - f(x - h)) - (f(x + 2 * h) - f(x - 2 * h))) / (12 * h)

    return value


def _limit(node: sp.Limit, context: Any) -> Compiled:
    body, x, target, _ = node.args
    inside, end = compiled(body, context), compiled(target, context)
    rough = context is mpmath.fp or needs_quadrature(body)
    # Quadrature loses sight of a peak that has moved far off, so then go no further than needed.
    distances = (10, 20, 40, 80, 1e3, 1e4, 1e7, 1e8) if rough else (10**28, 10**30)
    tolerance = 1e-7 if rough else 1e-24

    def from_side(point: Any, scope: Scope, side: int) -> Any:
        values = []
        for far in map(context.convert, distances):
            at = -side * far if target.is_infinite else end(point, scope) + side / far
            values.append(inside(point, scope | {x: at}))
            if len(values) > 1 and abs(values[-1] - values[-2]) < tolerance * (1 + abs(values[-1])):
                return values[-1]
        if abs(values[-1]) > abs(values[-2]) + 1e-3:
            return context.sign(values[-1]) * context.inf
        raise NoValueError

    def value(point: Any, scope: Scope) -> Any:
        with mpmath.extradps(200):  # a limit is usually a small difference of huge numbers
            first, *others = (from_side(point, scope, side) for side in calculus.sides(node))
        if any(abs(other - first) > 1e-5 * (1 + abs(first)) for other in others):
            raise DerivationError(
                f"The limit does not exist: it is {mpmath.nstr(first, 6)} from above "
                f"and {mpmath.nstr(others[0], 6)} from below."
            )
        return first

    return value
