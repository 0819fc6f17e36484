"""One representative for each family of equivalent weight vectors (chapter 11)."""

import numpy as np
from numpy.typing import NDArray

from logitbook.network import moves
from logitbook.network.model import Network, require_network
from logitbook.network.symmetries import MOST_CASES, SymmetryGroup

Candidate = tuple[NDArray, int]  # a weight matrix, and how many symmetries lead to it


def canonical_form(net: Network, *, tolerance: float = 1e-6) -> Network:
    """Return the equivalent network whose weight vector comes last in dictionary order.

    For most weights that means flipping each hidden unit until its bias is positive, and sorting
    each layer by decreasing bias. Later weights break ties, and weights that differ by no more
    than the tolerance, measured as in `same_network`, are tied.

    Examples
    --------
    >>> from logitbook.network import Architecture
    >>> canonical_form(Network(Architecture((1, 2, 1)), [1, 2, -3, 4, 5, 6, 7])).weights
    array([ 3., -4.,  1.,  2.,  5., -7.,  6.])
    """
    require_network(net)
    return moves.with_matrix(net, _last_in_order(net, _slack(net, tolerance))[0][0])


def same_network(first: Network, second: Network, *, tolerance: float = 1e-6) -> bool:
    """Tell whether flips and permutations turn one weight vector into the other.

    Their canonical forms must agree to within the tolerance. Equal functions are not enough: a
    unit whose outgoing weights are zero can have any incoming ones.

    The tolerance does not depend on the units of the data. A weight from an input is first
    multiplied by that input's largest size in training, and a weight into a linear output is
    divided by half the range of its targets. A network that was built by hand has no data, so if
    all its weights from an input or into an output are small, the largest is taken as the unit.

    Examples
    --------
    >>> from logitbook.network import Architecture, flip
    >>> net = Network(Architecture((1, 1, 1)), [1, 2, 5, 3])
    >>> same_network(net, flip(net, 0)), same_network(net, net.with_weights(-net.weights))
    (True, False)
    """
    require_network(first, "first")
    require_network(second, "second")
    if first.architecture != second.architecture:
        return False
    slack = np.minimum(_slack(first, tolerance), _slack(second, tolerance))
    a, b = (_last_in_order(net, slack)[0][0] for net in (first, second))
    # A logistic flip adds to a bias, and so rounds it.
    return bool(np.all(np.abs(a - b) <= slack + 16 * np.spacing(np.abs(a))))


def count_distinct(net: Network, *, tolerance: float = 1e-6) -> int:
    """Count the different weight vectors among `equivalent_networks`, without listing them.

    That is `count_symmetries` divided by the number of symmetries that change no weight by more
    than the tolerance, measured as in `same_network`.

    Examples
    --------
    Two equal units and one that is zero leave 12 of the 48:

    >>> from logitbook.network import Architecture
    >>> count_distinct(Network(Architecture((1, 3, 1)), [1, 2, 1, 2, 0, 0, 5, 3, 3, 0]))
    12
    """
    require_network(net)
    fixed = sum(ways for _, ways in _last_in_order(net, _slack(net, tolerance)))
    return SymmetryGroup(net.architecture).size() // fixed


def _slack(net: Network, tolerance: float) -> NDArray:
    """How far each entry of the weight matrix may be off. It is alike for all hidden units."""
    if not 0 < tolerance < np.inf:
        raise ValueError(f"tolerance must be a positive number, not {tolerance}.")
    layers, W = net.architecture.wiring.layers, np.abs(moves.matrix_of(net))
    inputs, outputs = layers[0], layers[-1]
    sizes = np.ones(len(W))  # of each unit's value
    if net.trained_on.magnitudes is not None:
        sizes[inputs], sizes[outputs] = net.trained_on.magnitudes
    else:  # guess from weights whose sizes no symmetry changes, and only ever to be stricter
        hidden = slice(inputs.stop, outputs.start)
        sizes[outputs] = _at_most_one(W[outputs, hidden].max(axis=1, initial=0))
        sizes[inputs] = 1 / _at_most_one((W / sizes[:, None])[:, inputs].max(axis=0))
    return tolerance * sizes[:, None] / sizes


def _at_most_one(largest: NDArray) -> NDArray:
    return np.where(largest > 0, largest.clip(1e-100, 1), 1.0)


def _last_in_order(net: Network, slack: NDArray) -> list[Candidate]:
    """Settle the hidden units one at a time, keeping every choice that ties for the best.

    The weight vector lists each unit's incoming weights in turn, and they do not change when a
    later unit moves. So the greedy choice is right, and only ties need a search.
    """
    group, wiring = SymmetryGroup(net.architecture), net.architecture.wiring
    candidates = [
        (moves.reordered(moves.matrix_of(net), order), 1) for order in group.listed_exchanges()
    ]
    team_of = {number: team for team in group.teams for number in team}
    for place in sorted(team_of):
        free = [number for number in team_of[place] if number >= place]
        signs = (1, -1) if place in group.flips else (1,)
        options = [(W, ways, j, sign) for W, ways in candidates for j in free for sign in signs]
        merged: dict[bytes, Candidate] = {}
        for index in _greatest(np.array([sign * W[j] for W, _, j, sign in options]), slack[place]):
            W, ways, j, sign = options[index]
            numbers = np.arange(len(W))
            numbers[free] = [j, *(number for number in free if number != j)]
            W = moves.reordered(W, numbers)
            if sign < 0:
                moves.substitute(W, place, -1, -1, group.flips[place])
            key = (np.round(wiring.from_matrix(W / slack)) + 0.0).tobytes()
            merged[key] = W, ways + merged.get(key, (W, 0))[1]
            if len(merged) > MOST_CASES:
                raise ValueError(
                    "So many hidden units have the same incoming weights that over "
                    f"{MOST_CASES:,} orders tie. Merge those units, or lower the tolerance."
                )
        candidates = list(merged.values())
    vectors = np.array([wiring.from_matrix(W) for W, _ in candidates])
    return [candidates[index] for index in _greatest(vectors, wiring.from_matrix(slack))]


def _greatest(rows: NDArray, slack: NDArray) -> NDArray:
    """Return the numbers of the rows that tie for last place in dictionary order."""
    tied = np.arange(len(rows))
    for column, tolerance in zip(rows.T, slack, strict=True):
        tied = tied[column[tied] >= column[tied].max() - tolerance]
        if len(tied) == 1:
            break
    return tied
