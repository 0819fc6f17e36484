"""A base for results that cannot be changed, not even through their arrays."""

from typing import Any

import numpy as np


class Frozen:
    """Locks the arrays of a frozen dataclass, when it is made and when it is unpickled."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()
