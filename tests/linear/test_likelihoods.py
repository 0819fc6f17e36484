"""The rows' terms, and their sums."""

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.differentiate import jacobian

from logitbook.linear import error_function, logistic_terms, probit_terms, softmax_terms


@pytest.mark.parametrize(("terms", "link"), [(logistic_terms, mp.sigmoid), (probit_terms, mp.ncdf)])
@pytest.mark.parametrize("margin", [-40, -9, -5.001, -4.999, -1, 0, 0.5, 3.5, 9])
def test_binary_terms_keep_their_digits(terms, link, margin):
    with mp.workdps(80):
        value, slope, curvature = map(float, mp.diffs(lambda a: mp.log(link(a)), margin, 2))
    assert_allclose(terms(margin, 1), [value, slope, curvature], rtol=1e-12)
    assert_allclose(terms(-margin, 0), [value, -slope, curvature], rtol=1e-12)


def test_nothing_overflows():
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        assert logistic_terms([-800, 800], [1, 0]).value.sum() == -1600
        value = softmax_terms([[0, 800, 799]] * 3, np.eye(3)).value.sum()
        assert_allclose(probit_terms(-1e9, 1), [-5e17, 1e9, -1])
    assert value == pytest.approx(-801.9397851, abs=1e-7)


def test_a_confident_softmax_row_keeps_its_small_terms():
    value, slope, curvature = softmax_terms([100.0, 0.0], [1, 0])
    tiny = np.exp(-100)
    assert_allclose([value, *slope, *curvature[0]], [-tiny, tiny, -tiny, -tiny, tiny], rtol=1e-13)


@pytest.mark.parametrize(
    ("terms", "shape"),
    [(logistic_terms, (3,)), (probit_terms, (3,))]
    + [(softmax_terms, shape) for shape in [(3, 1), (4, 3), (3, 4), (2, 9)]],
)
def test_the_sums_are_each_others_derivatives(terms, shape):
    rng = np.random.default_rng(0)
    design, counts = rng.normal(size=(250, shape[-1])), rng.integers(3, size=250)
    t = rng.integers(2 if len(shape) == 1 else shape[0], size=250)
    alpha, weights = rng.random(shape[-1]), rng.normal(size=shape).ravel()

    def error(w):
        return error_function(terms, w, design, t, alpha=alpha, sample_weight=counts)

    def value_and_gradient(points):
        return np.apply_along_axis(lambda w: np.append(*error(w)[:2]), 0, points)

    slopes = jacobian(value_and_gradient, weights, initial_step=0.02, maxiter=1).df
    assert_allclose(error(weights).gradient, slopes[0], atol=1e-7)
    assert_allclose(error(weights).hessian, slopes[1:], atol=1e-7)


def test_weights_of_the_wrong_shape_are_refused():
    with pytest.raises(ValueError, match=r"weights must have shape \(3, 2\)"):
        error_function(softmax_terms, np.zeros((2, 3)), np.ones((3, 2)), [0, 1, 2])
