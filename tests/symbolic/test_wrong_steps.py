"""Wrong steps are refused, by the numbers and also by the prover on its own."""

import pytest
import sympy as sp
from sympy import Derivative, Eq, Integral, Limit, Rational, Subs, cos, exp, log, oo, sin, sqrt
from sympy import KroneckerDelta as delta

from logitbook.symbolic import (
    Derivation,
    DerivationError,
    Det,
    Dot,
    PositiveDefinite,
    Vector,
    define,
    indices,
    product,
    total,
)
from logitbook.symbolic._prove.prover import Prover
from logitbook.symbolic._terms import patience

K, N = sp.symbols("K N", integer=True, positive=True)
k, j, l = indices("k j l", K)
(n,) = indices("n", N)
(zeroth,) = indices("r", K, first=0)
anywhere = sp.Symbol("q", integer=True)
x, z = sp.symbols("x z", real=True)
p, s = sp.symbols("p s", positive=True)
a, t, w, phi = (sp.IndexedBase(name, real=True) for name in ("a", "t", "w", "phi"))
f = sp.Function("f", real=True)
u, b = Vector("u", K), Vector("b", K)
A, B = PositiveDefinite("A", K), PositiveDefinite("B", K)
LINE = (-oo, oo)

hidden = define("h", x**2)
Z = define("Z", total(exp(a[l]), l))
activation = define("a", total(w[k, j] * phi[n, j], j), n, k)
area = define("F", Integral(x * z, (z, 0, 1)), x)
slope = define("g", Derivative(x * z, z), x)

WRONG = {
    "by 1e-12": (x + 1, x + 1 + Rational(1, 10**12)),
    "by 1e-20": (x + 1, x + 1 + Rational(1, 10**20)),
    "by 1e-60": (x + 1, x + 1 + Rational(1, 10**60)),
    "by 1e-12 in an integral": (Integral(exp(-p), (p, 0, oo)), 1 + Rational(1, 10**12)),
    "for negative arguments": (sqrt(x**2), x),
    "log of a square": (log(x**2), 2 * log(x)),
    "for two negative arguments": (sqrt(x * z), sqrt(x) * sqrt(z)),
    "only far away": (sp.Max(x, -1000), x),
    "a name hides a symbol": (Derivative(hidden, x), 0),
    "a name hides an array": (Derivative(Z, a[j]), 0),
    "a definition captures an index": (activation[n, j], total(w[j, j] * phi[n, j], j)),
    "an integral captures an argument": (area(z), Rational(1, 3)),
    "a derivative captures an argument": (slope(z), 2 * z),
    "a derivative by a dummy": (Derivative(total(a[l] ** 2, l), a[l]), total(2 * a[l], l)),
    "a delta outside the sum": (total(delta(k, j) * a[l], l), a[j]),
    "a delta beyond the range": (total(delta(k, zeroth) * a[k], k), a[zeroth]),
    "a delta of another range": (total(delta(k, n) * a[k], k), a[n]),
    "a delta of unknown range": (total(delta(k, anywhere) * a[k], k), a[anywhere]),
    "a delta against itself": (total(delta(k, j), k, j), 1),
    "a sum of products": (total(a[k] * t[k], k), total(a[k], k) * total(t[k], k)),
    "a square of a sum": (total(a[k], k) ** 2, total(a[k] ** 2, k)),
    "a transpose": (total(w[k, j] * a[k] * t[j], k, j), total(w[j, k] * a[k] * t[j], k, j)),
    "the wrong count": (total(a[n], k), N * a[n]),
    "a forgotten first term": (total(a[zeroth], zeroth), total(a[k], k)),
    "a product of signs": (sqrt(product(a[k] ** 2, k)), product(a[k], k)),
    "a product of integrals": (
        Integral(x, (x, 0, 1)) * Integral(x**2, (x, 0, 1)),
        Integral(x**3, (x, 0, 1)),
    ),
    "other limits": (Integral(f(x), (x, 0, 1)), Integral(f(x), (x, 0, 2))),
    "differentiating under the integral": (
        Derivative(Integral(sin(p * s) / s, (s, 0, oo)), p),
        Integral(cos(p * s), (s, 0, oo)),
    ),
    "a limit under the integral": (
        Limit(Integral(p * exp(-p * s), (s, 0, oo)), p, oo),
        Integral(Limit(p * exp(-p * s), p, oo), (s, 0, oo)),
    ),
    "a one-sided limit": (Limit(abs(x) / x, x, 0), 1),
    "a limit of a growing sum": (Limit(total(exp(a[n]), n) / N, N, oo), 0),
    "matrices commute": (Dot(u, A * B * b), Dot(u, B * A * b)),
    "a scale in a determinant": (Det(p * A), p * Det(A)),
    "a determinant of a sum": (Det(A + B), Det(A) + Det(B)),
    "a determinant is constant": (Derivative(Det(A + p * B), p), 0),
}


