"""The page must say what was typed, and nothing that could be read otherwise."""

import pytest
import sympy as sp
from sympy import Derivative, Integral, Limit, Rational, Subs, exp, log, oo, pi, sqrt

from logitbook.symbolic import Derivation, Dot, PositiveDefinite, Vector, define, indices, total
from logitbook.symbolic._show import html
from logitbook.symbolic._show.latex import latex

x, u, b = sp.symbols("x u b", real=True)
v = sp.Symbol("v", positive=True)
k, j = indices("k j", sp.Symbol("K", integer=True, positive=True))
a, w = sp.IndexedBase("a"), sp.IndexedBase("w^{(1)}")
f = sp.Function("f")
p, q, A = Vector("p", 2), Vector("q", 2), PositiveDefinite("A", 2)
g = define("g", x**2, x)

with sp.evaluate(False):
    CASES = [
        (log(x) * u, r"(\ln x)\,u"),
        (u * log(x), r"u\,\ln x"),
        (log(x * u), r"\ln(x\,u)"),
        (log(x) ** 2, r"(\ln x)^{2}"),
        (log(x / u) * b, r"\left(\ln \frac{x}{u}\right)\,b"),
        (x + b - u, "x + b - u"),
        (x - (b + u), "x - (b + u)"),
        (x - (b - u), "x - (b - u)"),
        (x - (-b + u), "x - (-b + u)"),
        (x + (-b + u), "x - b + u"),
        (x * (-b), "x (-b)"),
        (-(x + b) / 2, r"-\frac{x + b}{2}"),
        ((-x) ** 2, "(-x)^{2}"),
        (-(x**2), "-x^{2}"),
        ((x**2) ** 3, "(x^{2})^{3}"),
        (exp(x) ** 2, "(e^{x})^{2}"),
        (w[k, j] ** 2, "(w^{(1)}_{k j})^{2}"),
        (sqrt(v) / sqrt(v), r"\frac{\sqrt{v}}{\sqrt{v}}"),
        (1 / sqrt(2 * pi), r"\frac{1}{\sqrt{2\,\pi}}"),
        (x / b / u, r"\frac{x}{b\,u}"),
        (x / (b / u), r"\frac{x}{\frac{b}{u}}"),
        (x / b * u, r"\frac{x}{b}\,u"),
        (x * (b / u), r"x\,\frac{b}{u}"),
        (x * (b / u) / v, r"x\,\frac{b}{u\,v}"),
        (sp.Mul(2, Rational(1, 3)), r"2 \cdot \frac{1}{3}"),
        (x * 2, r"x \cdot 2"),
        (exp(-(x**2) / 2), "e^{-x^{2}/2}"),
        (exp(x / (2 * v)), r"e^{x/(2\,v)}"),
        (exp(x / sqrt(v)), r"e^{x/\sqrt{v}}"),
        (exp((x + b) / v), "e^{(x + b)/v}"),
        (total(a[k], k) * x, r"\left(\sum_{k} a_{k}\right)\,x"),
        (total(a[k] + x, k), r"\sum_{k} (a_{k} + x)"),
        (x * total(a[k], k) * u, r"x\,\left(\sum_{k} a_{k}\right)\,u"),
        (sp.Sum(a[k], (k, 1, 2)), r"\sum_{k=1}^{2} a_{k}"),
        (a[k, 1] * a[12, 3], r"a_{k 1}\,a_{12,3}"),
        (Integral(x + 1, (x, 0, oo)), r"\int_{0}^{\infty} (x + 1)\,dx"),
        (Derivative(exp(x), x) * x, r"\left(\frac{d}{dx} e^{x}\right)\,x"),
        (Derivative(g(x), x, 2) * x, r"\frac{d^{2}g(x)}{dx^{2}}\,x"),
        (Subs(Derivative(f(x), x), x, b), "f'(b)"),
        (define("p(#1 | #2)", x * u, x, u)(b, 1 / v), r"p\!\left(b | \frac{1}{v}\right)"),
        (Limit(x, x, 0), r"\lim_{x \to 0} x"),
        (Limit(v, v, 0), r"\lim_{v \to 0^{+}} v"),
        (
            Dot(p - q, A**-1 * q),
            r"(\mathbf{p} - \mathbf{q})^{\mathsf T} \mathbf{A}^{-1}\,\mathbf{q}",
        ),
        (Dot(p, q) ** 2, r"(\mathbf{p}^{\mathsf T} \mathbf{q})^{2}"),
    ]


@pytest.mark.parametrize("expression, expected", CASES, ids=[text for _, text in CASES])
def test_printed_as_typed(expression, expected):
    assert latex(expression) == expected


def test_a_reason_stays_text():
    shown, about = Derivation(x).step(x, "<script>50% of a_b</script>")._repr_mimebundle_()
    assert "<script>" not in shown["text/markdown"] + html.derivation(about["logitbook"])
    assert "50% of a&#95;b" in shown["text/markdown"]


def test_matrix_lines_are_printed_as_typed():
    M = sp.Symbol("M", integer=True, positive=True)
    (i,) = indices("i", M)
    m, S, Phi = Vector("m_N", M), PositiveDefinite("Sigma", M), sp.MatrixSymbol("P", M, M)
    with sp.evaluate(False):
        printed = {
            Phi - 2 * S * Phi: r"\mathbf{P} - 2\,\boldsymbol{\Sigma}\,\mathbf{P}",
            (S * Phi).I.T: r"[(\boldsymbol{\Sigma}\,\mathbf{P})^{-1}]^{\mathsf T}",
            m.T * m * S: r"(\mathbf{m}_{N}^{\mathsf T}\,\mathbf{m}_{N})\,\boldsymbol{\Sigma}",
            S[i, 1] * m[i]: r"\Sigma_{i 1}\,{m_{N}}_{i}",
            Derivative(
                Phi * m, m
            ): r"\nabla_{\mathbf{m}_{N}} (\mathbf{P}\,\mathbf{m}_{N})^{\mathsf T}",
            total(a[indices("i", M, first=0)], *indices("i", M, first=0)): r"\sum_{i=0}^{M} a_{i}",
            log(v, 2): r"\log_{2} v",
            define("a + b", x + b) * x: r"(a + b)\,x",
            define("f(#1)", x * u, x, u)(b, v): "f(b)(v)",
        }
    assert {line: latex(line) for line in printed} == printed
