"""The conditions in which a check runs: evaluation on, one thread at a time, and not for ever."""

import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from inspect import CO_GENERATOR
from types import FrameType

import sympy as sp

from ..errors import DerivationError

SECONDS = 60.0
_turn = threading.RLock()  # SymPy's cache and mpmath's precision are shared by all threads
_deadlines: list[float] = []


class _OutOfTime(BaseException):  # not an Exception, which SymPy would catch and carry on
    pass


@contextmanager
def evaluating() -> Iterator[None]:
    """Lines are typed with SymPy's evaluation off, and nothing can be proved that way."""
    with _turn, sp.evaluate(True):
        yield


@contextmanager
def checking(seconds: float | None = None) -> Iterator[None]:
    """Evaluate, for at most so much processor time. Only a DerivationError comes out."""
    seconds = seconds or SECONDS
    with evaluating():
        try:
            with _deadline(seconds):
                yield
        except _OutOfTime:
            _look_at_the_clock()  # if it is an outer limit that has run out, that one reports
            raise DerivationError(
                f"SymPy could not decide within {seconds:g} seconds. Take a smaller step."
            ) from None
        except DerivationError:
            raise
        except Exception as error:
            raise DerivationError(
                f"SymPy could not decide this step ({type(error).__name__}). Take a smaller one."
            ) from error


def _look_at_the_clock(*_: object) -> None:
    if _deadlines and time.process_time() > min(_deadlines):
        raise _OutOfTime


@contextmanager
def _deadline(seconds: float) -> Iterator[None]:
    # A timer's signal costs nothing, but Windows, browsers and other threads have none.
    timer = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    with _by_timer() if timer and sys.platform != "emscripten" else _by_tracing():
        _deadlines.append(time.process_time() + seconds)
        try:
            yield
        finally:
            _deadlines.pop()


@contextmanager
def _by_timer() -> Iterator[None]:
    handler = signal.signal(signal.SIGVTALRM, _look_at_the_clock)
    earlier = signal.setitimer(signal.ITIMER_VIRTUAL, 0.1, 0.1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, *earlier)
        signal.signal(signal.SIGVTALRM, handler)


@contextmanager
def _by_tracing() -> Iterator[None]:
    calls = 0

    def at_each_call(frame: FrameType, *_: object) -> None:
        nonlocal calls
        calls += 1
        # Python ignores an error in a generator that is being closed, and then stops tracing.
        if calls % 1024 == 0 and not frame.f_code.co_flags & CO_GENERATOR:
            _look_at_the_clock()

    earlier = sys.gettrace()
    sys.settrace(at_each_call)
    try:
        yield
    finally:
        sys.settrace(earlier)
