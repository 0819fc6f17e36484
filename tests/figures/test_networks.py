import matplotlib.pyplot as plt
import pytest
from matplotlib.colors import same_color

from logitbook.figures import BLACK, BLUE, ORANGE, figure
from logitbook.figures.networks import network_diagram
from logitbook.network import Architecture, Network


@pytest.fixture
def ax():
    fig, ax = figure()
    yield ax
    plt.close(fig)


@pytest.mark.parametrize(("biases", "lines", "units"), [(False, 9, 6), (True, 13, 8)])
def test_a_line_for_each_weight_and_a_circle_for_each_unit(ax, biases, lines, units):
    network_diagram(ax, Architecture((2, 3, 1)), biases=biases)
    assert (len(ax.patches), len(ax.lines)) == (lines, units)
    assert len({tuple(unit.get_xydata()[0]) for unit in ax.lines}) == units


def test_sign_sets_the_colour_and_size_the_width(ax):
    network_diagram(ax, Network(Architecture((1, 1, 1)), [9, -3, 9, 1]))
    negative, positive = ax.patches
    assert same_color(negative.get_edgecolor(), ORANGE)
    assert same_color(positive.get_edgecolor(), BLUE)
    assert negative.get_linewidth() > positive.get_linewidth()


def test_only_a_skip_connection_bends(ax):
    skip = ((0, 0), (2, 0))
    network_diagram(ax, Architecture((1, 1, 1)).with_connections(skip), highlight=[skip])
    bent = [line for line in ax.patches if line.get_connectionstyle().rad]
    assert len(bent) == 1 and same_color(bent[0].get_edgecolor(), BLACK)


def test_names_stand_in_their_units(ax):
    network_diagram(ax, Architecture((1, 3, 1)), names={(1, 0): "A", (0, -1): "1"}, biases=True)
    assert {text.get_text(): text.get_position() for text in ax.texts} == {"A": (1, 1), "1": (0, 2)}


@pytest.mark.parametrize("options", [{"names": {(1, 3): "D"}}, {"highlight": [((0, 0), (2, 0))]}])
def test_what_the_network_lacks_is_refused(ax, options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} has"):
        network_diagram(ax, Architecture((1, 3, 1)), **options)
