"""Replace names by their definitions, without letting a bound variable capture anything."""

import sympy as sp

from .errors import DerivationError
from .indexing import Index, is_plain_range
from .names import Named

Bindings = dict[sp.Symbol, sp.Expr]


def unfold(expression: sp.Basic, bindings: Bindings | None = None) -> sp.Expr:
    """An evaluated copy with no names in it, and with each bound symbol's value put in.

    Derivatives, sums, integrals and limits stay undone.
    """
    bindings = bindings or {}
    if isinstance(expression, sp.Symbol):
        return bindings.get(expression, expression)
    if isinstance(expression, Named):
        values = (unfold(argument, bindings) for argument in expression.args)
        inner = bindings | dict(zip(expression.parameters, values, strict=True))
        return unfold(expression.body, inner)
    if isinstance(expression, sp.Subs):
        if not all(isinstance(variable, sp.Symbol) for variable in expression.variables):
            raise DerivationError(f"Only a plain symbol can be given a value: {expression}.")
        values = (unfold(point, bindings) for point in expression.point)
        inner = bindings | dict(zip(expression.variables, values, strict=True))
        return unfold(expression.expr, inner)
    if isinstance(expression, sp.Sum | sp.Product | sp.Integral):
        return _unfold_ranges(expression, list(expression.limits), bindings)
    if isinstance(expression, sp.Derivative):
        return _unfold_derivative(expression.expr, differentiations(expression), bindings)
    if isinstance(expression, sp.Limit):
        body, variable, point, _ = expression.args
        safe = _uncaptured(variable, body, bindings)
        body = unfold(body, bindings | {variable: safe})
        return sp.Limit(body, safe, unfold(point, bindings), expression.args[3])
    if not expression.args or isinstance(expression, sp.IndexedBase):
        return expression
    return expression.func(*(unfold(argument, bindings) for argument in expression.args))


def differentiations(derivative: sp.Derivative) -> list[sp.Expr]:
    """The variables of a derivative, innermost first, with repeats."""
    return [v for v, count in derivative.variable_count for _ in range(int(count.doit()))]


def _arriving(body: sp.Basic, bindings: Bindings, besides: sp.Basic) -> set[sp.Basic]:
    """The symbols that will be free in `body` once the bindings are put in."""
    present = body.free_symbols - {besides}
    return present.union(*(bindings[s].free_symbols for s in present if s in bindings))


def _uncaptured(variable: sp.Symbol, body: sp.Basic, bindings: Bindings) -> sp.Symbol:
    """`variable` itself, or a primed copy if something on its way into `body` has its name."""
    taken = {str(symbol) for symbol in _arriving(body, bindings, variable)}
    name = variable.name
    while name in taken:
        name += "'"
    if name == variable.name:
        return variable
    if isinstance(variable, Index):
        return Index(name, *variable.span)
    return sp.Symbol(name, **variable.assumptions0)


def _unfold_ranges(whole: sp.Expr, limits: list[sp.Tuple], bindings: Bindings) -> sp.Expr:
    if not limits:
        return unfold(whole.function, bindings)
    *inner, outer = limits
    if len(outer) != 3:
        raise DerivationError(f"Give both limits, as in ({outer[0]}, -oo, oo), in {whole}.")
    lower, upper = unfold(outer[1], bindings), unfold(outer[2], bindings)
    variable = _uncaptured(outer[0], sp.Tuple(whole.function, *inner), bindings)
    if not isinstance(whole, sp.Integral) and is_plain_range(lower, upper):
        variable = Index(variable.name, lower, upper)
    elif not _may_run_over(variable, lower, upper, whole):
        raise DerivationError(
            f"{variable} runs from {lower} to {upper}, where what was declared about it does not "
            "hold. Use a symbol of its own for this variable."
        )
    body = _unfold_ranges(whole, inner, bindings | {outer[0]: variable})
    return whole.func(body, (variable, lower, upper))


def _may_run_over(variable: sp.Symbol, lower: sp.Expr, upper: sp.Expr, whole: sp.Expr) -> bool:
    ends = (lower, upper)
    if isinstance(whole, sp.Integral) and variable.is_rational:
        return False
    if not isinstance(whole, sp.Integral) and variable.is_positive:
        return all(end.is_extended_positive for end in ends)
    if variable.is_nonnegative:
        return all(end.is_extended_nonnegative for end in ends)
    if variable.is_nonpositive:
        return all(end.is_extended_nonpositive for end in ends)
    return True


def _unfold_derivative(body: sp.Expr, variables: list[sp.Expr], bindings: Bindings) -> sp.Expr:
    if not variables:
        return unfold(body, bindings)
    *inner, variable = variables
    if isinstance(variable, sp.Indexed):
        array = variable.base.label
        if any(array in bindings[s].free_symbols for s in body.free_symbols if s in bindings):
            raise DerivationError(f"A derivative by {variable} cannot take {array} as an argument.")
        return sp.Derivative(_unfold_derivative(body, inner, bindings), unfold(variable, bindings))
    if not isinstance(variable, sp.Symbol) or variable.is_integer:
        raise DerivationError(
            f"Differentiate by a real symbol or an entry of an array, not by {variable}."
        )
    point = bindings.get(variable, variable)
    safe = _uncaptured(variable, body, bindings)
    slope = sp.Derivative(_unfold_derivative(body, inner, bindings | {variable: safe}), safe)
    return slope if safe == point else sp.Subs(slope, safe, point)
