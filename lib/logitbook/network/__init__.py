"""Feed-forward networks: the model, its training, its symmetries and its evidence."""

from logitbook.network.architecture import Architecture
from logitbook.network.canonical import canonical_form, count_distinct, same_network
from logitbook.network.evidence import NetworkPosterior, network_posterior
from logitbook.network.model import Network, backpropagate
from logitbook.network.moves import convert_activation, flip, permute, rescale
from logitbook.network.symmetries import count_symmetries, equivalent_networks
from logitbook.network.training import FittedNetwork, fit_network, train

__all__ = [
    "Architecture",
    "FittedNetwork",
    "Network",
    "NetworkPosterior",
    "backpropagate",
    "canonical_form",
    "convert_activation",
    "count_distinct",
    "count_symmetries",
    "equivalent_networks",
    "fit_network",
    "flip",
    "network_posterior",
    "permute",
    "rescale",
    "same_network",
    "train",
]
