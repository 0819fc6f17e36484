"""Make one library result 1% wrong, and see whether a chapter's checks notice."""

import copy
import dataclasses
import inspect
import math
import sys
from collections.abc import Iterator
from functools import cached_property
from pkgutil import resolve_name
from types import FunctionType
from typing import Any

import numpy as np
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode

from booktools import notebooks

FACTOR = 1.01
CHECKERS = ("logitbook.symbolic", "logitbook.reference", "logitbook.figures")
PRELUDE = """
import booktools.mutate, logitbook.figures, matplotlib.pyplot
booktools.mutate.spoil({name!r})
# Drawing is slow, and checks nothing.
logitbook.figures.show = logitbook.figures.slider = lambda *a, **k: matplotlib.pyplot.close("all")
"""


def first_failure(notebook: NotebookNode, name: str) -> str | None:
    """Run the chapter with `name` spoilt. The message of the check that fails, if one does.

    Any other error is raised: a chapter that crashes has not checked anything.
    """
    try:
        notebooks.run(notebook, notebooks.ROOT / "chapters", prelude=PRELUDE.format(name=name))
    except CellExecutionError as error:
        if error.ename not in _errors_of_checks():
            raise
        return f"{error.ename}: {error.evalue}"
    return None


def spoil(name: str) -> None:
    """From now on the named function, method or property gives the chapter wrong results.

    The library's own calls still get the right ones, or a fit would break before any check ran.
    """
    owner, _, attribute = name.rpartition(".")
    function = inspect.getattr_static(resolve_name(owner), attribute)
    if isinstance(function, property | cached_property):
        getter = function.fget if isinstance(function, property) else function.func
        setattr(resolve_name(owner), attribute, property(_spoilt(getter)))
    elif isinstance(function, FunctionType):
        wrong = _spoilt(function)
        setattr(resolve_name(owner), attribute, wrong)
        for module_name, module in list(sys.modules.items()):
            if module_name.startswith("logitbook") and vars(module).get(attribute) is function:
                setattr(module, attribute, wrong)
    else:
        raise TypeError(f"{name} is not a function, a method or a property.")


def _spoilt(function: Any) -> Any:
    def wrong(*args: Any, **kwargs: Any) -> Any:
        caller = sys._getframe(1).f_globals.get("__name__", "")
        inside = caller.startswith("logitbook") and not caller.startswith(CHECKERS)
        result = function(*args, **kwargs)
        return result if inside else scaled(result)

    return wrong


def scaled(result: Any) -> Any:
    """A count, or every real number in a result, made 1% larger."""
    if isinstance(result, int) and not isinstance(result, bool):
        return result + math.ceil((FACTOR - 1) * abs(result))
    return _scaled_reals(result)


def _scaled_reals(result: Any) -> Any:
    if isinstance(result, float | np.floating | np.ndarray):
        return result * FACTOR if np.asarray(result).dtype.kind == "f" else result
    if dataclasses.is_dataclass(result) and not isinstance(result, type):
        result = copy.copy(result)
        for field in dataclasses.fields(result):
            if not field.name.startswith("_"):
                object.__setattr__(result, field.name, _scaled_reals(getattr(result, field.name)))
        return result
    if isinstance(result, tuple | list):
        return getattr(result, "_make", type(result))(map(_scaled_reals, result))
    if isinstance(result, Iterator):
        return map(_scaled_reals, result)
    return result


def _errors_of_checks() -> set[str]:
    from logitbook.symbolic import DerivationError

    kinds: list[type] = [AssertionError, DerivationError]
    for kind in kinds:
        kinds += kind.__subclasses__()
    return {kind.__name__ for kind in kinds}
