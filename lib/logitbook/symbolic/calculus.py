"""Integrals, limits and changes of variable, with SymPy's silent shortcuts turned off."""

from functools import cache

import sympy as sp
from sympy.core.function import AppliedUndef

from .errors import DerivationError
from .sums import Total
from .unfolding import unfold

JUMPS = (sp.Piecewise, sp.sign, sp.floor, sp.ceiling, sp.Heaviside, sp.DiracDelta)
KINKS = (sp.Abs, sp.Max, sp.Min)
UNFINISHED = (sp.Integral, sp.Limit, sp.Sum, sp.Piecewise, sp.AccumBounds, sp.nan, sp.zoo)


class Unknown(sp.Function):
    """A function of which nothing is known but its name: `orders` counts its derivatives."""

    source: object
    orders: tuple[int, ...]
    is_number = False

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        orders = tuple(n + (place == argindex) for place, n in enumerate(self.orders, start=1))
        return unknown(self.source, orders, "real" if self.is_real else "commutative")(*self.args)


@cache
def unknown(source: object, orders: tuple[int, ...], sign: str) -> type[Unknown]:
    attributes = {"source": source, "orders": orders, f"is_{sign}": True}
    return type(f"{source}{list(orders)}", (Unknown,), attributes)


def _depends_opaquely(expression: sp.Expr, variable: sp.Symbol, *kinds: type) -> bool:
    atoms = expression.atoms(Unknown, AppliedUndef, Total, *kinds)
    return any(variable in atom.free_symbols for atom in atoms)


def running_over(lower: sp.Expr, upper: sp.Expr) -> sp.Symbol:
    """A variable of integration that carries what the range says about its sign."""
    positive = lower.is_extended_nonnegative and upper.is_extended_nonnegative
    return sp.Symbol("@x", **{"positive" if positive else "real": True})


@cache
def closed_form(
    integrand: sp.Expr, variable: sp.Symbol, lower: sp.Expr, upper: sp.Expr
) -> sp.Expr | None:
    """The definite integral, if SymPy finds it with no side conditions."""
    if _depends_opaquely(integrand, variable, sp.erf, sp.erfc):
        return None  # SymPy searches for minutes on these, and finds nothing
    end = sp.Symbol("@end", real=True)
    if lower == -sp.oo and upper.is_real and upper != end and not integrand.has(end):
        cumulative = closed_form(integrand, variable, lower, end)  # found once, for every use of Φ
        if cumulative is not None:
            return cumulative.xreplace({end: upper})
    x = running_over(lower, upper)
    integrand = integrand.xreplace({variable: x})
    sigmoid = any(p.exp.is_negative and p.base.has(sp.exp) for p in integrand.atoms(sp.Pow))
    if sigmoid and any(e.args[0].diff(x, 2) != 0 for e in integrand.atoms(sp.exp)):
        return None  # likewise for a sigmoid against a Gaussian
    # SymPy's integrator does not know arrays or our sums; to it they are just constants.
    constants = sorted(integrand.atoms(sp.Indexed, Total, Unknown), key=sp.default_sort_key)
    forth = {c: sp.Dummy(positive=c.is_positive, real=c.is_real) for c in constants}
    integrand = sp.powsimp(integrand.xreplace(forth))
    value = _up_to(integrand, x, end) if (lower, upper) == (-sp.oo, end) else None
    if value is None:
        value = sp.integrate(integrand, (x, lower, upper))
    if value.has(*UNFINISHED):
        value = sp.simplify(value)
    if value.has(*UNFINISHED, sp.oo, -sp.oo):
        return None
    return value.xreplace({dummy: constant for constant, dummy in forth.items()})


def _up_to(integrand: sp.Expr, x: sp.Symbol, end: sp.Symbol) -> sp.Expr | None:
    """By an antiderivative with no pole or jump, which is tidier than SymPy's general method."""
    primitive = sp.integrate(integrand, x)
    if not primitive.is_real or primitive.has(*JUMPS, *UNFINISHED):
        return None
    return primitive.xreplace({x: end}) - one_sided_limit(primitive, x, -sp.oo, 1)


def sides(limit: sp.Limit) -> tuple[int, ...]:
    """From where the point is approached: +1 from above, -1 from below.

    SymPy's default is one-sided and prints as if it were not. Here it means both sides,
    unless the variable's sign allows only one.
    """
    _, variable, point, direction = limit.args
    if point.is_infinite:
        return (-1,) if point == sp.oo else (1,)
    if str(direction) == "-" or (point == 0 and variable.is_nonpositive):
        return (-1,)
    return (1,) if point == 0 and variable.is_nonnegative else (1, -1)


def approaching(point: sp.Expr, side: int, far: sp.Expr) -> sp.Expr:
    """A value that tends to `point` from the given side as `far` tends to infinity."""
    return -side * far if point.is_infinite else point + side / far


def one_sided_limit(body: sp.Expr, variable: sp.Symbol, point: sp.Expr, side: int) -> sp.Expr:
    """The limit, or NaN if SymPy cannot find it."""
    if _depends_opaquely(body, variable):
        return sp.nan
    far = sp.Symbol("@far", positive=True)
    constants = sorted(body.atoms(sp.Indexed, Total, Unknown), key=sp.default_sort_key)
    forth = {c: sp.Dummy(positive=c.is_positive, real=c.is_real) for c in constants}
    body = body.xreplace(forth).xreplace({variable: approaching(point, side, far)})
    body = body.rewrite(sp.erf, sp.erfc)  # SymPy knows the tail of erfc only
    body, remainders = _with_gamma_expanded(body, far)
    try:
        value = sp.limit(body, far, sp.oo)
    except (NotImplementedError, sp.PoleError):
        return sp.nan
    # A sign left undecided in front of an infinity means that the answer depends on it.
    undecided = value.has(sp.oo, -sp.oo) and value not in (sp.oo, -sp.oo)
    if undecided or value.has(*UNFINISHED, *remainders):
        return sp.nan
    return value.xreplace({dummy: constant for constant, dummy in forth.items()})


