"""Steps that are right, of each kind that the book takes, are accepted."""

import pytest
import sympy as sp
from sympy import Derivative, Eq, Integral, Limit, Subs, exp, log, oo, pi, sqrt
from sympy import KroneckerDelta as delta

from logitbook.symbolic import (
    Derivation,
    Det,
    Dot,
    Identity,
    PositiveDefinite,
    Vector,
    define,
    indices,
    product,
    total,
)

K, M, N = sp.symbols("K M N", integer=True, positive=True)
k, j, l = indices("k j l", K)
i, m = indices("i m", M)
(n,) = indices("n", N)
x, z, b, mu, theta = sp.symbols("x z b mu theta", real=True)
v, c, lam = sp.symbols("v c lambda", positive=True)
w, phi, t, u = (sp.IndexedBase(name, real=True) for name in ("w", "phi", "t", "u"))
LINE = (-oo, oo)

with sp.evaluate(False):
    a = define("a", total(w[k, i] * phi[n, i], i), n, k)
    Z = define("Z", total(exp(a[n, l]), l), n)
    y = define("y", exp(a[n, k]) / Z[n], n, k)
    E = define("E", -total(t[n, k] * log(y[n, k]), n, k))
    sigma = define(r"\sigma", 1 / (1 + exp(-x)), x)
    normal = define(r"N(#1|#2,#3)", exp(-((x - mu) ** 2) / (2 * v)) / sqrt(2 * pi * v), x, mu, v)
    Phi = define(r"\Phi", Integral(normal(theta, 0, 1), (theta, -oo, x)), x)


@pytest.fixture(autouse=True)
def as_typed():
    with sp.evaluate(False):
        yield


def chain(start, *lines, **options):
    derivation = Derivation(start)
    for line in lines:
        derivation = derivation.step(line, "why", **options)
    assert derivation.steps == lines
    return derivation


def test_softmax_gradient_for_any_sizes():
    almost = chain(
        Derivative(E, w[j, m]),
        -total(t[n, k] / y[n, k] * Derivative(y[n, k], w[j, m]), n, k),
        -total(t[n, k] / y[n, k] * y[n, k] * (delta(k, j) - y[n, j]) * phi[n, m], n, k),
        total((y[n, j] * total(t[n, k], k) - t[n, j]) * phi[n, m], n),
    )
    one_class = Eq(total(t[n, k], k), 1)
    done = almost.step(total((y[n, j] - t[n, j]) * phi[n, m], n), "why", given=one_class)
    assert done.premises == (one_class,) and not done.marks


def test_softmax_hessian():
    chain(
        Derivative(total((y[n, j] - t[n, j]) * phi[n, m], n), w[k, i]),
        total(y[n, j] * (delta(j, k) - y[n, k]) * phi[n, i] * phi[n, m], n),
        total(y[n, k] * (delta(k, j) - y[n, j]) * phi[n, i] * phi[n, m], n),
    )


def test_softmax_ignores_a_shift():
    shifted = define("s", total((w[k, i] + u[i]) * phi[n, i], i), n, k)
    chain(exp(shifted[n, k]) / total(exp(shifted[n, l]), l), y[n, k])
    chain(total(y[n, k], k), sp.S.One)


def test_logarithm_of_a_product():
    chain(-log(product(y[n, k] ** t[n, k], n, k)), -total(log(y[n, k] ** t[n, k]), n, k), E)


def test_convexity():
    H = define("H", total(y[n, j] * (delta(k, j) - y[n, k]) * phi[n, i] * phi[n, m], n), k, i, j, m)
    r = define("r", total(w[k, i] * phi[n, i] ** 2, i), n, k)
    s = define("s", total(u[k, i] * phi[n, i], i), n, k)
    mean = define("e", total(y[n, l] * s[n, l], l), n)
    variances = chain(
        total(u[k, i] * H[k, i, j, m] * u[j, m], k, i, j, m),
        total(y[n, j] * (delta(k, j) - y[n, k]) * s[n, k] * s[n, j], n, k, j),
        total(total(y[n, k] * s[n, k] ** 2, k) - mean[n] ** 2, n),
        total(y[n, k] * (s[n, k] - mean[n]) ** 2, n, k),
    )
    assert r"\ge 0" in repr(variances.at_least(0, "squares"))
    Derivation(total(r[n, k] ** 2, n, k) + c).at_least(c, "squares")
    Derivation(-(x**2)).at_most(0, "a square")


def test_a_derivative_whose_index_is_also_summed_over():
    chain(Derivative(1 / total(exp(u[l]), l), u[l]), -exp(u[l]) / total(exp(u[k]), k) ** 2)


def test_a_definition_does_not_capture_an_index():
    (other,) = indices("i", M)
    dot = define("d", total(w[m, i] * phi[i], i), m)
    chain(dot[other], total(w[i, m] * phi[m], m))


