"""Decide whether an expression with no calculus left in it is identically zero.

`simplify` alone misses true zeros and hangs on others, so cheaper routes come first. Each route
only rewrites the expression into an equal one: it may fail to reach zero, but not reach it wrongly.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

import sympy as sp


def terms(expression: sp.Expr) -> list[sp.Expr]:
    """Multiply out the brackets, but leave denominators and functions' arguments alone."""
    if expression.is_Add:
        return [term for argument in expression.args for term in terms(argument)]
    if expression.is_Mul:
        return [sp.Mul(*choice) for choice in product(*map(terms, expression.args))]
    if expression.is_Pow and expression.exp.is_Integer and expression.exp > 0:
        choices = product(terms(expression.base), repeat=int(expression.exp))
        return list(sp.Add.make_args(sp.Add(*(sp.Mul(*choice) for choice in choices))))
    if isinstance(expression, sp.exp):
        return [sp.Mul(*map(sp.exp, terms(expression.args[0])))]
    return [expression]


def vanishes(expression: sp.Expr, *, thorough: bool) -> bool:
    """True if the expression is proved zero. False means only that it was not."""
    if expression.has(sp.nan, sp.zoo, sp.oo, -sp.oo):
        return False
    if expression == 0 or _is_hopeless(expression):
        return expression == 0
    return any(form == 0 for form in _rewritings(expression, thorough))


def _is_hopeless(expression: sp.Expr) -> bool:
    """Whether it is plainly not zero at one point. This only saves a search: it proves nothing."""
    symbols = sorted(expression.free_symbols, key=sp.default_sort_key)

    def value(digits: int) -> sp.Expr:
        point = {}
        for n, x in enumerate(symbols):
            size = (
                2 * (n % 3) + 2 + (not x.is_even)
                if x.is_integer
                else sp.Float(sp.Rational(n + 2, 2 * n + 5), digits)
            )
            point[x] = sp.S(-size if x.is_nonpositive else size) * (sp.I if x.is_imaginary else 1)
        return abs(expression.xreplace(point).evalf(digits))

    try:
        rough, fine = value(30), value(50)
    except (TypeError, ValueError, ZeroDivisionError):
        return False
    return bool(fine.is_Float and rough.is_Float and abs(rough - fine) < fine / 10**10)


def _rewritings(expression: sp.Expr, thorough: bool) -> Iterator[sp.Expr]:
    expression = in_few_functions(expression)
    yield _as_polynomial(expression)
    yield numerator(_with_merged_exponents(expression))
    if expression.has(sp.sin, sp.cos, sp.tan):
        yield _as_polynomial(expression.rewrite([sp.sin, sp.cos, sp.tan], sp.exp))
    # `simplify` solves the conditions of a Piecewise, and misses periodic solutions.
    if thorough and not expression.has(sp.Piecewise):
        yield sp.simplify(expression)
        yield sp.simplify(expression.rewrite(sp.asinh, sp.log).rewrite(sp.exp))


def in_few_functions(expression: sp.Expr) -> sp.Expr:
    expression = expression.rewrite([sp.tanh, sp.sinh, sp.cosh], sp.exp).rewrite(sp.erfc, sp.erf)
    if not expression.has(sp.factorial, sp.binomial, sp.beta, sp.loggamma, sp.gamma):
        return expression
    expression = expression.rewrite([sp.factorial, sp.binomial], sp.gamma)
    expression = expression.replace(sp.beta, lambda a, b: sp.beta(a, b).rewrite(sp.gamma))
    expression = expression.replace(
        lambda e: isinstance(e, sp.loggamma) and e.args[0].is_positive,
        lambda e: sp.log(sp.gamma(e.args[0])),
    )
    return expression.replace(sp.gamma, _shifted_gamma)


