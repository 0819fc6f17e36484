"""A rule proves its conditions, or they are shown, or the step is refused."""

import pytest
import sympy as sp
from sympy import (
    Derivative,
    Eq,
    I,
    Integral,
    Limit,
    Piecewise,
    Product,
    Rational,
    Subs,
    Sum,
    Trace,
    exp,
    log,
    oo,
    pi,
    sqrt,
)

from logitbook.symbolic import (
    Derivation,
    DerivationError,
    Det,
    Identity,
    PositiveDefinite,
    indices,
    product,
    total,
)

x, y, t, c = sp.symbols("x y t c", real=True)
p, alpha = sp.symbols("p alpha", positive=True)
lam, s = sp.Symbol("lambda", nonnegative=True), sp.Symbol("s", integer=True)
K, M, N, n = sp.symbols("K M N n", integer=True, positive=True)
r = sp.Symbol("r", integer=True, nonnegative=True)
k, j = indices("k j", K)
e, o = indices("e o", 2 * n + 1)
a = sp.IndexedBase("a", real=True)
A, one = PositiveDefinite("A", M), Identity("I", M)
P, Phi, v = sp.MatrixSymbol("P", M, M), sp.MatrixSymbol("Phi", N, M), sp.MatrixSymbol("v", M, 1)
LINE = (-oo, oo)


def equal(before, after, **options):
    return Derivation(before).step(after, "why", **options)


def close(before, after, order, near):
    return Derivation(before).approximate(after, "why", order=sp.S(order), near=near)


def typed(make):
    with sp.evaluate(False):
        return make()


