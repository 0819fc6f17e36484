from itertools import islice, permutations, product
from math import factorial

import numpy as np
import pytest

from logitbook import fit_logistic
from logitbook.datasets import make_curve
from logitbook.network import (
    Architecture,
    Network,
    backpropagate,
    canonical_form,
    convert_activation,
    count_distinct,
    count_symmetries,
    equivalent_networks,
    fit_network,
    flip,
    network_posterior,
    permute,
    rescale,
    same_network,
    train,
)

x = np.linspace(-2, 2, 9)
THREE = Architecture((1, 3, 1))
SKIP = Architecture((1, 2, 2, 1), "logistic").with_connections(((1, 0), (3, 0)))
CHAINS = Architecture((1, 2, 2, 1)).without_connections(((1, 0), (2, 1)), ((1, 1), (2, 0)))
CASES = [
    (THREE, 48),
    (Architecture((1, 2, 3, 1)), 384),
    (Architecture((1, 2, 2, 3), ["logistic", "tanh"], "softmax"), 64),
    (THREE.with_connections(((0, 0), (2, 0))), 48),
    (THREE.without_connections((None, (1, 1))), 16),  # only units 0 and 2 can change places
    (SKIP, 32),
    (CHAINS, 32),  # the two chains can change places, but only as wholes
    (Architecture((1, 3, 1), "logistic").without_biases(), 6),  # nothing absorbs a flip
    (Architecture((1, 1)), 1),
]


@pytest.mark.parametrize(("architecture", "count"), CASES)
def test_the_networks_are_distinct_vectors_and_one_function(random_network, architecture, count):
    net = random_network(architecture)
    family = list(equivalent_networks(net))
    assert len(family) == count_symmetries(net) == count_distinct(net) == count
    assert len({tuple(other.weights.round(9)) for other in family}) == count
    np.testing.assert_array_equal(family[0].weights, net.weights)
    last = max(tuple(other.weights.round(9)) for other in family)
    for other in family:
        np.testing.assert_allclose(other.predict(x), net.predict(x), atol=1e-13)
        np.testing.assert_allclose(canonical_form(other).weights, last, atol=1e-9)


def test_no_signed_rearrangement_of_the_weights_is_missed(random_network):
    net = random_network(Architecture((1, 2, 1)).without_biases())
    trials = (
        np.multiply(signs, order)
        for order in permutations(net.weights)
        for signs in product((1, -1), repeat=4)
    )
    found = {
        tuple(w) for w in trials if np.allclose(net.with_weights(w).predict(x), net.predict(x))
    }
    assert found == {tuple(other.weights) for other in equivalent_networks(net)}


@pytest.mark.parametrize("architecture", [THREE, Architecture((1, 2, 2, 1)), SKIP, CHAINS])
def test_weights_full_of_ties_have_one_canonical_form_and_the_right_count(architecture):
    rng = np.random.default_rng(0)
    for _ in range(25):
        net = Network(architecture, rng.choice([-1, 0, 0, 1], architecture.n_weights))
        family = {tuple(other.weights) for other in equivalent_networks(net)}
        assert tuple(canonical_form(net).weights) == max(family)
        assert count_distinct(net) == len(family)


def test_a_wide_network_is_listed_lazily_and_canonicalised_without_a_search(random_network):
    net = random_network(Architecture((1, 30, 30, 1)))
    assert count_symmetries(net) == (2**30 * factorial(30)) ** 2
    assert len(list(islice(equivalent_networks(net), 3))) == 3
    assert same_network(net, flip(permute(net, range(29, -1, -1)), 7, layer=2))
    assert count_distinct(net.with_weights(0 * net.weights)) == 1


def test_same_network_allows_for_noise_but_not_for_a_real_change():
    net = Network(THREE, [0, 2, 1, -1, -1, -1, 5, 3, 4, 6])  # a zero bias, and a tie
    rng = np.random.default_rng(0)
    for other in equivalent_networks(net):
        assert same_network(net, other.with_weights(other.weights + 1e-8 * rng.normal(size=10)))
    for change in 1e-4 * np.eye(10):
        assert not same_network(net, net.with_weights(net.weights + change))
    assert not same_network(net, Network(Architecture((1, 3, 1), "logistic"), net.weights))


def test_two_seeds_find_the_same_network_in_different_guises():
    first, second = (fit_network(*make_curve("sine"), restarts=5, seed=seed) for seed in (0, 1))
    assert not np.allclose(first.weights, second.weights, atol=0.1)
    assert same_network(first, second, tolerance=1e-3)