@cache
def _log_gamma_series() -> sp.Lambda:
    x = sp.Dummy(positive=True)
    series = sp.loggamma(x).series(x, sp.oo, 6).removeO()
    return sp.Lambda(x, sp.expand(sp.expand_log(series)))


def _with_gamma_expanded(body: sp.Expr, far: sp.Symbol) -> tuple[sp.Expr, list[sp.Dummy]]:
    """Put SymPy's series for ln Γ in place of each large one, as `limit` does not manage to.

    The series keeps a remainder of unknown size, and the limit must not depend on it.
    """
    body = body.rewrite([sp.factorial, sp.binomial], sp.gamma)
    body = body.replace(
        sp.loggamma, lambda x: sp.log(sp.gamma(x)) if x.is_positive else sp.loggamma(x)
    )
    body = body.replace(sp.gamma, lambda x: sp.expand_func(sp.gamma(sp.expand(x))))
    remainders = []
    for atom in sorted(body.atoms(sp.gamma), key=sp.default_sort_key):
        (x,) = atom.args
        if x.is_positive and x.has(far) and sp.limit(x, far, sp.oo) == sp.oo:
            remainders.append(sp.Dummy(real=True))
            series = _log_gamma_series()(x) + remainders[-1] / x**5
            body = body.xreplace({atom: sp.exp(series)})
    if not remainders:
        return body, []
    # With every power as an exponential, the huge factors cancel before the limit is taken.
    body = body.replace(
        lambda e: e.is_Pow and e.base.is_positive and e.exp.has(far),
        lambda e: sp.exp(e.exp * sp.log(e.base)),
    )
    return sp.powsimp(sp.expand(body), combine="exp"), remainders


def changed_variables(old: sp.Expr, new: sp.Expr, change: dict[sp.Symbol, sp.Expr]) -> sp.Expr:
    """`old` with its integral rewritten over the variables and range of the one in `new`."""
    used = sp.Tuple(*change.values()).free_symbols
    sources = [i for i in old.atoms(sp.Integral) if set(change) <= set(i.variables)]
    targets = {
        tuple(limit for limit in integral.limits if limit[0] in used)
        for integral in new.atoms(sp.Integral)
    }
    targets = {limits for limits in targets if len(limits) == len(change)}
    if not sources or len(targets) != 1:
        raise DerivationError(
            f"A change of variable needs an integral over {list(change)} in the line before, "
            "and one over the new variables in this line."
        )
    (limits,) = targets
    return old.xreplace({source: _changed(source, limits, change) for source in sources})


def _changed(integral: sp.Integral, limits: tuple, change: dict[sp.Symbol, sp.Expr]) -> sp.Expr:
    variables = [limit[0] for limit in limits]
    old = [limit for limit in integral.limits if limit[0] in change]
    place = integral.limits.index(old[0])
    before, after = integral.limits[:place], integral.limits[place + len(old) :]
    inner = sp.Integral(integral.function, *before) if before else integral.function
    if any(limit[0] in change for limit in after):
        raise DerivationError("Variables that change together must be integrated in a row.")
    if (inner.free_symbols - set(change)) & set(variables):
        raise DerivationError(f"The integrand already holds one of {variables}; use a new symbol.")
    if len(change) == 1:
        jacobian = _stretch(change[old[0][0]], limits[0], old[0])
    else:
        matrix = sp.Matrix(list(change.values())).jacobian(variables)
        whole_space = all(limit[1:] == (-sp.oo, sp.oo) for limit in (*old, *limits))
        if not whole_space or matrix.has(*variables) or not matrix.det().is_nonzero:
            raise DerivationError(
                "Several variables can change only by an invertible linear map of the whole space."
            )
        jacobian = sp.Abs(matrix.det())
    return sp.Integral(unfold(inner, change) * jacobian, *limits, *after)


def _stretch(value: sp.Expr, new: tuple, old: tuple) -> sp.Expr:
    """The factor d(old)/d(new), once the map is shown to take one range smoothly onto the other."""
    variable, lower, upper = new
    p = sp.Dummy(positive=True)
    if lower.is_infinite:
        inside = sp.Dummy(real=True) if upper.is_infinite else upper - p
    else:
        inside = lower + p if upper.is_infinite else (lower + upper * p) / (1 + p)
    slope = value.diff(variable)
    height, tilt = (sp.factor(e.xreplace({variable: inside})) for e in (value, slope))
    monotonic = tilt.is_nonnegative or tilt.is_nonpositive
    if value.has(*JUMPS) or not (height.is_real and monotonic and (upper > lower) == sp.true):
        raise DerivationError(f"Could not show that {value} is smooth and monotonic in {variable}.")
    ends = [one_sided_limit(value, variable, *end) for end in ((lower, 1), (upper, -1))]
    for orientation in (1, -1):
        pairs = zip(ends[::orientation], old[1:], strict=True)
        if all(end == wanted or sp.simplify(end - wanted) == 0 for end, wanted in pairs):
            return orientation * slope
    raise DerivationError(
        f"As {variable} runs from {lower} to {upper}, {old[0]} runs from {ends[0]} to {ends[1]}, "
        f"and not from {old[1]} to {old[2]}."
    )