@pytest.mark.parametrize("case", WRONG)
def test_a_wrong_step_is_refused(case, either_way):
    before, after = WRONG[case]
    with pytest.raises(DerivationError, match="Step 1"):
        Derivation(before).step(after, "wrong")


def test_the_error_shows_the_point():
    with pytest.raises(DerivationError, match=r"wrong at x = -\d"):
        Derivation(sqrt(x**2)).step(x, "wrong")


def test_an_earlier_symbol_of_the_same_name_does_not_fix_the_sign():
    positive, real = sp.Symbol("twin", positive=True), sp.Symbol("twin", real=True)
    Derivation(positive + 1).step(1 + positive, "right")
    with pytest.raises(DerivationError, match=r"wrong at twin = -\d"):
        Derivation(sqrt(real**2)).assume(real, "wrong")


def test_numbers_never_prove_a_step():
    with pytest.raises(DerivationError, match="could not decide"):
        Derivation(sp.Max(x, -1000)).step(x, "true at every point that is tried")


def test_the_numbers_guard_the_prover(monkeypatch):
    monkeypatch.setattr(Prover, "equal", lambda *_: True)
    with pytest.raises(DerivationError, match="wrong at"):
        Derivation(total(delta(k, j) * a[k], k)).step(a[l], "a faulty rule")


def test_a_fact_about_rows_says_nothing_about_columns(either_way):
    rows = Eq(total(t[j, k], k), 1)
    Derivation(total(t[l, k], k)).step(1, "right", given=rows)
    with pytest.raises(DerivationError):
        Derivation(total(t[k, j], k)).step(1, "wrong", given=rows)


@pytest.mark.parametrize(
    "before",
    [
        Derivative(f(x), x),
        Integral(f(x), (x, 0, 1)),
        Subs(f(x), x, z),
    ],
    ids=["derivative", "integral", "elsewhere"],
)
def test_a_premise_holds_at_its_own_point_only(before, either_way):
    with pytest.raises(DerivationError):
        Derivation(before).step(0, "wrong", given=Eq(f(x), 0))


def test_a_premise_does_not_leak_into_an_identity(either_way):
    held = Integral(f(x) * exp(-p), (p, 0, oo))
    identity = Derivation(2 * held).step(2 * f(x), "right")
    with pytest.raises(DerivationError):
        Derivation(Derivative(held, x)).step(0, "wrong", given=[Eq(f(x), 0), identity])


def test_partial_derivatives_at_a_repeated_value_are_not_confused():
    by_x, by_z = (Subs(Derivative(f(x, z), by), (x, z), (0, 0)) for by in (x, z))
    with pytest.raises(DerivationError, match="repeats a value"):
        Derivation(by_x).step(by_z, "wrong")


def test_impossible_premises_are_refused():
    with pytest.raises(DerivationError, match="Can they all hold"):
        Derivation(x).step(7, "anything follows", given=[Eq(x, 7), Eq(x, 8)])


def test_lookalikes_are_refused():
    real, positive = sp.Symbol("mu", real=True), sp.Symbol(r"\mu", positive=True)
    with pytest.raises(DerivationError, match="both be printed"):
        Derivation(Derivative(real**2, positive)).step(0, "two symbols")
    twin = define("m", real**2)
    with pytest.raises(DerivationError, match="both be printed"):
        Derivation(Derivative(twin, positive)).step(0, "one of them is hidden")
    with pytest.raises(DerivationError, match="both be printed"):
        Derivation(define("y", a[k], k)[k]).assume(define("y", a[j], j)[j], "two names")
    with pytest.raises(DerivationError, match="both be printed"):
        Derivation(Derivative(a[1], sp.Symbol("a_1"))).step(0, "an entry and a symbol")


def test_conditions_are_shown():
    assert "for $p > 0$" in repr(Derivation(sqrt(p**2)).step(p, "the root of a square"))
    assert r"for $N = 1, 2, \dots$" in repr(Derivation(sqrt(N**2)).step(N, "a count"))
    given = Derivation(total(t[k], k)).step(1, "why", given=Eq(total(t[k], k), 1))
    user = Derivation(2 * total(t[k], k)).step(2, "why", given=given)
    assert r"for $\sum_{k} t_{k} = 1$" in repr(user)


@pytest.mark.parametrize("line", [x + 1 + 1e-20, 0.5, define("half", 0.5 * x)])
def test_floats_are_refused(line):
    with pytest.raises(DerivationError, match="not exact"):
        Derivation(x + 1).step(line, "a float")


