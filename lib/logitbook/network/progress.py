"""A progress bar over restarts, for when training is long."""

import sys
from collections.abc import Iterator

_LONG = 1e10  # restarts × steps × rows × weights: several seconds at the least


def counted(restarts: int, work: float, progress: bool | None) -> Iterator[int]:
    """Count to restarts, showing progress on standard error if it is asked for or worthwhile.

    A terminal gets the bar once two seconds have passed. A notebook stores what is printed, so
    there the size of the problem decides, and its output does not depend on the machine's speed.
    """
    terminal = sys.stderr is not None and sys.stderr.isatty()
    wanted = work > _LONG if progress is None else progress
    try:
        from tqdm import tqdm
    except ImportError:
        yield from _plain(restarts) if wanted else range(restarts)
        return
    if wanted or (terminal and progress is None):
        yield from tqdm(range(restarts), desc="Restarts", leave=False, delay=0 if wanted else 2)
    else:
        yield from range(restarts)


def _plain(restarts: int) -> Iterator[int]:
    for done in range(restarts):
        bar = "#" * (20 * done // restarts)
        print(f"\rRestarts: |{bar:20}| {done}/{restarts}", end="", file=sys.stderr, flush=True)
        yield done
    print("\r" + " " * 50 + "\r", end="", file=sys.stderr, flush=True)
