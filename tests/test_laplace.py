import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import logitbook as lb
from logitbook.linear import error_function, logistic_terms
from logitbook.links import log_sigmoid

COVARIANCE = np.array([[4.0, 0.9], [0.9, 0.25]])  # the correlation is 0.9


def gaussian(mean, covariance):
    precision = np.linalg.inv(covariance)
    return {
        "log_f": lambda z: -0.5 * (z - mean) @ precision @ (z - mean),
        "gradient": lambda z: -precision @ (z - mean),
        "hessian": lambda z: -precision,
    }


@pytest.mark.parametrize("given", [(), ("gradient",), ("hessian",), ("gradient", "hessian")])
@pytest.mark.parametrize("units", [(1, 1), (1e-9, 1e9), (1e-6, 1e-6)])
def test_a_gaussian_is_recovered_in_any_units(given, units):
    mean, covariance = np.array([3.0, -70.0]) * units, COVARIANCE * np.outer(units, units)
    f = gaussian(mean, covariance)
    q = lb.laplace_approximation(f["log_f"], [0, 0], **{name: f[name] for name in given})
    assert_allclose(q.mode, mean, rtol=1e-9)
    assert_allclose(q.covariance, covariance, rtol=1e-8)
    assert_allclose(q.precision, -f["hessian"](mean), rtol=1e-8)
    exact = np.log(2 * np.pi) + 0.5 * np.linalg.slogdet(covariance)[1]
    assert q.log_normalizer == pytest.approx(exact, abs=1e-8)


def test_a_narrow_ridge():
    q = lb.laplace_approximation(
        lambda z: -np.cosh(1e5 * (z[0] - z[1]) / 10) - 0.5 * (z[0] + z[1] - 2) ** 2, [0, 0]
    )
    assert_allclose(q.mode, 1, atol=1e-7)
    assert q.log_normalizer == pytest.approx(-1 + np.log(2 * np.pi / 2e4), abs=1e-6)


@pytest.mark.parametrize("constant", [0, -1e6])
def test_a_skewed_density(constant):
    q = lb.laplace_approximation(lambda z: constant - z**2 / 2 + log_sigmoid(20 * z + 4), 0)
    tolerance = 1e-5 if constant else 1e-9
    assert q.mode[0] == pytest.approx(0.0774795810, abs=tolerance)
    assert q.precision[0, 0] == pytest.approx(2.5435885342, rel=10 * tolerance)
    assert math.exp(q.log_normalizer - constant) == pytest.approx(1.560907748, rel=10 * tolerance)


@pytest.mark.parametrize("log", [np.log, math.log])
@pytest.mark.parametrize("start", [1e-6, 1, 1e4])
def test_the_search_may_leave_the_support(log, start):
    q = lb.laplace_approximation(lambda z: 2 * log(z[0]) - z[0], [start])
    assert_allclose([q.mode[0], q.precision[0, 0]], [2, 0.5], rtol=1e-8)


def test_it_gives_the_evidence_of_a_linear_fit():
    design, t = lb.with_bias(range(8)), [0, 0, 1, 0, 1, 0, 1, 1]
    q = lb.laplace_approximation(
        lambda w: -error_function(logistic_terms, w, design, t, alpha=1).value - np.log(2 * np.pi),
        [0, 0],
    )
    assert q.log_normalizer == pytest.approx(lb.fit_logistic(design, t, alpha=1).log_evidence())


def tiny_network(z):
    x = np.array([-1.0, 1.0])
    return -0.5 * ((z[1] * np.tanh(z[0] * x) - x) ** 2).sum() - 0.5 * z @ z


@pytest.mark.parametrize("start", [(0.1, 0), (1e-4, 0), (-3, 2)])
def test_a_start_near_a_saddle_finds_a_true_mode(start):
    mode = lb.laplace_approximation(tiny_network, start).mode
    assert_allclose(np.abs(mode), [0.60725, 0.68288], atol=1e-5)


@pytest.mark.parametrize(
    ("log_f", "start"),
    [
        (tiny_network, [0, 0]),
        (lambda z: -10 * (z**2 - 1) ** 2, [0]),
        (lambda z: -(z**4), [1]),
        (lambda z: -(z**4), [0]),
        (lambda z: -(z[0] ** 2) - z[1] ** 4, [1, 1]),
        (lambda z: -((z[0] - z[1]) ** 2), [1, 0]),
        (lambda z: -((z[0] * z[1] - 1) ** 2), [2, 1]),
        (lambda z: 0.0, [1]),
    ],
)
def test_a_stationary_point_is_not_enough(log_f, start):
    with pytest.raises(lb.NotAMaximumError):
        lb.laplace_approximation(log_f, start)


@pytest.mark.parametrize(
    "log_f",
    [
        lambda z: z,
        lambda z: z**2,
        lambda z: -np.exp(-z),
        log_sigmoid,
        lambda z: -abs(z),
        lambda z: -abs(z) - (z - 0.2) ** 2,
        lambda z: -z if z > 0 else -np.inf,
        lambda z: -(z**2) * (2 if z > 0 else 1),
    ],
)
def test_a_density_without_a_smooth_peak_is_refused(log_f):
    with pytest.raises((lb.ConvergenceError, lb.NotAMaximumError)):
        lb.laplace_approximation(log_f, [1.0])


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("gradient", lambda g: -g),
        ("gradient", lambda g: g + 0.1),
        ("gradient", lambda g: 1.1 * g),
        ("hessian", lambda h: 1.1 * h),
        ("hessian", lambda h: -h),
        ("hessian", lambda h: np.diag(h.diagonal())),
    ],
)
def test_a_wrong_derivative_is_named(name, spoil):
    f = gaussian(np.ones(2), COVARIANCE)
    with pytest.raises(ValueError, match=f"{name} disagrees"):
        lb.laplace_approximation(f["log_f"], [0, 0], **{name: lambda z: spoil(f[name](z))})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"start": [0, np.nan]}, "start has a missing value .* position 1"),
        ({"log_f": lambda z: np.float32(-z @ z)}, "float64"),
        ({"start": []}, "start must be a non-empty vector"),
        ({"log_f": lambda z: -(z**2)}, "log_f must return one real number"),
        ({"log_f": lambda z: np.log(z[0])}, "not finite at start"),
        ({"gradient": lambda z: z[:1]}, r"gradient must return .* \(2,\)"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        lb.laplace_approximation(**{"log_f": lambda z: -z @ z, "start": [0, 0], **arguments})


@pytest.mark.parametrize(
    ("log_f", "start"),
    [(lambda z: 5 * np.log(z) - z - 1e12, 1), (lambda z: -np.log1p((z - 1e12) ** 2), 1e12 + 3)],
)
def test_differences_that_rounding_would_spoil_are_refused(log_f, start):
    with pytest.raises(lb.ConvergenceError, match="Rounding error"):
        lb.laplace_approximation(log_f, start)


def test_given_derivatives_need_no_differences():
    f = gaussian(np.full(2, 1e12), COVARIANCE)
    assert_allclose(lb.laplace_approximation(start=[1e12 + 3, 1e12], **f).covariance, COVARIANCE)


def test_samples_reproduce_the_whole_covariance_after_pickling():
    q = lb.laplace_approximation(gaussian(np.ones(2), COVARIANCE)["log_f"], [0, 0])
    q = pickle.loads(pickle.dumps(q))
    draws = q.sample(100_000, seed=0)
    assert_allclose(np.cov(draws.T), COVARIANCE, rtol=0.02)
    assert_allclose(draws.mean(axis=0), 1, atol=0.02)
    assert not q.mode.flags.writeable
