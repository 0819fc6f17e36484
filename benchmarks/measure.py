"""Timing and memory, measured so that contenders can be compared within one run."""

import statistics
import time
import tracemalloc
from collections.abc import Callable, Mapping
from dataclasses import dataclass

Task = Callable[[], object]
SHORTEST_TIMING = 0.05  # seconds: quicker tasks are repeated until they fill it
TOLERANCES = [10 ** (-half / 2) for half in range(2, 23)]


@dataclass(frozen=True)
class Stopwatch:
    """Medians of interleaved rounds, so that a busy spell slows all contenders alike."""

    rounds: int
    clock: Callable[[], float]

    def medians(self, tasks: Mapping[str, Task]) -> dict[str, float]:
        """The seconds that each task takes."""
        times: dict[str, list[float]] = {name: [] for name in tasks}
        for _ in range(self.rounds):
            for name, task in tasks.items():
                times[name].append(self._time(task))
        return {name: statistics.median(values) for name, values in times.items()}

    def _time(self, task: Task) -> float:
        calls, begun = 0, self.clock()
        while (elapsed := self.clock() - begun) < SHORTEST_TIMING or calls == 0:
            task()
            calls += 1
        return elapsed / calls


def stopwatch(rounds: int, threads: int) -> Stopwatch:
    """On one thread CPU time is elapsed time less the waiting for other programs."""
    return Stopwatch(rounds, time.process_time if threads == 1 else time.perf_counter)


def peak_memory(task: Task) -> int:
    """The most bytes that the task holds at once in Python objects and NumPy arrays."""
    tracemalloc.start()
    try:
        task()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def loosest_tolerance(is_enough: Callable[[float], bool]) -> float | None:
    """The largest of `TOLERANCES` that is enough, by bisection, or None if none is."""
    too_loose, enough = -1, len(TOLERANCES)
    while enough - too_loose > 1:
        middle = (too_loose + enough) // 2
        if is_enough(TOLERANCES[middle]):
            enough = middle
        else:
            too_loose = middle
    return TOLERANCES[enough] if enough < len(TOLERANCES) else None