@pytest.mark.parametrize(
    ("activation", "move"),
    [
        ("logistic", lambda net: flip(net, 1, layer=2)),
        ("identity", lambda net: rescale(flip(net, 0), 1, -3)),
        ("relu", lambda net: permute(rescale(net, 1, 3), [2, 0, 1], layer=2)),
        ("tanh", lambda net: convert_activation(net, "logistic")),
        (["logistic", "tanh"], lambda net: convert_activation(net, "tanh")),
    ],
)
def test_each_move_changes_the_weights_and_not_the_function(random_network, activation, move):
    skips = ((1, 0), (3, 0)), ((1, 1), (3, 0))
    net = random_network(Architecture((1, 2, 3, 1), activation).with_connections(*skips))
    assert not np.allclose(move(net).weights, net.weights)
    np.testing.assert_allclose(move(net).predict(x), net.predict(x), atol=1e-13)


@pytest.mark.parametrize("activation", ["relu", "identity"])
@pytest.mark.parametrize("function", [count_symmetries, equivalent_networks, canonical_form])
def test_infinite_groups_are_refused_at_once(random_network, activation, function):
    with pytest.raises(ValueError, match=f"Layer 2 has {activation} units.*infinitely many"):
        function(random_network(Architecture((1, 2, 2, 1), ["tanh", activation])))


@pytest.mark.parametrize(
    ("architecture", "call", "message"),
    [
        (Architecture((1, 2, 1), "relu"), lambda net: flip(net, 0), "cannot be flipped"),
        (Architecture((1, 2, 1), "relu"), lambda net: rescale(net, 0, -1), "positive for a ReLU"),
        (Architecture((1, 2, 1), "logistic").without_biases(), lambda net: flip(net, 0), "no bias"),
        (THREE, lambda net: rescale(net, 0, 2), "would change the function"),
        (THREE, lambda net: flip(net, 3), r"no unit \(1, 3\)"),
        (THREE, lambda net: flip(net, 0, layer=2), "must be a hidden layer"),
        (THREE, lambda net: permute(net, [0, 1, 1]), "each of 0 to 2 once"),
        (THREE, lambda net: convert_activation(net, "relu"), "Only tanh and logistic"),
        (THREE, lambda net: canonical_form(net, tolerance=0), "tolerance must be"),
        (SKIP, lambda net: permute(net, [1, 0]), "wired differently"),
    ],
)
def test_moves_that_are_not_symmetries(random_network, architecture, call, message):
    with pytest.raises(ValueError, match=message):
        call(random_network(architecture))


@pytest.mark.parametrize("by_hand", [False, True])
@pytest.mark.parametrize(("x_unit", "t_unit"), [(1e7, 1), (1, 1e-9), (1e9, 1e-9), (1e-9, 1e9)])
def test_sameness_does_not_depend_on_the_units_of_the_data(x_unit, t_unit, by_hand):
    x, t = make_curve("sine", 40, noise=0.1)
    net = fit_network(x_unit * x, t_unit * t, hidden=(2,), restarts=1, max_steps=20)
    net = Network(net.architecture, net.weights) if by_hand else net
    assert all(same_network(net, other) for other in equivalent_networks(net))
    for signs in 1 - 2 * np.eye(7):
        assert not same_network(net, net.with_weights(signs * net.weights))


def test_small_weights_are_not_taken_for_ties():
    net = Network(Architecture((1, 2, 1)).without_biases(), [1e-8, -2e-8, 3e-9, 4e-9])
    assert count_distinct(net) == 8
    assert canonical_form(net).weights.tolist() == [2e-8, 1e-8, -4e-9, 3e-9]


def test_weights_that_the_prior_has_crushed_still_count_as_zero():
    x, t = make_curve("sine")
    first, second = (fit_network(x, t, alpha=1e3, restarts=1, seed=seed) for seed in (0, 1))
    assert same_network(first, second) and count_distinct(first) == 1


@pytest.mark.parametrize(
    "call",
    [
        equivalent_networks,
        count_symmetries,
        count_distinct,
        canonical_form,
        lambda fit: same_network(Network(THREE, np.ones(10)), fit),
        lambda fit: flip(fit, 0),
        lambda fit: permute(fit, [0]),
        lambda fit: rescale(fit, 0, 2),
        lambda fit: convert_activation(fit, "tanh"),
        lambda fit: train(fit, x, x),
        lambda fit: backpropagate(fit, x, x),
        lambda fit: network_posterior(fit, x, x, alpha=1, beta=1),
    ],
)
def test_a_linear_fit_is_not_a_network(call):
    with pytest.raises(TypeError, match="must be a Network, not Fit.*fit_network"):
        call(fit_logistic([[1], [1]], [0, 1]))
