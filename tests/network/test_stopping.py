import numpy as np
import pytest

from logitbook.datasets import make_curve
from logitbook.network import Architecture, Network, fit_network, rescale, train
from logitbook.network.optimisers import TrainingTask
from logitbook.network.stopping import is_minimum

GROUP, QUASI = np.repeat([0.0, 1.0], 10), np.array([0, 1] * 5 + [1] * 10)
NINE, ONE_APART = np.arange(9.0), [0, 0, 0, 1, 2, 1, 2, 1, 2]


@pytest.mark.parametrize("hidden", [(), (2,)])
@pytest.mark.parametrize(
    ("x", "t", "output"),
    [
        (GROUP, QUASI, "sigmoid"),
        (GROUP, 0.5 + GROUP / 2, "sigmoid"),
        (GROUP, np.column_stack([[0, 1] * 10, QUASI]), "sigmoid"),
        (NINE, ONE_APART, "softmax"),
    ],
)
def test_a_partial_separation_has_no_minimum_without_a_prior(x, t, output, hidden):
    options = {"hidden": hidden, "output": output, "restarts": 2}
    assert not fit_network(x, t, **options).converged
    assert fit_network(x, t, alpha=0.1, **options).converged


def test_separation_is_seen_in_raw_units_and_with_sparse_outputs():
    assert not fit_network(1e12 + GROUP, QUASI, hidden=(), output="sigmoid", restarts=1).converged
    sparse = Architecture((1, 3), output="softmax").without_connections(((0, 0), (1, 1)))
    assert not fit_network(NINE, ONE_APART, architecture=sparse, restarts=1).converged
    x, t = [*NINE, 60], [0, 1, 0, 1, 2, 0, 2, 1, 2, 2]
    assert fit_network(x, t, architecture=sparse, restarts=1).converged


@pytest.mark.parametrize("output", ["sigmoid", "softmax"])
def test_an_extreme_probability_is_not_a_separation(output):
    x, t = [*range(8), 100], [0, 0, 1, 0, 1, 0, 1, 1, 1]
    net = fit_network(x, t, hidden=(), output=output, restarts=1)
    assert net.converged and net.predict([100]).max() > 1 - 1e-12


def test_a_relu_fit_that_ridge_regression_improves_has_not_converged():
    x, t = make_curve("sine", 40, noise=0.1)
    improved = 0
    for seed in range(8):
        net = fit_network(x, t, activation="relu", alpha=0.01, restarts=1, seed=seed)
        H, w = np.column_stack([np.ones(40), net.forward(x).z[1]]), net.weights.copy()
        w[6:] = np.linalg.solve(H.T @ H + 0.01 * np.eye(4), H.T @ t)
        if np.sum((H @ w[6:] - t) ** 2) / 2 + 0.005 * w @ w < (1 - 2e-6) * net.objective:
            improved += 1
            assert not net.converged
    assert improved > 0


def test_a_true_relu_minimum_converges_and_a_rescaled_copy_of_it_is_no_minimum():
    x, t = make_curve(lambda x: np.maximum(x, 0), 20)
    net = train(Network(Architecture((1, 1, 1), "relu"), [0, 1, 0, 1]), x, t, alpha=1e-3)
    assert net.converged
    problem = TrainingTask(net.architecture, x[:, None], t[:, None], 1e-3)
    assert not is_minimum(problem, rescale(net, 0, 1.01).weights)
