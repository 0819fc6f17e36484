import numpy as np
import pytest
import sympy as sp
from scipy import special

from logitbook.symbolic import (
    Derivation,
    Det,
    Dot,
    PositiveDefinite,
    Vector,
    agree,
    as_function,
    confirm,
    define,
    indices,
    show_result,
    total,
)

K, M = sp.symbols("K M", integer=True, positive=True)
k, l = indices("k l", K)
(i,) = indices("i", M, first=0)
x, theta = sp.symbols("x theta", real=True)
w, phi = sp.IndexedBase("w", real=True), sp.IndexedBase("phi", real=True)


def test_sizes_and_first_indices_are_read_off_the_arrays():
    a = define("a", total(w[k, i] * phi[i], i), k)
    softmax = as_function(sp.exp(a[k]) / total(sp.exp(a[l]), l), w, phi, over=[k])
    weights = np.random.default_rng(0).normal(size=(3, 4))
    np.testing.assert_allclose(
        softmax(weights, [1, 2, 0, -1]), special.softmax(weights @ [1, 2, 0, -1])
    )
    with pytest.raises(ValueError, match="disagree on M"):
        softmax(weights, [1, 2])


def test_symbols_broadcast_and_digits_reach_the_tail():
    Phi = define(
        "P", sp.Integral(sp.exp(-(theta**2) / 2) / sp.sqrt(2 * sp.pi), (theta, -sp.oo, x)), x
    )
    at = np.array([[-20.0, 0.3], [1.0, -2.0]])
    np.testing.assert_allclose(as_function(sp.log(Phi(x)), x, digits=150)(at), special.log_ndtr(at))


def test_vectors_and_matrices():
    u, A = Vector("u", M), PositiveDefinite("A", M)
    value = as_function(Dot(u, A**-1 * u) * Det(A) + M, u, A)([1, 2], [[2, 1], [1, 3]])
    assert value == pytest.approx(7 + 2)


def test_what_is_missing_is_named():
    with pytest.raises(ValueError, match="needs theta"):
        as_function(x + theta, x)(1)
    with pytest.raises(ValueError, match="free indices"):
        as_function(phi[k], phi)


@pytest.mark.parametrize(
    "one, other",
    [(1e-30, 1.01e-30), ([1, 2], [[1, 2]]), (np.nan, np.nan), (np.inf, np.inf), (0, 0), ([], [])],
)
def test_agree_fails_on_a_difference_or_an_empty_comparison(one, other):
    with pytest.raises(AssertionError):
        agree("it", one=one, other=other)


def test_agree_compares_every_pair():
    with pytest.raises(AssertionError, match="first and third"):
        agree("it", first=1.0, second=1.006, third=1.012, tolerance=1e-2)


def test_confirm(capsys):
    confirm(np.array([1, 2]) > 0, "Both are positive.")
    assert capsys.readouterr().out == "✓ Both are positive.\n"
    with pytest.raises(AssertionError, match="Both"):
        confirm(np.array([1, -2]) > 0, "Both are positive.")
    with pytest.raises(ValueError, match="true or false"):
        confirm(0.3, "A number is not a claim.")


def test_a_result_carries_its_marks_and_conditions(capsys):
    p = sp.Symbol("p", positive=True)
    chain = Derivation(sp.log(sp.exp(p), evaluate=False)).assume(p, "why")
    show_result(1, "A title", chain, statement="In words.", library=[agree])
    shown = capsys.readouterr().out
    assert "Holds for $p > 0$. Rests on assumed steps." in shown
    assert "`logitbook.symbolic.agree`" in shown
