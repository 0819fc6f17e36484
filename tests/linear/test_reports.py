"""Coefficients, contrasts and credible intervals."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import logitbook as lb
from logitbook.datasets import load_anes96

SURVEY = pd.DataFrame(load_anes96().columns)
DESIGN = lb.with_bias(SURVEY[["selfLR", "age"]])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_coefficients_load_into_any_frame(fit, frame):
    result = fit(DESIGN, SURVEY.vote.map({0: "Clinton", 1: "Dole"}))
    table = frame(result.coefficients())
    assert np.asarray(table["feature"]).tolist()[:3] == ["bias", "selfLR", "age"]
    assert_allclose(np.asarray(table["weight"]), result.weights.ravel())
    assert_allclose(np.asarray(table["std_error"]), result.standard_errors.ravel())


@pytest.mark.parametrize("against", [0, 4])
@pytest.mark.parametrize("offset", [0, 1e9])
def test_contrasts_are_those_of_statsmodels(against, offset):
    others = [k for k in range(7) if k != against]
    theirs = sm.MNLogit(SURVEY.PID.map([against, *others].index), DESIGN).fit(disp=0, tol=1e-12)
    fit = lb.fit_softmax(DESIGN.assign(age=DESIGN.age + offset), SURVEY.PID)
    table = pd.DataFrame(fit.coefficients(against=against, level=0.9))
    assert table["class"].unique().tolist() == others
    slopes = table.feature != "bias"
    assert_allclose(table.weight[slopes], theirs.params.T.values.ravel()[slopes], atol=1e-8)
    assert_allclose(table.std_error[slopes], theirs.bse.T.values.ravel()[slopes], rtol=1e-7)
    assert_allclose(
        table[["lower", "upper"]][slopes], theirs.conf_int(0.1)[slopes.values], atol=1e-7
    )
    assert f"each against {against}" in str(fit.summary(against=against))


@pytest.mark.parametrize("many", [False, True])
def test_a_credible_interval_holds_its_share_of_the_draws(fit, many):
    t = SURVEY.PID // 3 if many and fit is lb.fit_softmax else SURVEY.vote
    result, rows = fit(DESIGN[:80], t[:80], alpha=0.1), DESIGN[:4].to_numpy()
    a = result.sample(100_000, seed=0) @ rows.T
    y = np.stack([result.likelihood.probabilities(a[..., n]) for n in range(4)], axis=1)
    lower, upper = result.credible_interval(rows, level=0.8)
    assert_allclose((y < lower).mean(axis=0), 0.1, atol=0.006)
    assert_allclose((y > upper).mean(axis=0), 0.1, atol=0.006)


def test_mistaken_requests():
    two, many = lb.fit_logistic(DESIGN, SURVEY.vote), lb.fit_softmax(DESIGN, SURVEY.PID)
    with pytest.raises(ValueError, match=r"classes=\[1, 0\]"):
        two.coefficients(against=1)
    with pytest.raises(ValueError, match="against must be one of"):
        many.coefficients(against="0")
    with pytest.raises(ValueError, match="level must lie between 0 and 1"):
        two.credible_interval(DESIGN, level=95)