REFUSED = {
    "BIC for a singular design": lambda: close(log(Det(p * Phi.T * Phi)), M * log(p), 1, (p, oo)),
    "BIC for a design that may be singular": lambda: close(
        log(Det(alpha * one + p * Phi.T * Phi)), M * log(p), 1, (p, oo)
    ),
    "BIC for an eigenvalue that may be zero": lambda: close(
        total(log(alpha + p * a[k] ** 2), k), K * log(p), 1, (p, oo)
    ),
    "an inverse under a limit": lambda: equal(Limit(Trace((p * P).I * P) * p, p, 0), M),
    "0/0 under an integral": lambda: equal(Integral((c * t + c) / (c * t + c), (t, 0, 1)), 1),
    "a power of zero": lambda: equal(Limit(lam**p, p, 0), 1),
    "a root of zero": lambda: equal(Limit(((c - 5) ** 2) ** (1 / n), n, oo), 1),
    "an index over a shorter range": lambda: equal(Product(a[k], (k, 1, j)), product(a[k], k)),
    "an index over an endless range": lambda: equal(
        Sum(1 / k, (k, 1, oo)) - Sum(1 / k, (k, 1, oo)), 0
    ),
    "a fact about another matrix": lambda: equal(Subs(A.T, A, P), P, given=equal(A.T, A)),
    "a limit across a cut": lambda: equal(Limit(log(-1 + I * x), x, 0), I * pi),
    "an order across a cut": lambda: close(sqrt(-1 + I * x), I, x, (x, 0)),
    "a slope across a cut": lambda: equal(Derivative(log(-1 + I * x), x), I / (-1 + I * x)),
    "a slope across a jump": lambda: equal(Derivative(sp.acot(x), x), -1 / (1 + x**2)),
    "an order of complex numbers": lambda: Derivation(I + 1).at_least(I, "why"),
    "an imaginary ratio": lambda: equal(
        Sum((2 * I) ** n, (n, 1, oo)) - Sum((2 * I) ** n, (n, 1, oo)), 0
    ),
    "a size that is given a value": lambda: equal(Subs(Trace(one), M, 2), M),
    "a size that is summed over": lambda: equal(Sum(Trace(one), (M, 1, 3)), 3 * M),
    "a matrix that lists its entries": lambda: equal(Det(sp.ImmutableMatrix([[2, x], [0, 3]])), 6),
    "half of an index": lambda: equal(total(sp.KroneckerDelta(e, (o + 1) / 2), e), 1),
}
SHOWN = {
    r"\lambda \ne 0": lambda: close(log(lam * N), log(N), 1, (N, oo)),
    r"c \ne 0": lambda: close(sp.sin(x), 0, c * x, (x, 0)),
    r"a_{s} \ne 0": lambda: equal(Sum(a[s] / a[s], (s, 1, r)), r),
    r"a_{k} = 0": lambda: equal(total(a[k], k), 0, given=Eq(a[k], 0)).at({k: 1}),
    r"c^{2} \ne 0": lambda: equal(Subs(Derivative(sqrt(x**2 + c**2), x), x, 0), 0),
    r"\ge 0$, $\lambda \ne 0": lambda: equal(lam**c * lam**-c, 1),
    r"\cos(x) \ne 0": lambda: equal(sp.tan(x) * sp.cos(x), sp.sin(x)),
    "r > 0": lambda: equal(sp.factorial(r), r * sp.factorial(r - 1)),
    r"\end{cases} \ne 0": lambda: equal(Piecewise((Trace(P.I * P), y > 0), (M, True)), M),
}
TRUE = [
    lambda: equal(Limit(p**alpha * log(p), p, 0), 0),
    lambda: equal(Integral(1 / sqrt(1 - t**2), (t, -1, 1)), pi),
    lambda: equal(Integral(exp(-(x**2) - y**2), (x, *LINE), (y, *LINE)), pi),
    lambda: equal(Integral(t ** Rational(-9, 10), (t, 0, 1)), 10),
    lambda: equal(Integral(t ** Rational(-11, 10), (t, 1, oo)), 10),
    lambda: equal(Integral(sp.cos(50 * t) ** 2, (t, 0, 2 * pi)), pi),
    lambda: equal(Integral(sp.Heaviside(t - 1000) * exp(1000 - t), (t, *LINE)), 1),
    lambda: equal(
        Integral(exp(-(t**2)) + 1000 * exp(-(10**6) * (t - 7) ** 2), (t, *LINE)), 2 * sqrt(pi)
    ),
    lambda: equal(Piecewise((1, Eq((x + y) / 3 * 3, x + y)), (0, True)), 1),
    lambda: equal(Piecewise((sp.sin(x) / x, sp.Ne(x, 0)), (1, True)) * x, sp.sin(x)),
    lambda: equal(Sum((-1) ** (n + 1) / n, (n, 1, oo)), log(2)),
    lambda: equal(Sum(1, (k, 1, j)), j),
    lambda: close(log(Det(alpha * one + p * A)), M * log(p), 1, (p, oo)),
    lambda: close(log(Det(alpha / p * one + A)), log(Det(A)), 1 / p, (p, oo)),
    lambda: close(total(log(alpha + p * exp(a[k])), k), K * log(p), 1, (p, oo)),
    lambda: equal(log(total(1 / (1 + exp(a[k])) + 1 / (1 + exp(-a[k])), k)), log(K)),
    lambda: Derivation(log(1 + exp(x))).at_least(x, "why"),
    lambda: equal(Limit(1 / (2 + (c * p + 1) / p**2), p, oo), Rational(1, 2)),
    lambda: equal(Sum(a[k], (k, 2, K)) + a[1], total(a[k], k)),
    lambda: equal(Trace(v.T * P * v), (v.T * P.T * v)[0, 0]),
    lambda: equal((sp.Identity(1) + v.T * v).I * v.T * v, 1 - 1 / (1 + v.T * v)),
]


@pytest.mark.parametrize("case", REFUSED)
def test_it_is_refused(case, either_way):
    with pytest.raises(DerivationError) as caught:
        typed(REFUSED[case])
    assert caught.value.__cause__ is None  # a rule refused it, and not a crash


@pytest.mark.parametrize("condition", SHOWN)
def test_the_condition_is_shown(condition):
    assert condition in repr(typed(SHOWN[condition])).splitlines()[-1]


@pytest.mark.parametrize("make", TRUE)
def test_it_is_proved_with_no_more_conditions(make):
    assert r"\ne 0$" not in repr(typed(make))


def test_slow_growth_is_not_called_wrong():
    with pytest.raises(DerivationError, match="seems") as caught:
        close(log(p) ** 5, 0, p ** Rational(1, 100), (p, oo))
    assert not caught.value.wrong


def test_bic_holds_once_the_design_has_full_rank():
    rank = sp.Ne(Det(Phi.T * Phi), 0)
    start = Derivation(log(Det(p * Phi.T * Phi)))
    done = start.approximate(M * log(p), "why", order=1, near=(p, oo), given=rank)
    assert "invertible" in repr(done)
