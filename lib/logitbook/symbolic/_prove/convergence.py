"""Prove that an integral or an endless sum converges, by comparison with a power."""

from functools import lru_cache

import sympy as sp

from .algebra import terms
from .atoms import outermost
from .limits import FAR, NoLimit, approaching, one_sided_limit
from .signs import Known
from .smoothness import BOUNDED, BOUNDED_IF_REAL, has_gaussian_tails, regular
from .switches import SWITCHED, piece, switches


@lru_cache(maxsize=512)
def integral_converges(
    body: sp.Expr, x: sp.Symbol, first: sp.Expr, last: sp.Expr, known: Known
) -> bool:
    """Absolutely: it is bounded near each inner point, and small enough towards each end."""
    if not all(end in (sp.oo, -sp.oo) or known.real(end) for end in (first, last)):
        return False
    if parts := pieces(body, x, first, last, known):
        return all(integral_converges(part, x, *ends, known) for part, *ends in parts)
    outside = known.without([x])
    for inside in known.between(x, first, last):
        if not regular(body, x, inside, BOUNDED):
            return False
        if has_gaussian_tails(body, x, outside):
            continue
        for end, other in ((first, last), (last, first)):
            if end.is_finite is not False and regular(body, x, outside, BOUNDED, at=end):
                continue
            above = other == sp.oo or end == -sp.oo or (end.is_finite and inside.positive(x - end))
            moved = body.xreplace({x: approaching(end, 1 if above else -1, FAR)})
            if not _falls_off(moved if end.is_infinite else moved / FAR**2, known):
                return False
    return True


def series_converges(
    term: sp.Expr, n: sp.Symbol, first: sp.Expr, last: sp.Expr, known: Known
) -> bool:
    if (
        last != sp.oo
        or not first.is_finite
        or any(n in atom.free_symbols for atom in outermost(term))
    ):
        return False
    if not _has_finite_terms(term, n, first, known):
        return False
    if term.free_symbols == {n} and term.has(sp.Pow(-1, n)):
        return bool(sp.Sum(term, (n, first, last)).is_convergent())
    ratio = sp.combsimp(term.xreplace({n: n + 1}) / term)
    try:
        shrinks = known.positive(1 - one_sided_limit(ratio, n, sp.oo, -1, known) ** 2)
    except NoLimit:
        shrinks = False
    return shrinks or _falls_off(term.xreplace({n: FAR}), known)


def _has_finite_terms(term: sp.Expr, n: sp.Symbol, first: sp.Expr, known: Known) -> bool:
    """A whole power xⁿ is finite whatever x is, and the rest must have no pole."""
    powers = {
        p: sp.Dummy()
        for p in term.atoms(sp.Pow)
        if p.exp.has(n) and not p.base.has(n) and p.exp.is_integer and p.exp.is_nonnegative
    }
    inside = known.between(n, first, sp.oo, strict=False)[0]
    return regular(term.xreplace(powers), n, inside, BOUNDED)


def _falls_off(function: sp.Expr, known: Known) -> bool:
    """Whether it is below 1/far^p in the end, for some p > 1."""

    def fast(term: sp.Expr) -> bool:
        size = sp.Add(*(_log_of_size(factor, known) for factor in sp.Mul.make_args(term)))
        far = sp.Dummy(positive=True)
        try:
            power = one_sided_limit(
                (size / sp.log(FAR)).xreplace({FAR: far}), far, sp.oo, -1, known
            )
        except NoLimit:
            return False
        return power == -sp.oo or known.positive(-1 - power)

    several = terms(function)
    return function == 0 or all(map(fast, several)) or (len(several) > 1 and fast(function))


def _log_of_size(factor: sp.Expr, known: Known) -> sp.Expr:
    """At least ln|factor|, up to a constant."""
    if FAR not in factor.free_symbols:
        return sp.S.Zero
    base, power = factor.as_base_exp()
    if isinstance(factor, sp.exp):
        return power if known.real(power) else sp.re(sp.expand(power))
    if (
        isinstance(base, BOUNDED_IF_REAL)
        and known.real(base.args[0])
        and power.is_positive
        and not isinstance(base, sp.erfc)
    ):
        return sp.S.Zero
    if not known.real(power):
        return sp.nan
    return power * sp.log(base if known.positive(base) else sp.Abs(base))


def pieces(body: sp.Expr, x: sp.Symbol, first: sp.Expr, last: sp.Expr, known: Known) -> list[tuple]:
    """The integral cut at a corner or a jump whose place is known, as (body, first, last)."""
    for node in sorted(outermost(body, SWITCHED), key=sp.default_sort_key):
        switch = switches(node)[0]
        if x not in switch.free_symbols:
            continue
        signs = {case.signs(switch) for case in known.between(x, first, last)}
        if len(signs) == 1 and (only := signs.pop()) and len(only) == 1:
            return [(body.xreplace({node: piece(node, *only)}), first, last)]
        if (root := linear_root(switch, x, known)) is not None and lies_between(
            root, first, last, known
        ):
            rate = switch.diff(x)
            if (direction := known.signs(rate)) and len(direction) == 1:
                (sign,) = direction
                return [
                    (body.xreplace({node: piece(node, -sign)}), first, root),
                    (body.xreplace({node: piece(node, sign)}), root, last),
                ]
    return []


def linear_root(function: sp.Expr, x: sp.Symbol, known: Known) -> sp.Expr | None:
    if any(x in atom.free_symbols for atom in outermost(function)) or not function.is_polynomial(x):
        return None
    rate = function.diff(x)
    if rate.has(x) or not known.nonzero(rate):
        return None
    root = -function.xreplace({x: sp.S.Zero}) / rate
    return root if known.real(rate) and known.real(function.xreplace({x: sp.S.Zero})) else None


def lies_between(value: sp.Expr, lower: sp.Expr, upper: sp.Expr, known: Known) -> bool:
    return (lower == -sp.oo or known.positive(value - lower)) and (
        upper == sp.oo or known.positive(upper - value)
    )
