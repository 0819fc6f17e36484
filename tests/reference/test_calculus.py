import numpy as np
import pytest
from scipy.special import betaln, expit, ndtr

from logitbook.reference import (
    finite_gradient,
    finite_hessian,
    gaussian_expectation,
    log_quadrature,
    quadrature,
)


def test_derivatives_of_numbers_vectors_and_matrices():
    assert finite_gradient(np.sin, 1.0) == pytest.approx(np.cos(1), abs=1e-11)
    assert finite_hessian(np.sin, 1.0) == pytest.approx(-np.sin(1), abs=1e-8)
    A = np.arange(6.0).reshape(2, 3)
    np.testing.assert_allclose(finite_gradient(lambda x: A @ x, [1, 2, 3]), A, atol=1e-10)
    np.testing.assert_allclose(finite_gradient(lambda W: np.sin(W).sum(), A), np.cos(A), atol=1e-10)
    hessian = finite_hessian(lambda W: np.sin(W).sum(), A)
    np.testing.assert_allclose(hessian, np.diag(-np.sin(A).ravel()), atol=1e-8)


def test_a_skewed_density_has_its_known_integral():
    result = quadrature(lambda z: np.exp(-z * z / 2) * expit(20 * z + 4))
    assert result.value == pytest.approx(1.4511893676, abs=1e-10)
    assert result.error < 1e-10


def test_points_find_a_narrow_peak_and_an_odd_integrand_gives_zero():
    narrow = quadrature(lambda x: np.exp(-((x - 500) ** 2)), points=[490, 500, 510])
    assert narrow.value == pytest.approx(np.sqrt(np.pi), rel=1e-12)
    assert abs(quadrature(np.sin, -2, 2).value) < 1e-14


@pytest.mark.parametrize(
    "f", [lambda x: 1 / x, lambda x: x**-2, lambda x: -(x**-1.5), lambda x: np.nan]
)
def test_an_integral_that_does_not_exist_is_an_error(f):
    with pytest.raises(RuntimeError, match="did not converge"):
        quadrature(f, 0, 1)


@pytest.mark.parametrize("width", [1e-5, 1e-3, 0.1])
def test_log_quadrature_survives_underflow_and_a_poor_width(width):
    result = log_quadrature(
        lambda p: 1e5 * np.log(p) + 2e5 * np.log1p(-p), 0, 1, peak=1 / 3, width=width
    )
    assert result.value == pytest.approx(betaln(1e5 + 1, 2e5 + 1), abs=1e-8)


@pytest.mark.parametrize(("mean", "variance"), [(1, 0), (2, 1), (-30, 2), (3e3, 1e8), (5, 1e-12)])
def test_gaussian_expectation_of_a_probit(mean, variance):
    result = gaussian_expectation(ndtr, mean, variance)
    assert result.value == pytest.approx(ndtr(mean / np.sqrt(1 + variance)), rel=1e-11, abs=0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: finite_gradient(np.sin, [np.nan]), "x must be"),
        (lambda: finite_gradient(np.sin, 1e20), "large enough to change x"),
        (lambda: finite_gradient(lambda x: np.inf, 0), "f is not finite"),
        (lambda: finite_hessian(np.sin, [1, 2]), "one number"),
        (lambda: quadrature(np.sin, 1, 0), "lower must be below"),
        (lambda: log_quadrature(np.sin, 0, 1, peak=2), "peak must lie"),
        (lambda: gaussian_expectation(np.sin, 0, -1), "variance >= 0"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
