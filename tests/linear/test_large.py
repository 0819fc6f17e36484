"""Large fits take short cuts. They must not change the answer, and must save work and memory."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import logitbook as lb
from logitbook.linear._solver import search, warm_start

N = 30_000


def problem(fit, kind, n_rows=N, width=8):
    rng = np.random.default_rng(0)
    design = lb.with_bias(rng.normal(size=(n_rows, width - 1)))
    a = design @ rng.normal(0, 0.3, (width, 3 if fit is lb.fit_softmax else 2))
    if kind == "rare class":
        a[:, 0] -= 7
    t, counts = (a + rng.gumbel(size=a.shape)).argmax(axis=1), None
    few = np.concatenate([np.flatnonzero(t == k)[100:103] for k in np.unique(t)])
    if kind == "sorted":
        design, t = design[np.argsort(t)], np.sort(t)
    elif kind in ("rare dummy", "standardised dummy"):
        design[:, 1] = np.isin(np.arange(n_rows), few)
        if kind == "standardised dummy":
            design[:, 1] = (design[:, 1] - design[:, 1].mean()) / design[:, 1].std()
    elif kind == "rare difference":
        design[:, 1] = design[:, 2] + 30 * np.isin(np.arange(n_rows), few)
    elif kind == "outlier":
        design[few[0], 1] = 1e8
    elif kind == "uneven counts":
        counts = np.floor(rng.lognormal(0, 2, n_rows))
    elif kind == "offset":
        design[:, 1] += 1e10
    return design, t, counts


USUAL = ["plain", "sorted", "rare class", "rare dummy", "standardised dummy", "uneven counts"]


@pytest.mark.parametrize("kind", [*USUAL, "rare difference", "outlier", "offset"])
def test_the_warm_start_changes_no_answer(fit, kind, monkeypatch):
    design, t, counts = problem(fit, kind)
    quick = fit(design, t, sample_weight=counts)
    monkeypatch.setattr(warm_start, "MIN_ROWS", np.inf)
    plain = fit(design, t, sample_weight=counts)
    assert_allclose(quick.weights, plain.weights, rtol=1e-10, atol=1e-10)
    assert_allclose(quick.standard_errors, plain.standard_errors, rtol=1e-8)
    assert quick.log_likelihood == pytest.approx(plain.log_likelihood, rel=1e-13)
    if kind in USUAL:  # each point of the history cost an exact Hessian
        assert len(quick.history) <= 2 < len(plain.history)


def test_three_rows_among_many_separate(fit):
    design, t, _ = problem(fit, "plain")
    design[:, 3] = np.isin(np.arange(N), np.flatnonzero(t == 1)[50:53])
    with pytest.raises(lb.SeparationError, match="column 3 of"):
        fit(design, t)


def test_the_place_of_a_missing_value_counts_dropped_rows(fit):
    design, t, _ = problem(fit, "plain", width=20)
    design[N - 2, 4] = np.nan
    with pytest.raises(ValueError, match=f"row {N - 2}, column 4"):
        fit(design, t, sample_weight=np.arange(N) > 9)


@pytest.mark.parametrize("form", ["memory map", "frame", "columns first", "offset"])
def test_the_design_is_never_copied(form, tmp_path):
    design, t, counts = problem(lb.fit_logistic, form, n_rows=200_000, width=40)
    size = design.nbytes
    if form == "memory map":
        np.save(tmp_path / "design.npy", design)
        design = np.load(tmp_path / "design.npy", mmap_mode="r")
    elif form == "frame":
        design = lb.with_bias(pd.DataFrame(design[:, 1:]))
    elif form == "columns first":
        design, counts = np.asfortranarray(design), np.arange(len(t)) % 5
    tracemalloc.start()
    try:
        lb.fit_logistic(design, t, alpha=1e-30, sample_weight=counts).predict_proba(design)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < size / 2


@pytest.mark.parametrize("alpha", [0, 1])
def test_an_offset_takes_the_direct_road(fit, alpha, monkeypatch):
    design, t, _ = problem(fit, "plain")
    design[:, 1] += 1e9
    with monkeypatch.context() as patch:
        patch.setattr(search, "_without_offsets", lambda rows: None)
        careful = fit(design, t, alpha=alpha)
    monkeypatch.setattr(search, "_require_optimum", None)
    direct = fit(design, t, alpha=alpha)
    assert_allclose(direct.predict_proba(design), careful.predict_proba(design), atol=1e-9)
    assert_allclose(direct.standard_errors, careful.standard_errors, rtol=1e-7)
    scaled = design[:5] * 0.3  # no longer a column of ones
    assert_allclose(direct.predict_proba(scaled), careful.predict_proba(scaled), atol=1e-9)
