"""Arrays: their type, their division into blocks, and results that lock theirs."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
RowSelection = slice | NDArray[np.intp]

BLOCK_VALUES = 2**18  # 2 MiB of float64: a block and its products stay in the cache


def row_blocks(n_rows: int, width: int) -> Iterator[slice]:
    """Slices that cover ``n_rows`` rows of ``width`` numbers each, in pieces that fit the cache."""
    # BLAS needs a few hundred rows to reach its speed, so wide rows may overflow the cache.
    size = max(1, BLOCK_VALUES // width, min(256, 16 * BLOCK_VALUES // width))
    return (slice(first, first + size) for first in range(0, n_rows, size))


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """The same array, which must be ours, locked against changes."""
    array.flags.writeable = False
    return array


class Frozen:
    """Locks the arrays of a frozen dataclass, when it is made and when it is unpickled."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()
