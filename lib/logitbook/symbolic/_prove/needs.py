"""What a line needs in order to mean anything: no pole, no corner under a slope, no divergence.

These are read off the line as typed, because SymPy cancels x/x and ∫f - ∫f as it unfolds them.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import sympy as sp

from .._terms.arrays import Det, Each, Entry, Power, differentiations, shape
from .._terms.indexing import Index, is_plain_range
from .._terms.names import Named, owner, put_in
from .._terms.unfolding import counter, unfold
from .switches import KINKS, switches

NONZERO, POSITIVE, CONVERGENT = "nonzero", "positive", "convergent"
CORNER = "nonzero, if a derivative is taken"
MOSTLY_NONZERO = "nonzero, but for isolated values of the moving symbols"
POLES = {
    sp.log: lambda a: a,
    sp.tan: sp.cos,
    sp.sec: sp.cos,
    sp.cot: sp.sin,
    sp.csc: sp.sin,
    sp.coth: lambda a: a,
    sp.atanh: lambda a: 1 - a**2,
}


class Need(NamedTuple):
    kind: str
    expression: sp.Expr
    around: int = 0  # how many of an integral's outer ranges only say where its parameters lie


class Wrapped(sp.Expr):
    """Keeps SymPy from merging two integrals into one."""

    is_commutative = True


def needs(line: sp.Expr, moving: sp.Symbol | None = None) -> list[Need]:
    """With `moving`, the line is wanted only on the way to a limit in that symbol."""
    found = [need for need in _needs(line) if need.kind != CORNER]
    while isinstance(line, Named) and not line.args:
        line = line.body
    # A line that is one limit may be infinite: nothing is done with it.
    found = [need for need in found if not (isinstance(line, sp.Limit) and need.expression == line)]
    return found if moving is None else [*_along(found, moving)]


def movers(expression: sp.Expr) -> list[sp.Expr]:
    return [s for s in expression.free_symbols if getattr(s, "name", "").endswith("~")]


def _along(found: Iterable[Need], x: sp.Expr) -> Iterator[Need]:
    """An integral or a limit does not mind what happens at an isolated x."""
    name = f"{x.name}~"
    mover = x.func(name, *x.args[1:]) if x.args else sp.Symbol(name, **x.assumptions0)
    for need in found:
        if need.kind == CONVERGENT or x not in need.expression.free_symbols:
            yield need
        elif need.kind in (NONZERO, MOSTLY_NONZERO):
            yield Need(MOSTLY_NONZERO, put_in(need.expression, {x: mover}))


@lru_cache(maxsize=4096)
def _needs(node: sp.Basic) -> tuple[Need, ...]:
    return tuple(dict.fromkeys(_search(node)))


def _search(node: sp.Basic) -> Iterator[Need]:
    if isinstance(node, sp.MatrixSymbol | sp.IndexedBase):
        return
    if isinstance(node, sp.Sum | sp.Product | sp.Integral):
        yield from _of_ranges(node)
    elif isinstance(node, sp.Subs):
        yield from _needs(node.point)
        yield from _with_values(_needs(node.expr), node.variables, node.point)
    elif isinstance(node, Each):
        formula, variable, array = node.args
        places = (
            Index(name, sp.S.One, n) if n != 1 else n
            for name, n in zip("rs", shape(array), strict=True)
        )
        yield from _needs(array)
        yield from _with_values(_needs(formula), [variable], [Entry(array, *places)])
    elif isinstance(node, sp.Limit):
        yield Need(CONVERGENT, node)
        yield from _along(_needs(node.args[0]), node.args[1])
    elif isinstance(node, sp.Derivative):
        moving = set(map(owner, differentiations(node)))
        for need in _needs(node.expr):
            crossed = need.kind == CORNER and moving & need.expression.free_symbols
            yield need._replace(kind=NONZERO) if crossed else need
    elif isinstance(node, sp.Piecewise):
        yield from _of_pieces(node)
    else:
        yield from (need for argument in node.args for need in _needs(argument))
        yield from _own(node)


def _of_pieces(node: sp.Piecewise) -> Iterator[Need]:
    """Each piece has only to make sense where it applies."""
    for n, (value, when) in enumerate(node.args):
        yield from _needs(when)
        for need in _needs(value):
            earlier = [(sp.S.One, condition) for _, condition in node.args[:n]]
            there = sp.Piecewise(
                *earlier, (need.expression, when), (sp.S.One, True), evaluate=False
            )
            yield need if need.kind == CONVERGENT else need._replace(expression=there)


def _own(node: sp.Basic) -> Iterator[Need]:
    if isinstance(node, Named):
        yield from _with_values(_needs(node.body), node.parameters, node.args)
    elif node.is_Pow:
        exponent = unfold(node.exp)
        if not exponent.is_nonnegative:
            yield from _factors(node.base)
        elif not (exponent.is_integer or (exponent - 1).is_positive):
            yield from (need._replace(kind=CORNER) for need in _factors(node.base))
    elif isinstance(node, Power) and node.args[1] < 0:
        yield Need(NONZERO, Det(node.args[0]))
    elif node.func in POLES:
        with sp.evaluate(False):
            zeros = [POLES[node.func](node.args[0]), *(base - 1 for base in node.args[1:])]
        yield from (need for zero in zeros for need in _factors(zero))
    elif isinstance(node, sp.gamma | sp.loggamma | sp.factorial) and node.free_symbols:
        yield Need(POSITIVE, node.args[0] + int(isinstance(node, sp.factorial)))
    elif isinstance(node, KINKS):
        with sp.evaluate(False):
            corners = [Need(CORNER, switch) for switch in switches(node)]
        yield from corners


def _factors(node: sp.Expr) -> Iterator[Need]:
    if node.is_Mul or node.is_Pow or isinstance(node, sp.Abs):
        for factor in node.args if node.is_Mul else node.args[:1]:
            yield from _factors(factor)
    elif not (isinstance(node, sp.exp) or (node.is_Atom and node.is_nonzero)):
        yield Need(NONZERO, node)


def _with_values(found: Iterable[Need], symbols: Iterable, values: Iterable) -> Iterator[Need]:
    pairs = dict(zip(symbols, values, strict=True))
    for need in found:
        value = put_in(need.expression, pairs)
        yield from _factors(value) if need.kind == NONZERO else [need._replace(expression=value)]


def _of_ranges(node: sp.Expr) -> Iterator[Need]:
    found = list(_needs(node.function))
    for place, (x, *ends) in enumerate(node.limits):
        lower, upper = map(unfold, ends) if len(ends) == 2 else (-sp.oo, sp.oo)
        with sp.evaluate(False):
            whole = node.func(node.function, *node.limits[: place + 1])
        if isinstance(node, sp.Integral):
            found = [_within(need, x, ends) for need in _along(found, x)] + [
                Need(CONVERGENT, whole)
            ]
        else:
            index = (
                Index(x.name, lower, upper)
                if is_plain_range(lower, upper)
                else counter(x.name, lower)
            )
            found = list(_with_values(found, [x], [index]))
            found += [Need(CONVERGENT, whole)] if lower.is_infinite or upper.is_infinite else []
        found += _needs(sp.Tuple(*ends))
    yield from found


def _within(need: Need, x: sp.Expr, ends: list[sp.Expr]) -> Need:
    if x not in need.expression.free_symbols:
        return need
    with sp.evaluate(False):
        return Need(CONVERGENT, sp.Integral(Wrapped(need.expression), (x, *ends)), need.around + 1)
