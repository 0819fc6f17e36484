"""A piece of a typed line, which remembers where it was typed, and the error that points at one."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ..errors import DerivationError

MOST_CHARACTERS = 20_000
MOST_LINES = 100
LONGEST_LINE = 1_500
DEEPEST = 30


@dataclass(frozen=True)
class Node:
    kind: str
    text: str = ""
    parts: tuple["Node", ...] = ()
    start: int = field(default=0, compare=False)  # in the whole text
    end: int = field(default=0, compare=False)
    tight: bool = field(default=False, compare=False)  # no space stands before it

    def walk(self) -> Iterator["Node"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def listed(self, kind: str) -> tuple["Node", ...]:
        """Its parts if it is of this kind, which the grammar leaves out around a single part."""
        return self.parts if self.kind == kind else (self,)

    def made(self, kind: str, text: str = "", *parts: "Node") -> "Node":
        """Another node, typed in the same place."""
        return replace(self, kind=kind, text=text, parts=parts)


ONE = Node("number", "1")
MINUS_ONE = Node("negative", "", (ONE,))


def joined(kind: str, parts: "list[Node] | tuple[Node, ...]", text: str = "") -> Node:
    start, end = min(part.start for part in parts), max(part.end for part in parts)
    return Node(kind, text, tuple(parts), start, end, parts[0].tight)


class Unreadable(DerivationError):
    """Text with no meaning, or with two. `start` and `end` are its place in the whole text."""

    def __init__(self, message: str, place: Node) -> None:
        super().__init__(message)
        self.start, self.end = place.start, place.end


def ambiguous(place: Node, first: str, second: str) -> Unreadable:
    return Unreadable(
        f"This is ambiguous: it could mean `{first}` or `{second}`. Write the one that you mean.",
        place,
    )


def pointing(text: str, error: Unreadable) -> str:
    """The line that has the fault, with marks under it."""
    first = max(text.rfind("\n", 0, error.start) + 1, error.start - 60)
    line = text[first : error.start + 60].partition("\n")[0].replace("\t", " ").rstrip()
    indent = min(len(line) - len(line.lstrip()), error.start - first)
    width = max(1, min(error.end, first + len(line)) - error.start)
    return f"{line[indent:]}\n{' ' * (error.start - first - indent)}{'^' * width}"
