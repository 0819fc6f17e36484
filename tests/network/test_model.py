import pickle

import numpy as np
import pytest
import sympy as sp

from logitbook.network import Architecture, Network, backpropagate
from logitbook.reference import finite_gradient

WIRINGS = {
    "dense": lambda h, f: Architecture((2, 2, 2), h, f),
    "deep": lambda h, f: Architecture((2, 2, 2, 2), [h, "tanh"], f),
    "sparse": lambda h, f: Architecture((2, 2, 2), h, f).without_connections(
        ((0, 0), (1, 1)), ((1, 0), (2, 1)), (None, (1, 0))
    ),
    "skip": lambda h, f: Architecture((2, 2, 1, 2), h, f).with_connections(
        ((0, 1), (3, 0)), ((0, 0), (2, 0)), ((1, 1), (3, 1))
    ),
}
UNITS = {
    "tanh": sp.tanh,
    "logistic": lambda a: 1 / (1 + sp.exp(-a)),
    "relu": lambda a: sp.Piecewise((a, a > 0), (0, True)),
    "identity": lambda a: a,
}


def symbolic_loss(architecture, w, x, t):
    """One point's loss, built unit by unit from the list of connections."""
    z, a = {None: 1} | {(0, i): x_i for i, x_i in enumerate(x)}, {}
    for weight, (source, target) in zip(w, architecture.connections, strict=True):
        if source not in z:
            z[source] = UNITS[architecture.activations[source[0] - 1]](a[source])
        a[target] = a.get(target, 0) + weight * z[source]
    outputs = [a[len(architecture.sizes) - 1, k] for k in range(len(t))]
    pairs = list(zip(outputs, t, strict=True))
    if architecture.output == "linear":
        return sum((a_k - t_k) ** 2 for a_k, t_k in pairs) / 2
    if architecture.output == "sigmoid":
        sigma = UNITS["logistic"]
        return -sum(t_k * sp.log(sigma(a)) + (1 - t_k) * sp.log(1 - sigma(a)) for a, t_k in pairs)
    return -sum(t_k * sp.log(sp.exp(a_k) / sum(map(sp.exp, outputs))) for a_k, t_k in pairs)


@pytest.mark.parametrize("wiring", WIRINGS)
@pytest.mark.parametrize("output", ["linear", "sigmoid", "softmax"])
@pytest.mark.parametrize("activation", UNITS)
def test_backpropagation_agrees_with_a_symbolic_loss_and_finite_differences(
    activation, output, wiring
):
    architecture, rng = WIRINGS[wiring](activation, output), np.random.default_rng(1)
    net = Network(architecture, rng.normal(0.3, 0.7, architecture.n_weights))
    X, T = rng.normal(size=(12, 2)), rng.dirichlet([1, 1], size=12)
    result = backpropagate(net, X, T)
    assert np.all(result.gradient != 0)  # no dead unit makes the comparison empty

    w, x, t = sp.symbols(f"w:{architecture.n_weights}"), sp.symbols("x:2"), sp.symbols("t:2")
    E = symbolic_loss(architecture, w, x, t)
    # A complex step gives each derivative to rounding: Im E(w + ih) = h E′(w), with no difference.
    loss = sp.lambdify([w, x, t], E, "numpy", cse=True, docstring_limit=0)
    steps = net.weights + 1e-30j * np.eye(len(w))
    sums = loss(steps.T[:, :, None], X.T, T.T).sum(axis=1)
    expected = [sums[0].real, *(1e30 * sums.imag)]
    np.testing.assert_allclose([result.loss, *result.gradient], expected, atol=1e-11, rtol=0)

    numeric = finite_gradient(lambda v: backpropagate(net.with_weights(v), X, T).loss, net.weights)
    np.testing.assert_allclose(result.gradient, numeric, atol=1e-8, rtol=0)


def test_the_weights_are_each_layers_matrix_row_by_row_with_the_bias_first(random_network):
    net, X = random_network(Architecture((2, 3, 2))), np.array([[0.5, -1.0], [2.0, 0.1]])
    first, second = net.weights[:9].reshape(3, 3), net.weights[9:].reshape(2, 4)
    a = first[:, 0] + X @ first[:, 1:].T
    np.testing.assert_allclose(net.forward(X).a[1], a)
    np.testing.assert_allclose(net.forward(X).z[1], np.tanh(a))
    np.testing.assert_allclose(net.predict(X), second[:, 0] + np.tanh(a) @ second[:, 1:].T)


def test_the_deltas_are_the_slopes_in_the_biases(random_network):
    result = backpropagate(random_network(Architecture((1, 3, 1))), [0.3], [1.0])
    np.testing.assert_allclose(np.append(*result.deltas[1:]), result.gradient[[0, 2, 4, 6]])


@pytest.mark.parametrize("outputs", [1, 2])
def test_jacobian(random_network, outputs):
    net, x = random_network(Architecture((1, 3, 2, outputs))), [0.1, 0.7, -1]
    numeric = finite_gradient(lambda w: net.with_weights(w).predict(x), net.weights)
    np.testing.assert_allclose(net.jacobian(x), numeric, atol=1e-9, strict=True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("output", "weights"), [("sigmoid", [-800, 0]), ("softmax", [800, 0, 0, 0])]
)
def test_the_loss_does_not_overflow(output, weights):
    net = Network(Architecture((1, len(weights) // 2), output=output), weights)
    assert backpropagate(net, [0], [1]).loss == 800


def test_a_network_cannot_be_changed_even_after_pickling():
    weights = np.array([0.0, 2, 5, 3])
    net = Network(Architecture((1, 1, 1)), weights)
    weights[2] = 0
    for copy in (net, pickle.loads(pickle.dumps(net))):
        assert copy.predict([0])[0] == 5
        assert not copy.weights.flags.writeable


DENSE = Architecture((2, 2, 1))
NET = Network(DENSE, np.ones(9))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: DENSE.with_connections(((2, 0), (1, 0))), r"\(2, 0\) -> \(1, 0\).*cycle"),
        (lambda: DENSE.with_connections(((1, 0), (1, 0))), "cycle"),
        (lambda: DENSE.with_connections(((0, 2), (1, 0))), r"no unit \(0, 2\)"),
        (lambda: DENSE.with_connections((0, 1)), "A unit is a pair"),
        (lambda: DENSE.with_connections((None, (0, 0))), "cannot have a bias"),
        (lambda: DENSE.without_connections(((0, 0), (2, 0))), "to remove"),
        (lambda: Architecture((2, 0, 1)), "positive whole numbers"),
        (lambda: Architecture((2, 2, 1), "sigmoid"), "activation must be one of"),
        (lambda: Architecture((2, 2, 1), output="softmax"), "two or more units"),
        (lambda: Network(DENSE, np.ones(8)), "flat vector of 9 numbers"),
        (lambda: NET.predict(np.ones((4, 3))), "has 2 input.*X has 3 column"),
        (lambda: NET.predict([1, 2]), r"a single point is \[point\]"),
        (lambda: NET.predict([[1, 2], [3, np.nan]]), "X has a missing value.*row 1, column 1"),
        (lambda: backpropagate(NET, [[1, 2]], [1, 2]), "X has 1 rows, so t must too"),
        (lambda: backpropagate(NET, [[1, 2]], [[1, 2]]), "has 1 output"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
