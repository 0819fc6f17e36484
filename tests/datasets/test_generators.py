from functools import partial

import numpy as np
import pytest
import statsmodels.api as sm

from logitbook.datasets import make_blobs, make_curve, make_linear, make_moons, make_polynomial


def assert_recovers(model, weights):
    fit = model.fit(disp=False)
    assert np.all(np.abs(fit.params - weights) < 4 * fit.bse)


@pytest.mark.parametrize(("link", "referee"), [("logistic", sm.Logit), ("probit", sm.Probit)])
def test_labels_follow_the_stated_model(link, referee):
    X, t = make_linear(10_000, [0.5, 1, -1, 0], link=link, correlation=0.8)
    assert_recovers(referee(t, sm.add_constant(X)), [0.5, 1, -1, 0])
    np.testing.assert_allclose(np.cov(X.T)[2], [0.64, 0.8, 1], atol=0.05)


def test_softmax_labels_follow_the_stated_model():
    weights = np.array([[0, 0], [0.5, 1], [-1, -2]])
    X, t = make_linear(10_000, weights)
    assert_recovers(sm.MNLogit(t, sm.add_constant(X)), weights[1:].T)


def test_polynomial_labels_follow_the_stated_model():
    x, t = make_polynomial(10_000, [-1, 0.5, 1], interval=(-2, 2))
    assert_recovers(sm.Logit(t, np.vander(x, 3, increasing=True)), [-1, 0.5, 1])


def test_blobs_have_the_stated_centres_and_spread():
    X, t = make_blobs(6000, [[0, 1], [5, -2]], spread=0.5)
    np.testing.assert_allclose(X[t == 1].mean(axis=0), [5, -2], atol=0.04)
    np.testing.assert_allclose(X[t == 0].std(axis=0), 0.5, atol=0.04)


def test_curves():
    assert make_curve("step", 4)[1].tolist() == [0, 0, 1, 1]
    x, t = make_curve(np.cos, 5000, noise=0.1)
    assert np.std(t - np.cos(x)) == pytest.approx(0.1, rel=0.05)


@pytest.mark.parametrize(
    "make",
    [
        partial(make_linear, weights=[0, 1, 2], correlation=0.5),
        partial(make_linear, weights=[[0, 1], [1, 0], [0, 0]]),
        partial(make_polynomial, coefficients=[0, 1]),
        partial(make_blobs, centres=[[0, 1], [1, 0]]),
        make_moons,
    ],
)
def test_more_data_with_the_same_seed_extends_the_same_data(make):
    for small, large in zip(make(20, seed=3), make(50, seed=3), strict=True):
        np.testing.assert_array_equal(small, large[:20])
    assert not np.array_equal(make(20, seed=3)[0], make(20, seed=4)[0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: make_moons(0), "n must be"),
        (lambda: make_moons(5, noise=-1), "noise is a standard deviation"),
        (lambda: make_linear(5, [0, np.nan]), "weights must be"),
        (lambda: make_linear(5, [[0], [1]], link="probit"), "link must be"),
        (lambda: make_linear(5, [0, 1], correlation=1), "correlation must"),
        (lambda: make_blobs(5, [0, 1]), "centres must be a non-empty 2-D"),
        (lambda: make_curve("cube"), "target must be"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
