"""Changes to the data that must change nothing, and the verdict on separation."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose

import logitbook as lb

quick = settings(derandomize=True, database=None, deadline=None, max_examples=40)


@st.composite
def tables(draw):
    """Small whole numbers, among which ties, dependence and separation are all common."""
    n_rows, width = draw(st.integers(4, 20)), draw(st.integers(1, 3))
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    features = draw(arrays(int, (n_rows, width), elements=st.integers(-2, 2), fill=st.nothing()))
    return lb.with_bias(features), rng


def labelled(fit, table):
    design, rng = table
    n_classes = 3 if fit is lb.fit_softmax else 2
    return design, rng.permutation(np.arange(len(design)) % n_classes), rng


def outcome(fit, design, t, at, order=slice(None), **options):
    """What a user would see: numbers, or the kind of error."""
    try:
        result = fit(design, t, **options)
    except (lb.SeparationError, lb.CollinearityError) as error:
        return type(error)
    evidence = result.log_evidence() if result.alpha.all() else 0
    variance = result.activation_moments(at)[1]
    spread = variance.trace(axis1=1, axis2=2) if variance.ndim > 1 else variance
    return np.r_[result.predict_proba(at)[:, order].ravel(), spread, result.bic, evidence]


def assert_same(first, second):
    if isinstance(first, type) or isinstance(second, type):
        assert first is second
    else:
        assert_allclose(first, second, rtol=1e-7, atol=1e-9)


alphas = st.sampled_from([0.0, 0.01, 1.0])


@quick
@given(table=tables(), alpha=alphas)
def test_reordering_rows(fit, table, alpha):
    design, t, rng = labelled(fit, table)
    order = rng.permutation(len(t))
    assert_same(
        outcome(fit, design, t, design, alpha=alpha),
        outcome(fit, design[order], t[order], design, alpha=alpha),
    )


@quick
@given(table=tables(), alpha=alphas)
def test_renaming_classes(fit, table, alpha):
    design, t, rng = labelled(fit, table)
    place = rng.permutation(t.max() + 1)
    assert_same(
        outcome(fit, design, t, design, alpha=alpha),
        outcome(fit, design, np.array(list("abc"))[place][t], design, place, alpha=alpha),
    )


@quick
@given(table=tables(), alpha=alphas, power=st.floats(-9, 9))
def test_rescaling_a_column_with_its_prior(fit, table, alpha, power):
    design, t, rng = labelled(fit, table)
    scales = np.ones(design.shape[1])
    scales[rng.integers(len(scales))] = -(10**power)
    assert_same(
        outcome(fit, design, t, design, alpha=alpha),
        outcome(fit, design * scales, t, design * scales, alpha=alpha * scales**2),
    )


@quick
@given(table=tables(), alpha=alphas)
def test_repeating_a_row_or_weighting_it(fit, table, alpha):
    design, t, rng = labelled(fit, table)
    counts = np.append(1, rng.integers(4, size=len(t) - 1))
    options = {"alpha": alpha, "classes": np.unique(t)}
    assert_same(
        outcome(fit, design.repeat(counts, axis=0), t.repeat(counts), design, **options),
        outcome(fit, design, t, design, sample_weight=counts, **options),
    )


@settings(quick, max_examples=100)
@given(table=tables(), offset=st.sampled_from([0, 2000, 10**12]))
def test_the_verdict_agrees_with_an_independent_linear_programme(fit, is_separated, table, offset):
    design, t, _ = labelled(fit, table)
    shifted = lb.with_bias(design[:, 1:] + offset)
    verdict = outcome(fit, shifted, t, shifted)
    if np.linalg.matrix_rank(design) < design.shape[1]:
        assert verdict is lb.CollinearityError
    elif is_separated(design, t, t.max() + 1):
        assert verdict is lb.SeparationError
    else:
        assert_same(verdict, outcome(fit, design, t, design))
