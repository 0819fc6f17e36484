"""True steps from Bishop's exercises, which the numbers name, and from matrix calculus."""

import pytest
import sympy as sp
from sympy import Derivative, exp, log, pi, sqrt

from logitbook.symbolic import (
    Derivation,
    DerivationError,
    Det,
    Dot,
    Identity,
    PositiveDefinite,
    Vector,
    indices,
    product,
    total,
)

M, N = sp.symbols("M N", integer=True, positive=True)
i, j = indices("i j", M)
(n,) = indices("n", N)
x, xi = sp.symbols("x xi", real=True)
alpha, beta, r = sp.symbols("alpha beta r", positive=True)
a, s = sp.IndexedBase("a", real=True), sp.IndexedBase("s", real=True)
lam = sp.IndexedBase("lambda", positive=True)
A, B, I = PositiveDefinite("A", M), PositiveDefinite("B", M), Identity("I", M)
u, v, b = (Vector(name, M) for name in "uvb")


def sig(z):
    return 1 / (1 + exp(-z))


ridge = alpha * I + beta * B  # B stands for Phi' Phi

TRUE = {
    "3.20 common denominator in a sum": (
        total(1 - alpha / (lam[i] + alpha), i),
        total(lam[i] / (lam[i] + alpha), i),
    ),
    "4.7 in a sum": (total(1 - sig(a[n]), n), total(sig(-a[n]), n)),
    "4.7 two sums": (total(sig(a[n]), n) + total(sig(-a[n]), n), N),
    "alpha out of a product": (
        product(alpha + lam[i], i),
        alpha**M * product(1 + lam[i] / alpha, i),
    ),
    "alpha out of a sum of logs": (
        total(log(alpha + lam[i]), i),
        M * log(alpha) + total(log(1 + lam[i] / alpha), i),
    ),
    "3.16 alpha out of det": (Det(ridge), alpha**M * Det(I + beta / alpha * B)),
    "matrix out of det of a sum": (Det(A + B), Det(A) * Det(I + A ** (-1) * B)),
    "inverse cancels, multiplied out": (
        Dot(u, A * (A + B) ** (-1) * v) + Dot(u, B * (A + B) ** (-1) * v),
        Dot(u, v),
    ),
    "inverse cancels across Dot": (
        Dot((alpha * I + B) ** (-1) * b, (alpha * I + B) * u),
        Dot(b, u),
    ),
    "Searle": (Dot(u, (A ** (-1) + B ** (-1)) ** (-1) * u), Dot(u, A * (A + B) ** (-1) * B * u)),
    "Woodbury, U = I": (
        Dot(u, (A + B) ** (-1) * u),
        Dot(u, (A ** (-1) - A ** (-1) * (A ** (-1) + B ** (-1)) ** (-1) * A ** (-1)) * u),
    ),
    "C.21 derivative of an inverse": (
        Derivative(Dot(u, (A + r * B) ** (-1) * u), r),
        -Dot(u, (A + r * B) ** (-1) * B * (A + r * B) ** (-1) * u),
    ),
    "logit as atanh": (2 * sp.atanh(2 * sig(x) - 1), x),
}

AT_MOST = {
    "1 - sigma >= 0 in a sum": (sp.S.Zero, total(1 - sig(a[n]), n)),
    "gamma <= M": (total(lam[i] / (lam[i] + alpha), i), M),
    "kappa <= 1": (1 / sqrt(1 + pi * r / 8), sp.S.One),
    "exp >= 1 + x": (1 + x, exp(x)),
    "log <= x - 1": (log(r), r - 1),
    "10.30 tangent": (log(sig(x)), log(sig(xi)) + (1 - sig(xi)) * (x - xi)),
    "10.31 sinh >= x": (r, sp.sinh(r)),
}

P, Q = sp.MatrixSymbol("P", M, M), sp.MatrixSymbol("Q", M, M)  # tried at positive definite values
R, Phi = sp.MatrixSymbol("R", N, N), sp.MatrixSymbol("Phi", N, M)
w, f, e = sp.MatrixSymbol("w", M, 1), sp.MatrixSymbol("f", M, 1), sp.MatrixSymbol("e", N, 1)
H = Phi.T * R * Phi
MATRIX = {
    "2.13 cyclic trace": (sp.Trace(P.I * w * w.T), sp.Trace(w.T * P.I * w)),
    "3.11 Sherman-Morrison": (
        (P + f * f.T).I,
        P.I - P.I * f * (sp.Identity(1) + f.T * P.I * f).I * f.T * P.I,
    ),
    "3.16 Sylvester": (
        sp.Determinant(sp.Identity(N) + Phi * Phi.T),
        sp.Determinant(sp.Identity(M) + Phi.T * Phi),
    ),
    "Woodbury": (
        (R + Phi * Q * Phi.T).I,
        R.I - R.I * Phi * (Q.I + Phi.T * R.I * Phi).I * Phi.T * R.I,
    ),
    "IRLS": (w - H.I * Phi.T * e, H.I * Phi.T * R * (Phi * w - R.I * e)),
}


@pytest.mark.parametrize("case", TRUE | MATRIX)
def test_an_equality_is_proved(case):
    left, right = (TRUE | MATRIX)[case]
    assert "✓" in Derivation(left).step(right, "why")._repr_mimebundle_()[0]["text/markdown"]


@pytest.mark.parametrize("case", AT_MOST)
def test_an_inequality_is_proved(case):
    left, right = AT_MOST[case]
    assert Derivation(left).at_most(right, "why").last == right
    with pytest.raises(DerivationError):
        Derivation(left).at_least(right, "the other way round")
