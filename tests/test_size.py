"""Past each limit in docs/limits.md a job is refused at once. Below it, memory is modest."""

import tracemalloc

import numpy as np
import pytest

import logitbook as lb
from logitbook.network import Architecture, Network, flip, network_posterior, train


def peak_megabytes(job):
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def network(*sizes):
    architecture = Architecture(sizes)
    return Network(architecture, np.random.default_rng(0).normal(0, 0.1, architecture.n_weights))


def never(z):
    raise AssertionError("The refusal must come first.")


def many_classes():
    return lb.fit_softmax(np.ones((600, 1)), np.arange(600) % 200)


@pytest.mark.parametrize(
    ("job", "limit"),
    [
        (lambda: lb.laplace_approximation(never, np.zeros(201)), "200. With gradient"),
        (lambda: lb.laplace_approximation(never, np.zeros(1001), gradient=never), "1,000. With"),
        (lambda: lb.laplace_approximation(never, np.zeros(3001), hessian=never), "3,000"),
        (lambda: Architecture((1000, 10**6, 1)), "1,000,000"),
        (lambda: Architecture((10**5, 10**5), connections=[(None, (1, 0))]), "67,108,864"),
        (lambda: lb.fit_network(np.ones(10**5), np.ones(10**5), hidden=(1000,)), "67,108,864"),
        (lambda: network(1, 1000, 1).forward(np.ones(10**5)), "67,108,864"),
        (lambda: network(1, 1000, 1).jacobian(np.ones(10**5)), "268,435,456"),
        (lambda: train(network(1, 1000, 1), [0], [0], max_steps=10**5), "134,217,728"),
        (lambda: flip(network(1, 5000, 1), 0), "4,096"),
        (lambda: network_posterior(network(1, 334, 1), [0], [0], alpha=1, beta=1), "1,000"),
        (
            lambda: network_posterior(network(1, 300, 1), *np.ones((2, 400)), alpha=1, beta=1),
            "100,000,000",
        ),
        (lambda: many_classes().predictive(np.ones((20_000, 1))), "50,000,000.*1,250 rows"),
        (lambda: many_classes().credible_interval(np.ones((20_000, 1))), "50,000,000"),
        (lambda: many_classes().activation_moments(np.ones((20_000, 1))), "268,435,456"),
    ],
)
def test_an_oversized_job_is_refused(job, limit):
    with pytest.raises(ValueError, match=f"the limit is {limit}"):
        job()


def test_a_wide_network_needs_memory_for_its_weights_and_no_more():
    net, X = network(2, 5000, 1), np.random.default_rng(0).normal(size=(5, 2))
    first, second = net.weights[:15_000].reshape(-1, 3), net.weights[15_000:]
    expected = second[0] + np.tanh(first[:, 0] + X @ first[:, 1:].T) @ second[1:]
    np.testing.assert_allclose(net.predict(X), expected)
    # A square matrix of the units would take 200.
    assert peak_megabytes(lambda: net.predict(X)) < 5
    assert peak_megabytes(lambda: train(net, X, X[:, 0], alpha=0.1, max_steps=30)) < 30


def test_many_rows_are_predicted_a_block_at_a_time():
    net, x = network(1, 30, 1), np.linspace(-1, 1, 100_000)
    assert peak_megabytes(lambda: net.predict(x)) < 15  # every unit's values would take 50
    q = network_posterior(network(1, 3, 1), x[::5000], x[::5000], alpha=1, beta=100)
    assert peak_megabytes(lambda: q.error_bars(np.tile(x, 4))) < 30
