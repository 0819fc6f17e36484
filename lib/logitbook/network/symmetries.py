"""The group of flips and permutations that leave a network's function unchanged (chapter 11)."""

from collections.abc import Iterator
from itertools import islice, permutations, product
from math import factorial, prod

import numpy as np
from numpy.typing import NDArray

from logitbook.network import moves
from logitbook.network.architecture import Architecture
from logitbook.network.model import Network, require_network

MOST_CASES = 10_000  # in any search that has no formula to shorten it


def count_symmetries(net: Network | Architecture) -> int:
    r"""Count the flips and permutations of hidden units that leave the function unchanged.

    For dense layers of tanh or logistic units that is :math:`\prod_l 2^{M_l} M_l!`. With sparse
    or skip connections, only permutations that keep the wiring count. For special weights some
    of the results coincide: see `count_distinct`.

    Raises
    ------
    ValueError
        For ReLU and identity units, which have infinitely many symmetries.

    Examples
    --------
    >>> count_symmetries(Architecture((1, 3, 1))), count_symmetries(Architecture((1, 2, 3, 1)))
    (48, 384)
    """
    if isinstance(net, Architecture):
        return SymmetryGroup(net).size()
    require_network(net)
    return SymmetryGroup(net.architecture).size()


def equivalent_networks(net: Network) -> Iterator[Network]:
    """List lazily one network for each symmetry that `count_symmetries` counts, net's own first.

    Examples
    --------
    >>> net = Network(Architecture((1, 1, 1)), [1, 2, 5, 3])
    >>> [other.weights.tolist() for other in equivalent_networks(net)]
    [[1.0, 2.0, 5.0, 3.0], [-1.0, -2.0, 5.0, -3.0]]
    """
    require_network(net)
    return _orbit(
        net, SymmetryGroup(net.architecture)
    )  # not a generator itself, so it raises at once


def _orbit(net: Network, group: "SymmetryGroup") -> Iterator[Network]:
    for exchange in group.exchanges():
        for numbers in _shuffles(exchange, group.teams):
            permuted = moves.reordered(moves.matrix_of(net), numbers)
            for chosen in product((False, True), repeat=len(group.flips)):
                W = permuted.copy()
                for (number, shift), flipped in zip(group.flips.items(), chosen, strict=True):
                    if flipped:
                        moves.substitute(W, number, -1, -1, shift)
                yield moves.with_matrix(net, W)


def _shuffles(numbers: NDArray, teams: list[list[int]]) -> Iterator[NDArray]:
    # itertools.product would store all M! permutations before it gave the first.
    if not teams:
        yield numbers
        return
    for order in permutations(numbers[teams[0]]):
        shuffled = numbers.copy()
        shuffled[teams[0]] = order
        yield from _shuffles(shuffled, teams[1:])


class SymmetryGroup:
    """An architecture's symmetries, as three independent choices.

    A *team* is a set of hidden units with the same sources and targets; a dense layer is one
    team. A symmetry exchanges whole teams in a way that keeps the wiring, shuffles the units
    within each team, and flips some units.
    """

    def __init__(self, architecture: Architecture) -> None:
        self.connected = connected = architecture.wiring.connected()
        self.flips: dict[int, float] = {}  # the unit's number, and the shift that its flip needs
        teams: dict[tuple[int, bytes, bytes], list[int]] = {}
        for layer, kind in enumerate(architecture.activations, start=1):
            if kind not in ("tanh", "logistic"):
                raise ValueError(
                    f"Layer {layer} has {kind} units, which can be rescaled by any positive "
                    "factor, so the network has infinitely many symmetries. Only those of tanh "
                    "and logistic units can be counted or listed. See rescale and permute."
                )
            for j in range(len(connected))[architecture.wiring.layers[layer]]:
                wiring = layer, connected[j].tobytes(), connected[:, j].tobytes()
                teams.setdefault(wiring, []).append(j)
                if kind == "tanh" or moves.can_shift(connected, j):
                    self.flips[j] = moves.MIRROR_SHIFT[kind]
        self.teams = list(teams.values())
        self._kinds = [(layer, len(team)) for (layer, _, _), team in teams.items()]

    def size(self) -> int:
        """Count the symmetries."""
        shuffles = prod(factorial(len(team)) for team in self.teams)
        return len(self.listed_exchanges()) * shuffles * 2 ** len(self.flips)

    def exchanges(self) -> Iterator[NDArray]:
        """List the exchanges of whole teams, as renumberings of all the units."""
        hidden = [number for team in self.teams for number in team]
        numbers = np.arange(len(self.connected))
        return self._extend(numbers, np.delete(numbers, hidden), [])

    def listed_exchanges(self) -> list[NDArray]:
        """Return all the exchanges, unless there are too many."""
        found = list(islice(self.exchanges(), MOST_CASES + 1))
        if len(found) > MOST_CASES:
            raise ValueError(
                f"This sparse architecture has over {MOST_CASES:,} ways to exchange differently "
                "wired units, too many to search. equivalent_networks can still list them lazily."
            )
        return found

    def _extend(self, numbers: NDArray, settled: NDArray, used: list[int]) -> Iterator[NDArray]:
        """Try each replacement for the next team that keeps the wiring among the settled units."""
        if len(used) == len(self.teams):
            yield numbers
            return
        team, kind = self.teams[len(used)], self._kinds[len(used)]
        for index, other in enumerate(self.teams):
            if index in used or self._kinds[index] != kind:
                continue
            if all(
                np.array_equal(wires[team[0], settled], wires[other[0], numbers[settled]])
                for wires in (self.connected, self.connected.T)
            ):
                extended = numbers.copy()
                extended[team] = other
                yield from self._extend(extended, np.append(settled, team), [*used, index])
