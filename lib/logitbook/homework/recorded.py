"""What the solutions gave at seeded inputs, and the text in which a notebook carries it.

A problem set holds its own values, so it goes on working when the library is upgraded, and an
instructor can change a problem without asking anyone to reinstall. The text is a format number,
a colon, and zlib-compressed JSON in base 64. Students keep their notebooks, so every format that
was ever written must stay readable: a new field needs a default, and a new meaning a new number.
"""

import base64
import json
import zlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

FORMAT = 1


@dataclass(frozen=True)
class Case:
    """One input, by name, and the arrays that the solution gave for it, as nested lists."""

    inputs: dict[str, Any]
    outputs: list[Any]
    extreme: bool = False  # chosen so that a formula typed as it is printed overflows


@dataclass(frozen=True)
class Answer:
    """One variable that the student must define, and how to try it."""

    name: str
    kind: Literal["expression", "derivation", "function"]
    cases: list[Case]
    rtol: float
    atol: float
    returns: list[str]  # names for the parts of a tuple; empty for a single result
    without: list[str]  # modules and functions that would do the student's work
    start: str | None  # the variable that holds a derivation's left side
    ends_in: list[str] = field(default_factory=list)  # all that its last line may name, if given


@dataclass(frozen=True)
class Problem:
    """The answers that together earn one problem's points."""

    number: str
    answers: list[Answer]


def problem_from(fields: dict[str, Any]) -> Problem:
    """Rebuild a problem from the plain dictionary that `dataclasses.asdict` made of it."""
    answers = [
        Answer(**{**answer, "cases": [Case(**case) for case in answer["cases"]]})
        for answer in fields["answers"]
    ]
    return Problem(fields["number"], answers)


def pack(problems: Iterable[Problem]) -> str:
    """Write problems as one line of text."""
    text = json.dumps([asdict(problem) for problem in problems], separators=(",", ":"))
    return f"{FORMAT}:" + base64.b64encode(zlib.compress(text.encode(), 9)).decode()


def unpack(packed: str) -> dict[str, Problem]:
    """Read the text that `pack` wrote, in this release or an earlier one."""
    version, _, body = packed.partition(":")
    if version.isdecimal() and int(version) > FORMAT:
        raise ValueError("this problem set needs a newer logitbook: upgrade it, and restart")
    try:
        problems = map(problem_from, json.loads(zlib.decompress(base64.b64decode(body))))
        return {problem.number: problem for problem in problems}
    except (ValueError, KeyError, TypeError, zlib.error):
        raise ValueError(
            "the values in the set-up cell are damaged: copy that cell from a fresh download"
        ) from None
