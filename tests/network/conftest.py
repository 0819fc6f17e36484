import numpy as np
import pytest

from logitbook.network import Network


@pytest.fixture
def random_network():
    def make(architecture, seed=0):
        return Network(
            architecture, np.random.default_rng(seed).normal(size=architecture.n_weights)
        )

    return make
