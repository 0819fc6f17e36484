"""What a line needs in order to mean anything: no division by zero, and no divergence.

These are read off the line as typed, because SymPy cancels x/x and ∫f - ∫f as it unfolds them.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import sympy as sp

from .._terms.arrays import Det, Each, Entry, Power, differentiations, shape
from .._terms.indexing import Index, is_plain_range
from .._terms.names import Named, owner, put_in
from .._terms.unfolding import unfold
from . import gaussians
from .algebra import terms
from .atoms import Held, HeldLimit, Unknown, outermost
from .convergence import integral_converges, series_converges
from .entries import entry, running
from .normaliser import Normaliser, Scope
from .smoothness import BOUNDED, is_tame, regular, split_exponential
from .switches import KINKS, switches

NONZERO, CORNER, CONVERGENT = "nonzero", "corner", "convergent"


class Need(NamedTuple):
    kind: str
    expression: sp.Expr
    around: int = 0  # how many of an integral's outer ranges only say where its parameters lie


def needs(line: sp.Expr) -> list[Need]:
    found = [need for need in _needs(line) if need.kind != CORNER]
    while isinstance(line, Named) and not line.args:
        line = line.body
    # A line that is one limit may be infinite: nothing is done with it.
    return [need for need in found if not (isinstance(line, sp.Limit) and need.expression == line)]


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
        yield from (
            n
            for n in _needs(node.args[0])
            if n.kind == CONVERGENT or node.args[1] not in n.expression.free_symbols
        )
    elif isinstance(node, sp.Derivative):
        moving = set(map(owner, differentiations(node)))
        for need in _needs(node.expr):
            yield (
                need._replace(kind=NONZERO)
                if need.kind == CORNER and moving & need.expression.free_symbols
                else need
            )
    else:
        # Each piece has only to make sense where it applies.
        inside = (need for argument in node.args for need in _needs(argument))
        yield from (n for n in inside if n.kind != NONZERO or not isinstance(node, sp.Piecewise))
        yield from _own(node)


def _own(node: sp.Basic) -> Iterator[Need]:
    if isinstance(node, Named):
        yield from _with_values(_needs(node.body), node.parameters, node.args)
    elif node.is_Pow and unfold(node.exp).is_negative:
        yield from _factors(node.base)
    elif isinstance(node, Power) and node.args[1] < 0:
        yield Need(NONZERO, Det(node.args[0]))
    elif isinstance(node, sp.log):
        yield from (need for need in _factors(node.args[0]) if isinstance(need.expression, Det))
    elif isinstance(node, KINKS):
        with sp.evaluate(False):
            yield from [Need(CORNER, switch) for switch in switches(node)]


def _factors(node: sp.Expr) -> Iterator[Need]:
    if node.is_Mul or node.is_Pow or isinstance(node, sp.Abs):
        for factor in node.args if node.is_Mul else node.args[:1]:
            yield from _factors(factor)
    elif not (node.is_Atom and node.is_nonzero):
        yield Need(NONZERO, node)


def _with_values(found: tuple[Need, ...], symbols: Iterable, values: Iterable) -> Iterator[Need]:
    pairs = dict(zip(symbols, values, strict=True))
    for need in found:
        value = put_in(need.expression, pairs)
        yield from _factors(value) if need.kind == NONZERO else [need._replace(expression=value)]


def _of_ranges(node: sp.Expr) -> Iterator[Need]:
    found = list(_needs(node.function))
    for place, (variable, *ends) in enumerate(node.limits):
        lower, upper = map(unfold, ends) if len(ends) == 2 else (-sp.oo, sp.oo)
        integral = isinstance(node, sp.Integral)
        if not integral and is_plain_range(lower, upper):
            index = Index(variable.name, lower, upper)
            found = list(_with_values(tuple(found), [variable], [index]))
        else:
            moved = [
                n for n in found if variable in n.expression.free_symbols and n.kind == CONVERGENT
            ]
            found = [need for need in found if variable not in need.expression.free_symbols]
            with sp.evaluate(False):
                for need in moved:
                    ranged = sp.Integral(_Wrapped(need.expression), (variable, *ends))
                    found.append(Need(CONVERGENT, ranged, need.around + 1) if integral else need)
                if integral or lower.is_infinite or upper.is_infinite:
                    found.append(
                        Need(CONVERGENT, node.func(node.function, *node.limits[: place + 1]))
                    )
        found += _needs(sp.Tuple(*ends))
    yield from found


class _Wrapped(sp.Expr):
    """Keeps SymPy from merging two integrals into one."""

    is_commutative = True


def convergence(need: Need, normal: Normaliser) -> bool | None:
    """True if it is proved to converge, and None if that is up to an unspecified function."""
    node, scope = unfold(need.expression), normal.scope()
    for _ in range(need.around):
        ((x, *ends),) = node.limits
        orders = scope.known.between(x, *(normal(entry(end), scope) for end in ends))
        node, scope = (
            node.function.args[0],
            scope.moving(x, orders[0] if len(orders) == 1 else scope.known.without([x])),
        )
    node = entry(node, *map(running, shape(node)))
    if isinstance(node, sp.Limit):
        value = normal(node, scope)
        if held := outermost(value, HeldLimit):
            return None if any(h.body.has(Held, Unknown) for h in held) else False
        return not value.has(sp.oo, -sp.oo)
    if not isinstance(node, sp.Sum | sp.Product | sp.Integral):
        return True
    *inner, (x, *ends) = node.limits
    lower, upper = (normal(end, scope) for end in ends)
    orders = scope.known.between(x, lower, upper)
    inside = scope.moving(x, orders[0] if len(orders) == 1 else scope.known.without([x]))
    body = normal(node.func(node.function, *inner) if inner else node.function, inside)
    if body == 0 or isinstance(x, Index):
        return True
    if any(x in part.free_symbols for part in body.atoms(Unknown, sp.DiracDelta)):
        return True if not outermost(normal(node, scope), Held) else None
    if isinstance(x, sp.MatrixSymbol):
        return _over_a_vector(body, x, normal, inside)
    if isinstance(node, sp.Integral):
        t = sp.Symbol("@t", real=True)
        return integral_converges(body.xreplace({x: t}), t, lower, upper, scope.known)
    term = body if isinstance(node, sp.Sum) else body - 1
    return series_converges(term, x, lower, upper, scope.known)


def _over_a_vector(body: sp.Expr, w: sp.MatrixSymbol, normal: Normaliser, inside: Scope) -> bool:
    def tidy(expression: sp.Expr) -> sp.Expr:
        return normal.with_matrices(expression, inside)

    def has_gaussian_tails(term: sp.Expr) -> bool:
        factor, exponent = split_exponential(term)
        bounded = is_tame(factor, w, inside.known) and regular(factor, w, inside.known, BOUNDED)
        return bounded and gaussians.bell(exponent, w, tidy, inside.known) is not None

    if all(map(has_gaussian_tails, terms(body := tidy(body)))):
        return True
    parts = gaussians.separated(body, w)
    return parts is not None and integral_converges(
        parts[1].function.function, *parts[1].function.limits[0], inside.known
    )