def test_an_assumed_step_is_still_tried():
    with pytest.raises(DerivationError, match="wrong"):
        Derivation(1).assume(2, "by decree")
    formal = Derivation(1).assume(Integral(cos(x), (x, *LINE)), "formally", numeric=False)
    with pytest.raises(DerivationError, match="wrong"):
        formal.assume(2, "and back")
    with pytest.raises(DerivationError, match="wrong"):
        Derivation(1).assume(2, "it does have a value", numeric=False)
    with pytest.raises(DerivationError, match="could not be tried"):
        Derivation(0).assume(Integral(cos(p * s), (s, 0, oo)), "it diverges")


def test_an_approximation_is_not_an_equality():
    small = Derivation(sin(x)).approximate(x, "small angles", order=x**3, near=(x, 0))
    with pytest.raises(DerivationError, match="not an equality"):
        Derivation(2 * sin(x)).step(2 * x, "reused", given=small)
    with pytest.raises(DerivationError, match="wrong"):
        Derivation(sin(x)).step(small.result, "reused")
    with pytest.raises(DerivationError, match="could not decide"):
        Derivation(2 * sin(x)).approximate(3 * x, "misused", given=small)
    assert Derivation(2 * sin(x)).approximate(2 * x, "why", given=small).marks == {"approximate"}


@pytest.mark.parametrize(
    "before, after, order, near",
    [
        (sin(x), x, x**4, (x, 0)),
        (exp(x), 1 + x + x**2 / 3, x**3, (x, 0)),
        (abs(x), x, x**2, (x, 0)),
        (f(x), f(0), x**2, (x, 0)),
        (log(sp.gamma(p + 1)), p * log(p) - p, 1, (p, oo)),
    ],
)
def test_a_wrong_order_is_refused(before, after, order, near, either_way):
    with pytest.raises(DerivationError):
        Derivation(before).approximate(after, "wrong", order=order, near=near)


def test_a_wrong_inequality_is_refused(either_way):
    for larger, smaller in [(total(a[k], k), 0), (x**2, Rational(1, 10**9)), (x, x - z)]:
        with pytest.raises(DerivationError):
            Derivation(larger).at_least(smaller, "wrong")
    with pytest.raises(DerivationError):
        Derivation(Integral(exp(x), (x, 1, 0))).at_least(0, "backwards")
    with pytest.raises(DerivationError, match="cannot mix"):
        Derivation(p).at_least(0, "right").at_most(s, "right, but then p and s are unrelated")


@pytest.mark.parametrize(
    "after, change",
    [
        (Integral(exp(-4 * z**2), (z, *LINE)), 2 * z),  # no Jacobian
        (Integral(2 * exp(-4 * z**2), (z, 0, oo)), 2 * z),  # half of the range
        (Integral(2 * z * exp(-(z**4)), (z, *LINE)), z**2),  # not monotonic
    ],
)
def test_a_wrong_change_of_variable_is_refused(after, change, either_way):
    with pytest.raises(DerivationError):
        Derivation(Integral(exp(-(x**2)), (x, *LINE))).change_variable(after, "wrong", {x: change})


def test_a_positive_symbol_cannot_run_over_the_whole_line():
    with pytest.raises(DerivationError, match="does not hold"):
        Derivation(Integral(abs(p) * exp(-(p**2)), (p, *LINE))).step(0, "odd, if |p| = p")


def test_a_special_case_must_meet_the_conditions():
    root = Derivation(sqrt(p**2)).step(p, "why")
    assert root.at({p: 1 + x**2}).result == 1 + x**2
    with pytest.raises(DerivationError, match="needs p to be positive"):
        root.at({p: x})


def test_equal_slopes_are_not_enough(either_way):
    left = exp(-(x**2))
    slopes = Derivation(Derivative(left, x)).step(-2 * x * left, "why")
    limits = Derivation(Limit(left, x, oo)).step(0, "why")
    with pytest.raises(DerivationError):
        Derivation(left).same_slope_and_limit(left + 1, "wrong", slope=slopes, limit=limits)
    with pytest.raises(DerivationError):
        Derivation(2 * left).same_slope_and_limit(left, "wrong", slope=slopes, limit=limits)


def test_a_definition_cannot_hide_an_index():
    with pytest.raises(DerivationError, match="hide the index"):
        define("y", a[k] * t[j], k)


def test_an_endless_search_is_an_error(monkeypatch):
    def endless(*_):
        while True:
            pass

    monkeypatch.setattr(patience, "SECONDS", 0.2)
    monkeypatch.setattr(Prover, "equal", endless)
    with pytest.raises(DerivationError, match="could not decide within"):
        Derivation(x).step(x, "why")


def test_a_fact_is_not_used_beyond_its_range(either_way):
    with pytest.raises(DerivationError):
        Derivation(sp.Sum(t[k], (k, 0, K))).step(K + 1, "wrong", given=Eq(t[k], 1))
    with sp.evaluate(False):
        root = Derivation(sqrt(p**2)).step(p, "right")
        with pytest.raises(DerivationError):
            Derivation(Subs(root.start, p, -1)).step(-1, "wrong", given=root)