def _shifted_gamma(argument: sp.Expr) -> sp.Expr:
    """Γ(x + 2) as (x + 1) x Γ(x), but only down to an argument that is known to miss the poles."""
    argument = sp.expand(argument)
    whole, rest = argument.as_coeff_Add(rational=True)
    lowest = sp.floor(whole)
    if not (rest + whole - lowest).is_positive and rest.is_integer:
        lowest -= 1
    if not 0 < abs(lowest) <= 50:
        return sp.gamma(argument)
    return sp.rf(argument - lowest, lowest).expand(func=True) * sp.gamma(argument - lowest)


def numerator(expression: sp.Expr) -> sp.Expr:
    top, bottom = sp.together(expression).as_numer_denom()
    return sp.nan if bottom == 0 else sp.expand(top)


def _factored_inside(expression: sp.Expr) -> sp.Expr:
    """Factor under roots and logarithms, so that equal ones come to look the same."""
    if not expression.args or not isinstance(expression, sp.Expr):
        return expression
    expression = expression.func(*map(_factored_inside, expression.args))
    if expression.is_Pow and not expression.exp.is_Integer:
        base, power = _factor(expression.base), expression.exp
        if base.is_positive and not power.is_number:
            return sp.exp(sp.expand(power * _split_log(base)))
        return sp.expand_power_base(base**power, deep=False)
    if isinstance(expression, sp.log):
        return _split_log(_factor(expression.args[0]))
    if isinstance(expression, sp.Function) and not isinstance(expression, sp.exp | sp.Piecewise):
        return expression.func(*map(_factor, expression.args))
    return expression


def _factor(expression: sp.Expr) -> sp.Expr:
    return sp.factor(sp.together(expression))


def factored(expression: sp.Expr) -> sp.Expr:
    """Over one denominator and in factors. To SymPy, exp(1000x) would have degree 1000."""
    plain, back = without_exponentials(expression)
    return _factor(plain).xreplace(back)


def _split_log(argument: sp.Expr) -> sp.Expr:
    return sp.expand_log(sp.log(argument), factor=True)


def _as_polynomial(expression: sp.Expr) -> sp.Expr:
    """Treat each independent exponential as a variable: the route for softmax and sigmoid."""
    for _ in range(2):  # the first round can turn powers into new exponentials
        expression, back = without_exponentials(expression)
        expression = _factored_inside(expression).xreplace(back)
    expression, _ = without_exponentials(expression)
    return numerator(expression)


def without_exponentials(expression: sp.Expr) -> tuple[sp.Expr, dict[sp.Dummy, sp.Expr]]:
    exponents = {
        e: [t.as_coeff_Mul(rational=True) for t in sp.Add.make_args(sp.expand(e.args[0])) if t != 0]
        for e in expression.atoms(sp.exp)
    }
    steps: dict[sp.Expr, sp.Expr] = {}  # the largest that divides every multiple of a unit
    for multiple, unit in (pair for pairs in exponents.values() for pair in pairs):
        steps[unit] = abs(multiple.gcd(steps.get(unit, multiple)))
    variable = {
        unit: sp.Dummy(positive=True) if unit.is_real else sp.Dummy()
        for unit in sorted(steps, key=sp.default_sort_key)
    }
    forth = {
        e: sp.Mul(*(variable[unit] ** (multiple / steps[unit]) for multiple, unit in pairs))
        for e, pairs in exponents.items()
    }
    back = {variable[unit]: sp.exp(unit * steps[unit]) for unit in variable}
    return expression.xreplace(forth), back


def _with_merged_exponents(expression: sp.Expr) -> sp.Expr:
    """Give each term one exponential, over a common denominator: the route for Gaussians."""
    exponentials: dict[sp.Expr, sp.Dummy] = defaultdict(sp.Dummy)
    merged = []
    for term in terms(_factored_inside(expression)):
        factors = sp.Mul.make_args(term)
        exponent = sp.Add(*(f.args[0] for f in factors if isinstance(f, sp.exp)))
        rest = sp.Mul(*(f for f in factors if not isinstance(f, sp.exp)))
        if sp.E in factors:
            exponent, rest = exponent + 1, rest / sp.E
        merged.append(rest * exponentials[sp.cancel(sp.expand(exponent))])
    return sp.Add(*merged)
