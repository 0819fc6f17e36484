import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose

from logitbook import links

POINTS = [-700.0, -37.0, -30.1, -29.9, -5.0, -1e-9, 0.0, 0.3, 2.99, 3.01, 8.0, 30.0]


@pytest.mark.parametrize(
    ("function", "definition"),
    [
        (links.sigmoid, lambda a: 1 / (1 + mp.exp(-a))),
        (links.log_sigmoid, lambda a: -mp.log(1 + mp.exp(-a))),
        (links.normal_cdf, mp.ncdf),
        (links.log_normal_cdf, lambda a: mp.log(mp.ncdf(a))),
        (lambda a: links.softmax(np.c_[a, np.zeros_like(a)])[:, 0], mp.sigmoid),
        (
            lambda a: links.log_softmax(np.c_[a, np.zeros_like(a)])[:, 0],
            lambda a: mp.log(mp.sigmoid(a)),
        ),
    ],
)
def test_relative_accuracy_holds_in_both_tails(function, definition):
    with mp.workdps(250):
        expected = [float(definition(mp.mpf(a))) for a in POINTS]
    assert_allclose(function(POINTS), expected, rtol=1e-12)


def test_tied_and_huge_activations():
    assert_allclose(links.log_softmax([1e300, 1e300, 0.0]), [-np.log(2), -np.log(2), -1e300])
    assert_allclose(links.softmax([[1e4, 1e4], [-1e4, -1e4]]), 0.5)
    assert links.sigmoid([-np.inf, np.inf]).tolist() == [0, 1]


def test_a_number_gives_a_number():
    for function in (links.sigmoid, links.log_sigmoid, links.normal_cdf, links.log_normal_cdf):
        assert isinstance(function(4), float)
