"""Closed forms, independently computed values, published values, and other libraries' answers."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

import logitbook as lb

X = np.repeat([0.0, 1.0], 4)
T = [1, 0, 0, 0, 1, 1, 1, 0]


def test_a_two_by_two_table():
    fit = lb.fit_logistic(lb.with_bias(X), T)
    assert_allclose(fit.weights, [-np.log(3), 2 * np.log(3)], rtol=1e-12)
    assert_allclose(fit.standard_errors, np.sqrt([4 / 3, 8 / 3]), rtol=1e-8)
    assert_allclose([fit.log_likelihood, fit.bic], [-4.498681157, 13.156245], rtol=1e-7)


@pytest.mark.parametrize(
    ("x", "t", "weights", "log_evidence"),
    [
        ([-2, -1, 1, 2], [0, 0, 1, 1], [0, 1.0065943], -2.0148597),
        ([0, 0, 0, 0, 1, 1, 1], [0, 0, 0, 1, 1, 1, 1], [-0.0504420, 0.8991266], -4.8766192),
        (np.c_[X, X], T, [-0.2842518, 0.4333950, 0.4333950], -6.0533411),
        ([-1, 0, 1], [1, 1, 1], [0.8797122, 0], -1.8432679),
        (
            [(1, 0, 0, 2), (0, 1, 0, 1), (0, 0, 1, -1)],
            [1, 0, 1],
            [0.2663496, 0.3685650, -0.4438070, 0.3415916, -0.0482685],
            -2.6239307,
        ),
    ],
    ids=["separated", "quasi-separated", "dependent", "one class", "wide"],
)
def test_a_prior_gives_an_answer_where_the_likelihood_has_none(x, t, weights, log_evidence):
    fit = lb.fit_logistic(lb.with_bias(x), t, alpha=1, classes=[0, 1])
    assert_allclose(fit.weights, weights, atol=1e-7)
    assert fit.log_evidence() == pytest.approx(log_evidence, abs=1e-7)


def test_a_design_on_which_full_steps_overshoot():
    x = [(2, 99), (-5, -1), (-5, 1), (4, 2), (-4, 0), (-2, 1), (-26, 2)]
    fit = lb.fit_logistic(lb.with_bias(x), [0, 1, 0, 0, 1, 1, 1])
    assert_allclose(fit.weights, [2.085351, -0.2222479, -2.644711], atol=1e-6)
    assert fit.log_likelihood == pytest.approx(-1.901620380, abs=1e-9)
    assert min(point.step_length for point in fit.history[1:]) < 1


def test_softmax_counts_only_its_free_parameters():
    fit = lb.fit_softmax(lb.with_bias(X), [0, 0, 1, 2, 0, 1, 2, 2])
    assert fit.n_parameters == 4 == np.linalg.matrix_rank(fit.covariance, tol=1e-10)
    assert fit.bic == pytest.approx(24.953299, abs=1e-6)


def test_two_class_softmax_is_logistic_at_half_the_precision():
    design = lb.with_bias(X)
    softmax, logistic = lb.fit_softmax(design, T, alpha=1), lb.fit_logistic(design, T, alpha=0.5)
    assert_allclose(softmax.weights[1] - softmax.weights[0], [-0.3632773, 0.9180544], atol=1e-7)
    assert softmax.log_evidence() == pytest.approx(logistic.log_evidence())
    assert_allclose(softmax.predictive(design), logistic.predictive(design))


# Stata 11's output, as recorded in statsmodels' test suite: weights, errors, ln L and BIC.
STATA = {
    lb.fit_logistic: (
        [-13.021348, 2.826113, 0.095158, 2.378688],
        [4.931325, 1.262941, 0.141554, 1.064564],
        [-12.889633, 39.642211],
    ),
    lb.fit_probit: (
        [-7.452320, 1.625810, 0.051729, 1.426332],
        [2.542472, 0.693883, 0.083890, 0.595038],
        [-12.818803, 39.500550],
    ),
}


@pytest.mark.parametrize("model", STATA)
def test_published_values_for_spector(model):
    data = sm.datasets.spector.load_pandas()
    fit = model(lb.with_bias(data.exog), data.endog)
    ours = [*fit.weights, *fit.standard_errors, fit.log_likelihood, fit.bic]
    assert_allclose(ours, np.concatenate(STATA[model]), atol=5e-6, rtol=0)


def test_published_values_for_anes():
    data = sm.datasets.anes96.load_pandas().data
    features = np.c_[np.log(data.popul + 0.1), data[["selfLR", "age", "educ", "income"]]]
    fit = lb.fit_softmax(lb.with_bias(features), data.PID)
    published = [-0.373402, -0.011536, 0.297714, -0.024945, 0.082491, 0.005197]
    assert_allclose(fit.weights[1] - fit.weights[0], published, atol=5e-6)
    assert_allclose([fit.log_likelihood, fit.bic], [-1461.922747, 3170.450037], atol=5e-6, rtol=0)


def well_posed(seed, n_classes):
    rng = np.random.default_rng(seed)
    design = lb.with_bias(rng.normal(size=(300, 3)) @ rng.normal(size=(3, 3)))
    a = design @ rng.normal(0, 0.4, (4, n_classes))
    return design, (a + rng.gumbel(size=a.shape)).argmax(axis=1), rng.random(300)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("model", "peer", "n_classes"),
    [
        (lb.fit_logistic, sm.Logit, 2),
        (lb.fit_probit, sm.Probit, 2),
        (lb.fit_softmax, sm.MNLogit, 4),
    ],
)
def test_agreement_with_statsmodels(model, peer, n_classes, seed):
    design, t, _ = well_posed(seed, n_classes)
    ours, theirs = model(design, t), peer(t, design).fit(disp=False, tol=1e-12)
    # statsmodels gives each class's weights less those of the first.
    relative = np.kron(np.eye(4)[1:] - np.eye(4)[0], np.eye(4)) if n_classes > 2 else np.eye(4)
    assert_allclose(relative @ ours.weights.ravel(), theirs.params.T.ravel(), atol=1e-8)
    assert_allclose(relative @ ours.covariance @ relative.T, theirs.cov_params(), rtol=1e-6)
    assert_allclose([ours.log_likelihood, ours.bic], [theirs.llf, theirs.bic], rtol=1e-12)


@pytest.mark.parametrize("alpha", [0.01, 1, 30])
@pytest.mark.parametrize(("model", "n_classes"), [(lb.fit_logistic, 2), (lb.fit_softmax, 4)])
def test_agreement_with_scikit_learn(model, n_classes, alpha):
    design, t, counts = well_posed(7, n_classes)
    ours = model(design, t, alpha=alpha, sample_weight=counts)
    theirs = LogisticRegression(
        C=1 / alpha, fit_intercept=False, solver="newton-cholesky", tol=1e-12
    )
    theirs.fit(design, t, sample_weight=counts)
    assert_allclose(ours.weights, theirs.coef_.squeeze(), atol=1e-8)
    assert_allclose(ours.predict_proba(design), theirs.predict_proba(design), atol=1e-8)
