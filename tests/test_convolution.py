import tracemalloc

import mpmath
import numpy as np
import pytest
from scipy.special import expit

from logitbook.convolution import expected_sigmoid


def exact(mean, variance):
    """The defining integral at 20 digits, cut up around its peak and the sigmoid's step."""
    with mpmath.workdps(20):
        mean, variance = mpmath.mpf(mean), mpmath.mpf(variance)
        spread = mpmath.sqrt(variance)
        peak = max(mean, min(mean + variance, 0))

        def integrand(a):
            return mpmath.npdf(a, mean, spread) / (1 + mpmath.exp(-a))

        cuts = [peak + spread * k for k in (-12, -4, -1, -0.25, 0, 0.25, 1, 4, 12)]
        cuts += [a for a in (-100, -25, -5, 0, 5, 25, 100) if cuts[0] < a < cuts[-1]]
        height = integrand(peak) * spread  # quad's tolerance is absolute
        return float(height * mpmath.quad(lambda a: integrand(a) / height, sorted(set(cuts))))


@pytest.mark.parametrize("variance", [1e-8, 0.3, 4, 30, 1000, 1e5, 1e8])
def test_agrees_with_mpmath_from_the_centre_to_the_far_tail(variance):
    means = np.sqrt(variance + 3) * np.array([1.3, -0.2, -2.5, -9, -36])
    if variance <= 1000:  # either side of the switch between the two formulas
        means = np.append(means, [-0.499 * variance, -0.501 * variance, -680 - variance / 2])
    expected = np.array([exact(mean, variance) for mean in means])
    assert expected.min() > 1e-300
    result = expected_sigmoid(means, variance)
    np.testing.assert_allclose(result, expected, rtol=0, atol=1e-13)
    np.testing.assert_allclose(result, expected, rtol=1e-10)


@pytest.mark.parametrize("method", ["integrate", "mackay"])
def test_no_variance_gives_the_sigmoid(method):
    means = np.linspace(-690, 40, 5001)
    np.testing.assert_allclose(expected_sigmoid(means, 0, method=method), expit(means), rtol=1e-12)


def test_mackay_overshoots_in_the_tail_by_the_known_factors():
    arguments = [-10, -20], [1, 4]
    ratio = expected_sigmoid(*arguments, method="mackay") / expected_sigmoid(*arguments)
    np.testing.assert_allclose(ratio, [2.79, 251], rtol=2e-3)


def test_the_boundary_stays_at_a_mean_of_zero():
    variances = np.geomspace(1e-6, 1e8, 200)
    assert np.all(expected_sigmoid(0, variances) == 0.5)
    assert np.all(expected_sigmoid(1e-17, variances) >= 0.5)
    assert np.all(expected_sigmoid(-1e-17, variances) <= 0.5)


@pytest.mark.filterwarnings("error")
def test_extreme_arguments():
    result = expected_sigmoid([-1e308, 1e308, 1.0, -1e308], [0, 1, 1e308, 1e308])
    np.testing.assert_allclose(result, [0, 1, 0.5, 0], atol=1e-15)


def test_broadcasts_across_blocks_and_computes_in_double_precision():
    means = np.linspace(-5, 5, 3001, dtype=np.float32)[:, None]
    result = expected_sigmoid(means, [0, 2, 7])
    assert result.shape == (3001, 3) and result.dtype == np.float64
    single = expected_sigmoid(float(means[2900, 0]), 7)
    assert isinstance(single, float)
    assert result[2900, 2] == pytest.approx(single, abs=1e-15)


def test_memory_is_the_result_and_a_block():
    tracemalloc.start()
    result = expected_sigmoid(np.linspace(-5, 5, 1000)[:, None], np.arange(400))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < result.nbytes + 2e6


@pytest.mark.parametrize(
    ("mean", "variance", "message"),
    [
        (0, [1, -2], r"variance must not be negative, but it is -2 at index \[1\]"),
        (0, -1e-300, "variance must not be negative"),
        ([[0, np.nan]], 1, r"mean must be finite, but it is nan at index \[0, 1\]"),
        (0, np.inf, "variance must be finite"),
        ([], 1, "mean is empty"),
        ("1", 1, "mean has the text"),
        (0, 1j, "variance has a complex"),
        (np.ma.masked_equal([1, 2], 2), 1, "mean must be finite"),
        ([1, 2], [1, 2, 3], "do not broadcast"),
    ],
)
def test_bad_input(mean, variance, message):
    with pytest.raises(ValueError, match=message):
        expected_sigmoid(mean, variance)


def test_unknown_method():
    with pytest.raises(ValueError, match="'integrate' or 'mackay'"):
        expected_sigmoid(0, 1, method="probit")
