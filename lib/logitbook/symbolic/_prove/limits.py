"""Limits: by continuity, or by SymPy's series once no leading coefficient can vanish.

SymPy takes every coefficient that is not plainly zero to be non-zero. So it finds that
pλ/(1 + pλ) tends to 1, which is false at λ = 0.
"""

from functools import cache, lru_cache

import sympy as sp
from sympy.series.gruntz import mrv_leadterm

from .algebra import in_few_functions
from .atoms import Opaque, hidden, outermost
from .ranges import NEGATIVE, POSITIVE
from .signs import Known
from .smoothness import CONTINUOUS, DOMAINS, ENTIRE, SMOOTH_IF_REAL, regular
from .switches import SWITCHED, piece, switches

UNFINISHED = (sp.Integral, sp.Limit, sp.Sum, sp.Piecewise, sp.AccumBounds, sp.nan, sp.zoo)
FAR, NEAR = sp.Symbol("@far", positive=True), sp.Symbol("@near", positive=True)


class NoLimit(Exception):
    """The limit was not found. The message, if there is one, says what would help."""


def approaching(point: sp.Expr, side: int, far: sp.Expr) -> sp.Expr:
    """A value that tends to `point` from the given side as `far` tends to infinity."""
    return -side * far if point.is_infinite else point + side / far


@lru_cache(maxsize=512)
def one_sided_limit(
    body: sp.Expr, x: sp.Symbol, point: sp.Expr, side: int, known: Known
) -> sp.Expr:
    close = body.xreplace({x: approaching(point, side, 1 / NEAR)})
    if regular(close, NEAR, known, CONTINUOUS, at=sp.S.Zero) and not _counts_terms(body, x):
        return close.xreplace({NEAR: sp.S.Zero})
    if any(x in atom.free_symbols for atom in outermost(body)):
        raise NoLimit
    body, back = hidden(body.xreplace({x: approaching(point, side, FAR)}), known.assumptions)
    # SymPy sees only what a symbol declares, so tell it what the premises say too.
    given = {
        s: sp.Dummy(**known.assumptions(s))
        for s in body.free_symbols - {*back, FAR}
        if known.bounds or known.nonzeros
    }
    back |= {dummy: symbol for symbol, dummy in given.items()}
    return _at_infinity(body.xreplace(given), back, known).xreplace(back)


def _counts_terms(body: sp.Expr, x: sp.Symbol) -> bool:
    return bool(x.is_integer) and any(
        x in atom.free_symbols for atom in body.atoms(Opaque, sp.Indexed)
    )


def _at_infinity(body: sp.Expr, back: dict, known: Known) -> sp.Expr:
    def sure(value: sp.Expr) -> sp.Expr:
        coefficient = _leading_coefficient(value)
        if not known.nonzero(coefficient.xreplace(back)):
            raise NoLimit(
                f"The limit depends on whether {coefficient.xreplace(back)} is zero. Declare a "
                "symbol positive=True, or pass an inequality as given=."
            )
        return coefficient

    def require_order(value: sp.Expr) -> None:
        """The size of `value` must be the same for all values of the parameters."""
        if value.is_Mul or value.is_Pow:
            for part in value.args if value.is_Mul else [value.base]:
                require_order(part)
        elif (
            value.has(FAR)
            and value.free_symbols != {FAR}
            and not isinstance(value, sp.exp | sp.gamma)
        ):
            sure(value)

    def require_growth(value: sp.Expr) -> None:
        """Inside an entire function, a part that stays bounded is harmless."""
        if value.free_symbols != {FAR} and not _limit(value).is_finite:
            require_order(value)

    def checked(node: sp.Expr) -> sp.Expr:
        if not node.has(FAR) or node == FAR:
            return node
        if isinstance(node, SWITCHED):
            switch = checked(switches(node)[0])
            signs = known.signs(sure(switch).xreplace(back))
            if signs not in (POSITIVE, NEGATIVE) or not switch.is_extended_real:
                raise NoLimit
            return checked(piece(node, *signs))
        node = node.func(*map(checked, node.args))
        if node.is_Pow and not (node.exp.is_Integer and node.exp > 0):
            require_order(node.base)
            if not node.exp.is_number:
                require_growth(node.exp * sp.log(node.base))
        elif isinstance(node, (*ENTIRE, *SMOOTH_IF_REAL)):
            require_growth(node.args[0])
        elif isinstance(node, sp.log | sp.gamma):
            require_order(node.args[0])
        elif node.func in DOMAINS:
            require_order(DOMAINS[node.func](node.args[0]))
        elif node.is_Function and node.free_symbols != {FAR}:
            raise NoLimit
        return node

    body = body.rewrite([sp.factorial, sp.binomial], sp.gamma)
    body = body.replace(
        sp.loggamma, lambda x: sp.log(sp.gamma(x)) if x.is_positive else sp.loggamma(x)
    )
    body = checked(sp.powsimp(body, combine="exp"))
    # SymPy knows the tail of erfc only.
    expanded, remainders = _with_gamma_expanded(body.rewrite(sp.erf, sp.erfc))
    value = _limit(expanded)
    # A sign left undecided in front of an infinity means that the answer depends on it.
    undecided = value.has(sp.oo, -sp.oo) and value not in (sp.oo, -sp.oo)
    if undecided or value.has(*UNFINISHED, *remainders):
        raise NoLimit
    if value.is_infinite:
        require_order(body)
    return value


def _limit(body: sp.Expr) -> sp.Expr:
    try:
        value = sp.limit(body, FAR, sp.oo)
    except (NotImplementedError, sp.PoleError, ValueError, TypeError):
        return sp.nan
    return sp.nan if value.has(sp.Limit) else value


def _leading_coefficient(value: sp.Expr) -> sp.Expr:
    value = value.rewrite("tractable", deep=True, limitvar=FAR)
    try:
        while value.has(FAR):
            value, power = mrv_leadterm(value, FAR)
            if not (power.is_number or power.is_positive or power.is_negative):
                raise NoLimit
    except (NotImplementedError, sp.PoleError, ValueError, TypeError):
        raise NoLimit from None
    return value.rewrite("intractable", deep=True)


@cache
def _log_gamma_series() -> sp.Lambda:
    x = sp.Dummy(positive=True)
    series = sp.loggamma(x).series(x, sp.oo, 6).removeO()
    return sp.Lambda(x, sp.expand(sp.expand_log(series)))


def _with_gamma_expanded(body: sp.Expr) -> tuple[sp.Expr, list[sp.Dummy]]:
    """Put SymPy's series for ln Γ in place of each large one, as `limit` does not manage to.

    The series keeps a remainder of unknown size, and the limit must not depend on it.
    """
    if not body.has(sp.gamma):
        return body, []
    body, remainders = body.replace(sp.gamma, lambda x: in_few_functions(sp.gamma(x))), []
    for atom in sorted(body.atoms(sp.gamma), key=sp.default_sort_key):
        (x,) = atom.args
        if x.is_positive and x.has(FAR) and _limit(x) == sp.oo:
            remainders.append(sp.Dummy(real=True))
            series = _log_gamma_series()(x) + remainders[-1] / x**5
            body = body.xreplace({atom: sp.exp(series)})
    if not remainders:
        return body, []
    # With every power as an exponential, the huge factors cancel before the limit is taken.
    body = body.replace(
        lambda e: e.is_Pow and e.base.is_positive and e.exp.has(FAR),
        lambda e: sp.exp(e.exp * sp.log(e.base)),
    )
    return sp.powsimp(sp.expand(body), combine="exp"), remainders
