"""False steps at the edges of the rules. Each is refused, or printed truthfully."""

import pytest
import sympy as sp
from sympy import (
    Abs,
    Derivative,
    Heaviside,
    Integral,
    KroneckerDelta,
    Limit,
    Max,
    Ne,
    Piecewise,
    Rational,
    S,
    Subs,
    Sum,
    atan,
    cos,
    exp,
    log,
    oo,
    pi,
    sin,
    sqrt,
    tan,
)

from logitbook.symbolic import (
    Derivation,
    DerivationError,
    Det,
    Dot,
    Identity,
    PositiveDefinite,
    Vector,
    define,
    indices,
    total,
)

x, y, t, u, c = sp.symbols("x y t u c", real=True)
p, q, alpha = sp.symbols("p q alpha", positive=True)
lam = sp.Symbol("lambda", nonnegative=True)
z = sp.Symbol("z")
K, M, N, m, n = sp.symbols("K M N m n", integer=True, positive=True)
r = sp.Symbol("r", integer=True, nonnegative=True)
i = sp.Symbol("i", integer=True)
k, j = indices("k j", K)
a, b = sp.IndexedBase("a", real=True), sp.IndexedBase("b", real=True)
A, B, Id = PositiveDefinite("A", M), PositiveDefinite("B", M), Identity("I", M)
v, w = Vector("v", M), Vector("w", M)
D = Derivation
pytestmark = pytest.mark.usefixtures("either_way")


def eq(left, right, **options):
    return D(left).step(right, "claimed", **options)


def by_slope(left, right, slope, point, value):
    return D(left).same_slope_and_limit(
        right,
        "same slope, same limit",
        slope=eq(Derivative(left, x), slope),
        limit=eq(Limit(left, x, point), value),
    )


def refused():
    return pytest.raises(DerivationError)


def page(make):
    """What the reader sees, or None if the step is refused."""
    try:
        with sp.evaluate(False):
            return repr(make())
    except DerivationError:
        return None


def test_slope_atan_add():
    """x = 3: the sides differ by pi"""
    with refused(), sp.evaluate(False):
        by_slope(
            atan((2 * x + 1) / (2 - x)),
            atan(x) + atan(Rational(1, 2)),
            1 / (1 + x**2),
            0,
            atan(Rational(1, 2)),
        )


def test_slope_atan_recip():
    """x = -3: the sides differ by pi"""
    with refused(), sp.evaluate(False):
        by_slope(atan(1 / (x + 2)), pi / 2 - atan(x + 2), -1 / (1 + (x + 2) ** 2), oo, 0)


def test_slope_log_exp_i():
    """x = 4: the sides differ by 2 pi i"""
    with refused(), sp.evaluate(False):
        by_slope(log(exp(sp.I * x)), sp.I * x, sp.I, 0, 0)


def test_ineq_inverse():
    """A = I/2 gives -2 v.v"""
    with refused(), sp.evaluate(False):
        D(Dot(v, (A - Id) ** -1 * v)).at_least(0, "r")


def test_ineq_inverse2():
    """A = I, B = 100 I gives -v.v"""
    with refused(), sp.evaluate(False):
        D(Dot(v, (A - B / 50) ** -1 * v)).at_least(0, "r")


def test_lim_param_nonneg():
    """lambda = 0: the limit is 0"""
    with refused(), sp.evaluate(False):
        eq(Limit(p * lam / (alpha + p * lam), p, oo), 1)


def test_lim_ratio_tie():
    """c = 0: the limit is 1/2"""
    with refused(), sp.evaluate(False):
        eq(Limit((c * p + 1) / ((c * p) + 2), p, oo), 1)


def test_lim_precision_sum():
    """a = 0: the limit is 1/alpha"""
    with refused(), sp.evaluate(False):
        eq(Limit(1 / (alpha + p * total(a[k] ** 2, k)), p, oo), 0)


def test_ord_bic():
    """lambda = 0: the error is ln N"""
    with refused(), sp.evaluate(False):
        D(log(alpha + N * lam)).approximate(log(N), "r", order=S(1), near=(N, oo))


def test_ord_shrink():
    """lambda = 0: the error is 1"""
    with refused(), sp.evaluate(False):
        D(1 / (1 + N * lam)).approximate(0, "r", order=1 / N, near=(N, oo))


def test_ord_sqrt():
    """c = 0: the error is |x|"""
    with refused(), sp.evaluate(False):
        D(sqrt(c**2 + x**2)).approximate(Abs(c), "r", order=x**2, near=(x, 0))


def test_sum_count():
    """m = 5, n = 1: 0 against -3"""
    with refused(), sp.evaluate(False):
        eq(Sum(1, (i, m, n)), n - m + 1)


def test_sum_from3():
    """K = 1: 0 against -2"""
    with refused(), sp.evaluate(False):
        eq(Sum(i, (i, 3, K)), K * (K + 1) / 2 - 3)


def test_pw_cond_sin():
    """p = 7: 1 against 0"""
    with refused(), sp.evaluate(False):
        eq(Piecewise((1, sin(p) > 0), (0, True)), Piecewise((1, p < pi), (0, True)))


def test_pw_derivative_at_patch():
    """the derivative at 0 is 1/2"""
    with refused(), sp.evaluate(False):
        eq(
            Derivative(Piecewise(((exp(x) - 1) / x, Ne(x, 0)), (1, True)), x),
            Piecewise(((x * exp(x) - exp(x) + 1) / x**2, Ne(x, 0)), (0, True)),
        )


