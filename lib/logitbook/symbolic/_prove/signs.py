"""Which signs an expression can have, given the inequalities that are known to hold."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import product

import sympy as sp

from .._terms.indexing import Index, free_indices
from . import definiteness
from .algebra import factored
from .atoms import (
    Cell,
    Determinant,
    HeldIntegral,
    HeldProduct,
    HeldSum,
    InverseEntry,
    Total,
    declared,
    hidden,
    outermost,
)
from .ranges import (
    ASSUMPTIONS,
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    REAL,
    Bound,
    Signs,
    both,
    cases,
    of_assumptions,
    of_formula,
    of_power,
    times,
)
from .sums import opened, standard


INFINITE = tuple(map(type, (sp.oo, -sp.oo, sp.nan, sp.zoo)))


@dataclass(frozen=True)
class Known:
    """Facts, each for all values of its free indices unless it is `local` to one case."""

    bounds: tuple[Bound, ...] = ()
    nonzeros: tuple[sp.Expr, ...] = ()
    local: frozenset[sp.Expr] = frozenset()

    def signs(self, expression: sp.Expr) -> Signs | None:
        """None if the expression is not even known to be real."""
        return _signs(expression, self)

    def positive(self, expression: sp.Expr) -> bool:
        return self.signs(expression) == POSITIVE

    def nonnegative(self, expression: sp.Expr) -> bool:
        return (self.signs(expression) or REAL) <= NONNEGATIVE

    def real(self, expression: sp.Expr) -> bool:
        return bool(expression.is_real or self.signs(expression))

    def nonzero(self, expression: sp.Expr) -> bool:
        if expression.is_zero is not None and expression.is_finite:
            return not expression.is_zero
        if isinstance(expression, sp.exp) or 0 not in (self.signs(expression) or REAL):
            return True
        if expression.is_Pow or isinstance(expression, sp.Abs):
            return self.nonzero(expression.args[0])
        if expression.is_Mul:
            return all(map(self.nonzero, expression.args))
        given = {
            f for g in self.nonzeros for h in self._instances(g, expression) for f in _factors(h)
        }
        if expression in given:
            return True
        factors = _factors(expression)
        return factors != [expression] and all(
            f in given or 0 not in (self.signs(f) or REAL) for f in factors
        )

    def assumptions(self, expression: sp.Expr) -> dict[str, bool]:
        signs = self.signs(expression)
        return {ASSUMPTIONS.get(signs, "real"): True} if signs else {}

    def supposing(self, expression: sp.Expr, *, strict: bool = True) -> "Known":
        """The case in which this is positive, at the present values of its indices."""
        return Known((*self.bounds, (expression, strict)), self.nonzeros, self.local | {expression})

    def without(self, varied: Iterable[sp.Basic], *, keep_open: bool = False) -> "Known":
        """What still holds when these move: anywhere, or with `keep_open` only a little."""
        moving = set(varied)
        bounds = (b for b in self.bounds if (keep_open and b[1]) or not b[0].free_symbols & moving)
        nonzeros = (g for g in self.nonzeros if keep_open or not g.free_symbols & moving)
        return Known(tuple(bounds), tuple(nonzeros), self.local)

    def between(
        self, x: sp.Expr, first: sp.Expr, last: sp.Expr, *, strict: bool = True
    ) -> list["Known"]:
        """What is known of an x between two ends, for each order in which they may lie."""
        outside, orders = self.without([x]), []
        for lower, upper in ((first, last), (last, first)):
            if lower == sp.oo or upper == -sp.oo or isinstance(x, sp.MatrixSymbol):
                continue
            if lower == -sp.oo or upper == sp.oo or not self.nonnegative(lower - upper):
                case = outside
                for gap in (x - lower, upper - x):
                    case = case if gap.has(sp.oo, -sp.oo) else case.supposing(gap, strict=strict)
                orders.append(case)
        return orders or [outside]

    def bounds_for(self, expression: sp.Expr) -> list[Bound]:
        return [(h, strict) for g, strict in self.bounds for h in self._instances(g, expression)]

    def _instances(self, fact: sp.Expr, expression: sp.Expr) -> Iterator[sp.Expr]:
        pattern = [] if fact in self.local else free_indices(fact)
        choices = ([i for i in free_indices(expression) if i.span == p.span] for p in pattern)
        for choice in product(*choices):
            yield standard(fact.xreplace(dict(zip(pattern, choice, strict=True))))


@lru_cache(maxsize=1024)
def _factors(expression: sp.Expr) -> list[sp.Expr]:
    """The expression is zero only where one of these is."""
    plain, back = hidden(expression)
    top = factored(plain).as_numer_denom()[0]
    bases = (f.base if f.is_Pow and f.exp.is_positive else f for f in sp.Mul.make_args(top))
    bases = (base.xreplace(back) for base in bases)
    return [-base if base.could_extract_minus_sign() else base for base in bases]


@lru_cache(maxsize=8192)
def _signs(expression: sp.Expr, known: Known) -> Signs | None:
    signs = of_assumptions(expression)
    if (
        (signs and len(signs) == 1)
        or expression.is_number
        or outermost(expression, INFINITE)
    ):
        return signs
    signs = both(signs, _by_structure(expression, known))
    if signs and len(signs) == 1:
        return signs
    bounds = known.bounds_for(expression)
    if bounds or not expression.is_Atom:
        signs = both(signs, _by_algebra(expression, bounds, known))
    for gap, strict in bounds:
        for direction in (1, -1):
            rest = of_assumptions(sp.expand(direction * expression - gap))
            if rest and rest <= NONNEGATIVE:
                signs = both(
                    signs, Signs({direction} if strict or 0 not in rest else {0, direction})
                )
    return signs - {0} or signs if signs and expression in known.nonzeros else signs


def _by_structure(node: sp.Expr, known: Known) -> Signs | None:
    if node.is_Mul:
        return reduce(times, map(known.signs, node.args))
    if node.is_Add:
        parts = [known.signs(term) for term in node.args]
        if not all(parts):
            return None
        some = Signs().union(*filter(None, parts))
        strict = POSITIVE in parts or NEGATIVE in parts
        if some >= NONZERO:
            return definiteness.of_forms(node, known.signs) if node.has(Cell) else REAL
        return some - {0} if strict else some
    if node.is_Pow:
        return of_power(known.signs(node.base), node.exp, known.real(node.exp))
    if isinstance(node, sp.exp):
        return POSITIVE if known.real(node.args[0]) else None
    if isinstance(node, sp.log):
        return known.signs(node.args[0] - 1) or REAL if known.positive(node.args[0]) else None
    if isinstance(node, sp.gamma):
        return POSITIVE if known.positive(node.args[0]) else None
    if isinstance(node, sp.erf | sp.tanh | sp.atan | sp.sinh | sp.asinh | sp.sign):
        return known.signs(node.args[0])
    return _of_atom(node, known)


def _of_atom(node: sp.Expr, known: Known) -> Signs | None:
    if isinstance(node, Determinant):
        signs = definiteness.of_table(node.args[0], known.signs)
        return signs if signs != REAL or known.real(node.args[0].body) else None
    if isinstance(node, sp.KroneckerDelta):
        return NONNEGATIVE
    if isinstance(node, Cell | InverseEntry):
        real = REAL if node.is_real or known.real(node.args[0].body) else None
        on_diagonal = node.args[1] == node.args[2] and isinstance(node.args[1], Index)
        return real and definiteness.of_form(node, known.signs) if on_diagonal else real
    if isinstance(node, Total):
        terms = known.signs(opened(node.body, node.bound)[0])
        return definiteness.of_form(node, known.signs) if terms and terms >= NONZERO else terms
    if isinstance(node, HeldIntegral | HeldSum | HeldProduct):
        (x,), (lower, upper) = node.bound, node.where
        if isinstance(node, HeldIntegral):
            inside = [case.signs(node.body) for case in known.between(x, lower, upper)]
        else:
            inside = [known.signs(node.body)]
        if not all(inside):
            return None
        each = Signs().union(*filter(None, inside))
        endless = lower == -sp.oo or upper == sp.oo
        length = POSITIVE if endless else known.signs(upper - lower)
        if isinstance(node, HeldIntegral):
            return REAL if each >= NONZERO else times(each, length)
        return NONNEGATIVE if each <= NONNEGATIVE else REAL
    return None


def _by_algebra(expression: sp.Expr, bounds: list[Bound], known: Known) -> Signs | None:
    """Put in, for each symbol, a formula that takes every value that it can have, and factor."""
    if outermost(expression) == {expression} and not bounds:
        return None
    every = sp.Tuple(expression, *(gap for gap, _ in bounds))
    inside = outermost(expression) - {expression}
    everything, _ = hidden(
        every, lambda atom: known.assumptions(atom) if atom in inside else declared(atom)
    )
    counts = {
        n: 1 + sp.Dummy(nonnegative=True)
        for n in everything.free_symbols
        if n.is_integer and n.is_positive
    }
    first, *gaps = everything.xreplace(counts)
    found = [
        of_formula(case)
        for case in cases(first, list(zip(gaps, (s for _, s in bounds), strict=True)))
    ]
    return Signs().union(*filter(None, found)) if all(found) else None
