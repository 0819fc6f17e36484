import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import multivariate_normal, norm
from sklearn.datasets import load_iris

import logitbook as lb
from logitbook.datasets import make_linear
from logitbook.reference import grid_posterior, importance_sample, log_joint

MEAN, COVARIANCE = np.array([1.0, -2.0]), np.array([[1.0, 1.8], [1.8, 4.0]])
GAUSSIAN = multivariate_normal(MEAN, COVARIANCE)
BOX = [(-8, 9), (-19, 16)]


def test_the_grid_recovers_a_correlated_gaussian():
    p = grid_posterior(lambda w: GAUSSIAN.logpdf(w) - 5000, BOX)
    assert p.log_normalizer.value == pytest.approx(-5000, abs=1e-10)
    assert p.log_normalizer.error < 1e-9
    np.testing.assert_allclose(p.mean, MEAN, atol=1e-10)
    np.testing.assert_allclose(p.covariance, COVARIANCE, atol=1e-9)
    np.testing.assert_allclose(p.density, GAUSSIAN.pdf(np.stack(p.mesh, axis=-1)), atol=1e-11)
    np.testing.assert_allclose(p.levels([0.9, 0.5]) / GAUSSIAN.pdf(MEAN), [0.1, 0.5], rtol=0.03)


@pytest.mark.parametrize(("limit", "points"), [(4.4, 201), (12, 13)])
def test_the_grid_owns_up_to_being_small_or_coarse(limit, points):
    z = grid_posterior(norm.logpdf, (-limit, limit), points=points).log_normalizer
    assert 1e-6 < abs(z.value) < z.error


def test_the_exact_variance_for_fifty_of_each_label():
    p = grid_posterior(log_joint(np.ones((100, 1)), np.arange(100) % 2, 1), (-2, 2))
    assert p.covariance[0, 0] == pytest.approx(0.03882, abs=5e-6)


def test_the_standard_errors_are_the_scatter_between_seeds():
    scores = []
    for seed in range(200):
        p = importance_sample(GAUSSIAN.logpdf, [0.8, -2], 1.5 * COVARIANCE, n=1000, seed=seed)
        z, mean = p.log_normalizer, p.expectation(lambda w: w)
        scores.append([z.value / z.error, *((mean.value - MEAN) / mean.error)])
    np.testing.assert_allclose(np.mean(scores, axis=0), 0, atol=0.25)
    np.testing.assert_allclose(np.std(scores, axis=0), 1, atol=0.15)


def test_sampling_and_the_grid_agree_on_a_skewed_posterior():
    log_f = log_joint([[1, -2], [1, -1], [1, 1], [1, 2]], [0, 0, 1, 1], 0.5)
    grid = grid_posterior(log_f, [(-9, 9), (-9, 9)])
    sample = importance_sample(log_f, [0, 1], np.eye(2))
    z = sample.log_normalizer
    assert abs(z.value - grid.log_normalizer.value) < 4 * z.error < 0.02
    np.testing.assert_allclose(sample.mean, grid.mean, atol=0.03)
    np.testing.assert_allclose(sample.covariance, grid.covariance, atol=0.05)


@pytest.mark.parametrize(
    ("model", "referee"), [("logistic", sm.Logit), ("probit", sm.Probit), ("softmax", sm.MNLogit)]
)
def test_log_joint_is_the_likelihood_of_statsmodels_times_the_prior(model, referee):
    w = np.array([[0, 0], [1, -1], [0.5, 2]]) if model == "softmax" else np.array([0.5, -1])
    X, t = make_linear(40, w)
    design, alpha = sm.add_constant(X), np.array([0.3, 2])
    expected = referee(t, design).loglike(w[1:].T if model == "softmax" else w)
    expected += norm.logpdf(w, scale=alpha**-0.5).sum()
    log_f = log_joint(design, t, alpha, model=model)
    assert log_f(w.ravel()) == pytest.approx(expected)
    np.testing.assert_allclose(log_f(np.tile(w.ravel(), (6000, 1))), expected)


def test_a_hopeless_proposal_is_an_error():
    with pytest.raises(RuntimeError, match="too few to trust"):
        importance_sample(GAUSSIAN.logpdf, [30, 30], np.eye(2))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: grid_posterior(GAUSSIAN.logpdf, [(-8, 2), BOX[1]]), "at 2 in dimension 0"),
        (lambda: grid_posterior(lambda w: -(w[0] ** 2), BOX), "one result per row"),
        (lambda: grid_posterior(lambda w: w[:, 0] * np.nan, BOX), "log_f is nan"),
        (lambda: grid_posterior(GAUSSIAN.logpdf, [(1, 0)]), "bounds must be"),
        (lambda: grid_posterior(GAUSSIAN.logpdf, BOX, points=100), "odd number"),
        (lambda: grid_posterior(GAUSSIAN.logpdf, BOX * 3), "too large"),
        (lambda: importance_sample(GAUSSIAN.logpdf, MEAN, np.ones((2, 2))), "positive definite"),
        (lambda: importance_sample(GAUSSIAN.logpdf, MEAN, np.eye(3)), "centre has 2 entries"),
        (lambda: log_joint([[1], [1]], [-1, 1], 1), "class numbers"),
        (lambda: log_joint([[1], [1]], [0, 1], -1), "alpha must be"),
        (lambda: log_joint([[1], [1]], [0, 1], 1)([1, 2]), "needs 1 weights"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("alpha", [0.5, [1e-6, 2.0], [0, 2.0], 0])
def test_a_softmax_fit_and_its_text_labels_serve_as_they_are(alpha):
    x, t = make_linear(300, [[0, 0], [0.5, 1], [-0.5, -1]])
    design, labels = lb.with_bias(x), np.array(["low", "mid", "high"])[t]
    fit = lb.fit_softmax(design, labels, alpha=alpha)
    p = importance_sample(
        log_joint(design, labels, alpha, model="softmax"), fit.weights, fit.covariance, n=4000
    )
    contrast = p.expectation(lambda w: w[:, 3] - w[:, 1])
    assert contrast.value == pytest.approx(fit.weights[1, 1] - fit.weights[0, 1], rel=0.05)
    if np.all(alpha):
        assert p.log_normalizer.value == pytest.approx(fit.log_evidence(), abs=0.06)


def test_labels_take_the_order_of_classes_or_of_their_categories():
    design, w = [[1.0, 0.0], [1.0, 1.0], [1.0, 3.0]], [0.2, -0.7]
    expected = log_joint(design, [0, 1, 1], 1)(w)
    assert log_joint(design, ["no", "yes", "yes"], 1)(w) == expected
    assert log_joint(design, [7, -1, -1], 1, classes=[7, -1])(w) == expected
    assert log_joint(design, pd.Categorical(["z", "a", "a"], ["z", "a"]), 1)(w) == expected


@pytest.mark.filterwarnings("ignore:.*a handful decide")
def test_the_standard_errors_hold_where_laplace_is_far_too_narrow():
    X, t = load_iris(return_X_y=True)
    design = lb.with_bias((X - X.mean(axis=0)) / X.std(axis=0))[::3]
    fit = lb.fit_softmax(design, t[::3], alpha=0.03)
    log_f = log_joint(design, t[::3], 0.03, model="softmax")
    runs = [importance_sample(log_f, fit.weights, fit.covariance, n=8000, seed=s) for s in range(8)]
    values, errors = np.transpose([(p.log_normalizer.value, p.log_normalizer.error) for p in runs])
    assert values.std(ddof=1) < 1.7 * errors.mean() < 0.06