def test_sympy_29792_small():
    """the integral is +2 exp(-16); sympy/sympy#29792"""
    with refused(), sp.evaluate(False):
        eq(Integral(exp(-16) * sqrt(5 - t) * sqrt(1 / (5 - t)), (t, 0, 2)), -2 * exp(-16))


def test_approx_sympy_bug():
    """the integral is +2; sympy/sympy#29792"""
    with refused(), sp.evaluate(False):
        D(Integral(sqrt(5 - t) * sqrt(1 / (5 - t)), (t, 0, 2)) + sin(x)).approximate(
            -2 + x, "put it in", given=D(sin(x)).approximate(x, "r", order=x**3, near=(x, 0))
        )


def test_at_det():
    """A still has size M"""
    with refused(), sp.evaluate(False):
        eq(Det(p * A), p**M * Det(A)).at({M: 2})


def test_at_delta():
    """j still runs to K"""
    with refused(), sp.evaluate(False):
        eq(total(KroneckerDelta(j, k) * a[k], k), a[j]).at({K: 1})


def test_int_cauchy_symmetry():
    """the Cauchy distribution has no mean"""
    with refused(), sp.evaluate(False):
        (
            lambda I: (
                D(I)
                .step(I / 2 + I / 2, "halve")
                .step(
                    0,
                    "odd",
                    given=D(I).change_variable(
                        Integral(-u / (pi * (1 + u**2)), (u, -oo, oo)), "reflect", {x: -u}
                    ),
                )
            )
        )(Integral(x / (pi * (1 + x**2)), (x, -oo, oo)))


def test_int_cauchy_sym2():
    """both integrals diverge"""
    with refused(), sp.evaluate(False):
        D(
            Integral(x / (1 + x**2), (x, -oo, oo)) + Integral(t / (1 + t**2), (t, -oo, oo))
        ).change_variable(
            Integral(-u / (1 + u**2), (u, -oo, oo)) + Integral(t / (1 + t**2), (t, -oo, oo)),
            "reflect",
            {x: -u},
        ).step(0, "cancel")


def test_int_pole_param2():
    """c = 5/2: diverges, against -4"""
    with refused(), sp.evaluate(False):
        eq(Integral(1 / (t - c) ** 2, (t, 2, 3)), 1 / (2 - c) - 1 / (3 - c))


def test_int_sec2():
    """x = 4: diverges, against a negative number"""
    with refused(), sp.evaluate(False):
        eq(Integral(1 / cos(t / 2) ** 2, (t, 0, x)), 2 * tan(x / 2))


def test_int_formal_shift():
    """infinity minus infinity, marked formal"""
    with refused(), sp.evaluate(False):
        D(Integral(1, (x, -oo, oo)) - Integral(1, (x, -oo, oo))).step(0, "cancel", numeric=False)


def test_sum_inf_minus_inf():
    """both sums diverge"""
    with refused(), sp.evaluate(False):
        eq(Sum(sin(n), (n, 1, oo)) - Sum(sin(m), (m, 1, oo)), 0)


def test_pw_abs_slope_at_0():
    """no derivative at 0"""
    with refused(), sp.evaluate(False):
        eq(Subs(Derivative(Abs(x), x), x, 0), 0)


def test_pw_relu_slope_at_0():
    """no derivative at 0"""
    with refused(), sp.evaluate(False):
        eq(Subs(Derivative(Max(x, 0), x), x, 0), Rational(1, 2))


def test_lim_sign_point():
    """no limit at c = 0"""
    with refused(), sp.evaluate(False):
        eq(Limit(sp.sign(x), x, c), sp.sign(c))


def test_lim_heavi_point():
    """no limit at c = 0"""
    with refused(), sp.evaluate(False):
        eq(Limit(Heaviside(x), x, c), Heaviside(c))


def test_at_inf():
    """infinity minus infinity"""
    with refused(), sp.evaluate(False):
        eq(z - z, 0).at({z: oo})


def test_print_log_base_x():
    """prints d/dp ln p = 1/(p ln 2)"""
    shown = page(lambda: eq(Derivative(log(p, 2), p), 1 / (p * log(2))))
    assert shown is None or "\\frac{d}{dp} \\ln p" not in shown


def test_print_i_index():
    """the imaginary unit and an index i"""
    shown = page(lambda: (lambda I: eq(total(sp.I**2, I), -K))(indices("i", K)[0]))
    assert shown is None or "\\sum_{i} i^{2}" not in shown


def test_print_pi_symbol():
    """the constant and a symbol pi"""
    shown = page(lambda: (lambda P: eq(P + sin(pi), P))(sp.Symbol("pi", positive=True)))
    assert shown is None or "\\pi + \\sin(\\pi)" not in shown


def test_print_e_symbol():
    """the constant and a symbol e"""
    shown = page(lambda: (lambda E: eq(Derivative(exp(x), E), 0))(sp.Symbol("e", positive=True)))
    assert shown is None or "\\frac{d}{de} e^{x}" not in shown


def test_print_placeholder():
    """(x + y)^2 loses its brackets"""
    shown = page(lambda: eq(define(r"#1^2", t**2, t)(x + y), x**2 + 2 * x * y + y**2))
    assert shown is None or "x + y^2" not in shown


def test_print_even_size():
    """the condition is not shown"""
    shown = page(
        lambda: (
            lambda L: eq(
                (-1) ** L * total(a[indices("l", L)[0]], *indices("l", L)),
                total(a[indices("l", L)[0]], *indices("l", L)),
            )
        )(sp.Symbol("L", positive=True, even=True))
    )
    assert shown is None or "even" in shown