def test_terms_peel_off_either_end():
    (with_bias,) = indices("r", M, first=0)
    (longer,) = indices("s", N + 1)
    biased = total(w[k, with_bias] * phi[with_bias], with_bias)
    chain(sp.tanh(w[k, 0] * phi[0] + total(w[k, i] * phi[i], i)), sp.tanh(biased))
    chain(total(t[longer, k], longer, k), total(t[n, k], n, k) + total(t[N + 1, k], k))


def test_explicit_sizes():
    p, q = indices("p q", 2)
    share = define("s", exp(u[p]) / total(exp(u[q]), q), p)
    chain(share[1], sigma(u[1] - u[2]))
    chain(Derivative(share[p], u[q]), share[p] * (delta(p, q) - share[q]))


def test_logistic_derivatives():
    s = define("s", sigma(total(w[i] * phi[n, i], i)), n)
    error = -total(t[n] * log(s[n]) + (1 - t[n]) * log(1 - s[n]), n)
    chain(Derivative(error, w[m]), total((s[n] - t[n]) * phi[n, m], n))
    chain(Derivative(error, w[m], w[i]), total(s[n] * (1 - s[n]) * phi[n, m] * phi[n, i], n))
    chain(-log(product(s[n] ** t[n] * (1 - s[n]) ** (1 - t[n]), n)), error)
    chain(log(sigma(x)) - log(1 - sigma(x)), x)
    chain(sp.tanh(x), 2 * sigma(2 * x) - 1)


def test_probit_derivatives():
    chain(Derivative(Phi(lam * x), x), lam * normal(lam * x, 0, 1))
    chain(Subs(Derivative(Phi(lam * x), x), x, 0), lam / sqrt(2 * pi))
    ratio = define("r", normal(x, 0, 1) / Phi(x), x)
    chain(Derivative(log(Phi(x)), x, 2), Derivative(ratio(x), x), -ratio(x) * (x + ratio(x)))
    chain(1 - Phi(x), Phi(-x))
    chain(Integral(normal(theta, mu, v), (theta, -oo, x)), Phi((x - mu) / sqrt(v)))
    Derivation(lam**2).step(pi / 8, "why", given=Eq(lam / sqrt(2 * pi), sp.Rational(1, 4)))


def test_orders():
    gap = Derivation(sigma(x) - Phi(sqrt(pi / 8) * x))
    series = gap.approximate((pi - 4) * x**3 / 192, "Taylor", order=x**5, near=(x, 0))
    assert series.marks == {"approximate"}
    stirling = sqrt(2 * pi * v) * v**v * exp(-v)
    Derivation(sp.gamma(v + 1) / stirling).approximate(
        1 + 1 / (12 * v) + 1 / (288 * v**2), "Stirling", order=1 / v**3, near=(v, oo)
    )
    Derivation(log(Phi(-v))).approximate(-(v**2) / 2, "tail", order=log(v), near=(v, oo))
    ratio = Derivation(normal(v, 0, 1) / Phi(-v))
    ratio.approximate(v + 1 / v, "tail", order=v**-3, near=(v, oo))


def test_taylor_series_of_any_function():
    f = sp.Function("f", positive=True)
    slope, bend = (Subs(Derivative(log(f(x)), x, order), x, b) for order in (1, 2))
    taylor = Derivation(log(f(z))).approximate(
        log(f(b)) + slope * (z - b) + bend * (z - b) ** 2 / 2,
        "Taylor",
        order=(z - b) ** 3,
        near=(z, b),
    )
    peak = [Eq(slope, 0), Eq(bend, -c)]
    taylor = taylor.step(log(f(b)) - c * (z - b) ** 2 / 2, "a mode", given=peak)
    area = (
        Derivation(Integral(f(z), (z, *LINE)))
        .step(Integral(exp(log(f(z))), (z, *LINE)), "why")
        .approximate(Integral(f(b) * exp(-c * (z - b) ** 2 / 2), (z, *LINE)), "why", given=taylor)
        .step(f(b) * sqrt(2 * pi / c), "why")
    )
    assert area.marks == {"approximate"} and len(area.premises) == 2


def test_gaussian_integral_in_many_dimensions():
    e = sp.IndexedBase("e", positive=True)
    chain(
        product(Integral(exp(-e[i] * x**2 / 2), (x, *LINE)), i),
        product(sqrt(2 * pi / e[i]), i),
        (2 * pi) ** (M / 2) / sqrt(product(e[i], i)),
    )
    Derivation(
        Integral(exp(-((c * x + b * z) ** 2 + (v * z) ** 2) / 2), (x, *LINE), (z, *LINE))
    ).change_variable(
        Integral(exp(-(mu**2 + theta**2) / 2) / (c * v), (mu, *LINE), (theta, *LINE)),
        "whiten",
        {x: (mu - b * theta / v) / c, z: theta / v},
    ).step(2 * pi / (c * v), "why")


