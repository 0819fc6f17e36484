"""A likelihood that a student writes is the one that is used."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import logitbook as lb
from logitbook import linear
from logitbook.linear import LOGISTIC, PROBIT, SOFTMAX, Likelihood, error_function, fit_linear
from logitbook.reference import gaussian_expectation


def cloglog(a):
    return -np.expm1(-np.exp(np.minimum(a, 50)))


def cloglog_terms(a, t):
    """As set 2 has it."""
    u, safe = np.exp(a), np.exp(np.maximum(a, -30))
    chance = -np.expm1(-safe)
    r = safe * np.exp(-safe) / chance
    positive = np.where(a < -30, a, np.log(chance)), r, r * (1 - safe - r)
    return tuple(np.where(t == 1, term, -u) for term in positive)


def cauchit_terms(a, t):
    """Not concave."""
    sign = 2 * t - 1
    chance = 0.5 + np.arctan(sign * a) / np.pi
    slope = sign / (np.pi * (1 + a * a) * chance)
    return np.log(chance), slope, -slope * (2 * a / (1 + a * a) + slope)


CLOGLOG = Likelihood("cloglog", cloglog_terms)


def data(n_rows=300, n_classes=2):
    rng = np.random.default_rng(0)
    design = lb.with_bias(rng.normal(size=(n_rows, 2)))
    a = design @ rng.normal(0, 1, (3, n_classes))
    return design, (a + rng.gumbel(size=a.shape)).argmax(axis=1)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("n_rows", [300, 20_000])
@pytest.mark.parametrize(("terms", "link"), [(cloglog_terms, "CLogLog"), (cauchit_terms, "Cauchy")])
def test_another_link_agrees_with_statsmodels(terms, link, n_rows):
    design, t = data(n_rows)
    fit = fit_linear(Likelihood(link, terms), design, t)
    model = sm.GLM(t, design, sm.families.Binomial(getattr(sm.families.links, link)()))
    theirs = model.fit(tol=1e-13)
    assert_allclose(fit.weights, theirs.params, atol=1e-6)
    assert_allclose(fit.covariance, np.linalg.inv(-model.hessian(fit.weights)), rtol=1e-4)
    assert fit.bic == pytest.approx(theirs.bic_llf)
    assert_allclose(fit.predict_proba(design)[:, 1], theirs.predict(), atol=1e-6)
    raw = fit_linear(fit.likelihood, design + [0, 1e9, 0], t)
    assert_allclose(raw.weights[1:], fit.weights[1:], atol=1e-5)


def test_its_evidence_is_laplaces_and_the_fit_is_like_any_other():
    design, t = data()
    fit = pickle.loads(pickle.dumps(fit_linear(CLOGLOG, design, t, alpha=2)))
    q = lb.laplace_approximation(lambda w: cloglog_terms(design @ w, t)[0].sum() - w @ w, [0, 0, 0])
    assert fit.log_evidence() == pytest.approx(q.log_normalizer + 1.5 * np.log(1 / np.pi))
    assert str(fit).startswith("Cloglog model for 1 against 0")
    lower, upper = fit.credible_interval(design)
    assert ((lower <= fit.predict_proba(design)) & (fit.predict_proba(design) <= upper)).all()
    with pytest.raises(lb.SeparationError):
        fit_linear(CLOGLOG, design, design[:, 1] > 0)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("variance", [0, 1e-6, 1, 100, 1e6])
def test_its_predictive_is_the_integral(variance):
    means = np.array([-8.0, -1, 0.3, 6])
    expected = [gaussian_expectation(cloglog, mean, variance).value for mean in means]
    assert_allclose(CLOGLOG.average(means, np.full(4, variance))[:, 1], expected, atol=1e-9)
    for known in (LOGISTIC, PROBIT):
        ours = Likelihood("copy", known.terms).average(means, np.full(4, variance))
        assert_allclose(ours, known.average(means, np.full(4, variance)), atol=1e-10)


def spoilt(terms, factors):
    def softmax_terms(a, t):  # the library's name, which must decide nothing
        return [factor * term for factor, term in zip(factors, terms(a, t), strict=True)]

    return softmax_terms


@pytest.mark.parametrize(("terms", "shape"), [("softmax", (3, 3)), ("softmax", 9), ("probit", 3)])
def test_error_function_uses_the_function_that_it_is_given(terms, shape):
    design, t = data(n_classes=3 if terms == "softmax" else 2)
    terms, weights = getattr(linear, f"{terms}_terms"), np.random.default_rng(0).normal(size=shape)
    right = error_function(terms, weights, design, t)
    own = error_function(spoilt(terms, (2, 3, -4)), weights, design, t)
    for factor, ours, theirs in zip((2, 3, -4), right, own, strict=True):
        assert_allclose(theirs, factor * ours)


def test_a_softmax_of_ones_own_is_fitted():
    design, t = data(n_classes=3)
    own = replace(SOFTMAX, name="mine", terms=spoilt(linear.softmax_terms, (1, 1, 1)))
    assert_allclose(fit_linear(own, design, t).weights, lb.fit_softmax(design, t).weights)


@pytest.mark.parametrize(
    ("likelihood", "message"),
    [
        (Likelihood("x", spoilt(cloglog_terms, (1, -1, -1))), "slope .* not the derivative"),
        (Likelihood("x", spoilt(cloglog_terms, (1, 1, 1.01))), "curvature .* not the derivative"),
        (Likelihood("x", spoilt(cloglog_terms, (2, 2, 2))), "over the classes is not 1"),
        (Likelihood("x", lambda a, t: cloglog_terms(a, t)[:2]), "must return the value, the slope"),
        (Likelihood("x", cloglog_terms, lb.links.sigmoid), "link is not that of the terms"),
        (replace(PROBIT, terms=cloglog_terms, link=cloglog), "predictive is not the link"),
        (replace(SOFTMAX, terms=spoilt(linear.softmax_terms, (1, 1, 2))), "curvature"),
    ],
)
def test_a_slip_is_named_and_not_fitted(likelihood, message):
    with pytest.raises(ValueError, match=message):
        fit_linear(likelihood, *data())


@pytest.mark.parametrize(("n_classes", "width"), [(2, 3), (2, 20), (5, 3), (4, 4)])
def test_the_solvers_packed_hessian_is_the_plain_one(n_classes, width):
    rng = np.random.default_rng(0)
    design, t = rng.normal(size=(500, width)), np.arange(500) % n_classes
    fit = lb.fit_softmax(design, t)
    hessian = error_function(SOFTMAX, fit.weights, design, t).hessian
    assert_allclose(fit.covariance, np.linalg.pinv(hessian, rcond=1e-10), atol=1e-10)