def test_beta_integral_and_its_limit():
    h, g, p, odds = sp.symbols("h g p r", positive=True)
    Derivation(Integral(p**h * (1 - p) ** g, (p, 0, 1))).change_variable(
        Integral(odds**h / (1 + odds) ** (h + g + 2), (odds, 0, oo)), "odds", {p: odds / (1 + odds)}
    ).step(sp.gamma(h + 1) * sp.gamma(g + 1) / sp.gamma(h + g + 2), "why")
    evidence = sp.gamma(h * v + 1) * sp.gamma(g * v + 1) / sp.gamma((h + g) * v + 2)
    best = h * v * log(h / (h + g)) + g * v * log(g / (h + g))
    chain(
        Limit(log(evidence) - best + log((h + g) * v) / 2, v, oo),
        log(2 * pi * h * g / (h + g) ** 2) / 2,
    )


def test_convolution_identity():
    root = sqrt(v)
    area = define("I", Integral(Phi(lam * x) * normal(x, mu, v), (x, *LINE)), mu)
    body = Phi(lam * (mu + root * z))
    moved = Integral(body * normal(z, 0, 1), (z, *LINE))
    form = Derivation(area(mu)).change_variable(moved, "why", {x: mu + root * z})
    gaussian = chain(
        Integral(exp(-c * z**2 / 2 + b * z), (z, *LINE)), sqrt(2 * pi / c) * exp(b**2 / (2 * c))
    )
    d = define("d", 1 + lam**2 * v)
    front = lam / (2 * pi) * exp(-(lam**2) * mu**2 / 2)
    answer = Phi(mu / sqrt(lam**-2 + v))
    slope = (
        Derivation(Derivative(area(mu), mu))
        .step(Derivative(moved, mu), "why", given=form)
        .assume(Integral(Derivative(body, mu) * normal(z, 0, 1), (z, *LINE)), "why")
        .step(front * Integral(exp(-d * z**2 / 2 - lam**2 * mu * root * z), (z, *LINE)), "why")
        .step(
            front * sqrt(2 * pi / d) * exp(lam**4 * mu**2 * v / (2 * d)),
            "why",
            given=gaussian.at({c: d, b: -(lam**2) * mu * root}),
        )
        .step(normal(mu, 0, lam**-2 + v), "why")
        .step(Derivative(answer, mu), "why")
    )
    limit = (
        Derivation(Limit(area(mu), mu, oo))
        .step(Limit(moved, mu, oo), "why", given=form)
        .assume(Integral(Limit(body, mu, oo) * normal(z, 0, 1), (z, *LINE)), "why")
        .step(Integral(normal(z, 0, 1), (z, *LINE)), "why")
        .step(1, "why")
    )
    identity = Derivation(area(mu)).same_slope_and_limit(answer, "why", slope=slope, limit=limit)
    assert identity.marks == {"assumed"} and "rests on assumed steps" in repr(identity)


def test_fourier_route():
    wave = exp(sp.I * theta * (x - c * z))
    density = normal(z, mu, v)
    shift = exp(sp.I * theta * (x - c * mu) - theta**2 * c**2 * v / 2)
    route = (
        Derivation(Integral(sp.DiracDelta(x - c * z) * density, (z, *LINE)))
        .assume(
            Integral(wave * density, (theta, *LINE), (z, *LINE)) / (2 * pi), "why", numeric=False
        )
        .assume(Integral(shift, (theta, *LINE)) / (2 * pi), "why")
        .step(normal(x, c * mu, c**2 * v), "why")
    )
    assert "formal" in repr(route)


def test_vectors_and_determinants():
    p, q = Vector("p", M), Vector("q", M)
    B, one = PositiveDefinite("B", M), Identity("I", M)
    chain(
        Dot(p - B**-1 * q, B * (p - B**-1 * q)) - Dot(q, B**-1 * q),
        Dot(p, B * p) - 2 * Dot(q, p),
    )
    chain(
        Dot(-sp.I * x * q / 2, (B**-1 / 2) ** -1 * (-sp.I * x * q / 2)), -(x**2) * Dot(q, B * q) / 2
    )
    chain(log(Det(N * B)), log(N**M * Det(B)), M * log(N) + log(Det(B)))
    chain(log(c ** (M / 2) / sqrt(Det(B + c * one))), M / 2 * log(c) - log(Det(c * one + B)) / 2)
    chain(Det(one / c) * Det(B**-1), 1 / (c**M * Det(B)))
    Derivation(Dot(p, B * p)).at_least(0, "positive definite")


def test_backpropagation_with_any_activation():
    h = sp.Function("h", real=True)
    (j0,) = indices("j", M, first=0)
    (r,) = indices("r", M, first=0)
    inner = define("a", total(w[j0, k] * phi[k], k), j0)
    output = define("o", total(u[j0] * h(inner[j0]), j0))
    chain(
        Derivative((output - b) ** 2 / 2, w[r, l]),
        (output - b) * u[r] * Subs(Derivative(h(x), x), x, inner[r]) * phi[l],
    )


def test_a_chain_is_never_changed():
    first = chain(x + x, 2 * x)
    first.step(x * 2, "why")
    assert len(first.steps) == 1
