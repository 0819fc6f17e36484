"""What a text's letters are, as far as that shows in how they are written."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import sympy as sp
from sympy.core.function import UndefinedFunction

from .._terms.arrays import shape
from .._terms.indexing import Index
from .._terms.names import Definition
from . import known
from .letters import Key, Lettered, is_bold, lettered, light, places, printed, scripted
from .nodes import Node, Unreadable, joined
from .script import Statement, is_inverse, may_be_a_name
from .syntax import parse, spelled, unbraced

ANY = 9  # in a key, for a number of indices or of arguments that the name leaves open
BUILT_IN = {r"\sigma", r"\Phi", r"\Gamma", r"\delta", "N", r"\mathcal{N}", "O"}


class Pattern(NamedTuple):
    """A name that is more than a letter, such as p(w | t), with holes for its arguments."""

    factors: tuple[Node, ...]
    key: Key


class Defined(NamedTuple):
    statement: Statement
    parameters: tuple[Node, ...]
    inverse: bool  # it was the inverse of the name that was typed


class Vocabulary:
    """`inferring` is off for the book's own text, where only bold letters are arrays."""

    def __init__(self, names: known.Names, inferring: bool = True) -> None:
        self.inferring = inferring
        self.known: dict[Key, Any] = {}
        self.defined: dict[Key, Defined] = {}
        self.patterns: dict[Key, Pattern] = {}
        self.gaussians: list[Definition] = []
        self.indices = set("ijklmn")  # letters that are indices when they are subscripts
        self.families: set[tuple[str, int]] = set()  # letters that have so many indices
        self.called: set[tuple[str, int]] = set()  # letters that are seen with a lone argument
        self.bare: set[tuple[str, int]] = set()  # and those that are seen with none
        self.features: set[bool] = set()  # whether each φ(...) has a row or a vector inside
        self.words: set[str] = set()
        self.things = known.listed(names)
        for thing in known.atoms(self.things):
            self._learn(thing, known.label(thing))

    def alias(self, names: known.Names) -> None:
        """Let a mapping's keys be typed too, where they hide nothing."""
        for word, thing in names.items() if isinstance(names, Mapping) else ():
            if isinstance(thing, known.MEANINGFUL[:-1]) and re.fullmatch(r"[a-zA-Z]+(_\w+)?", word):
                head = word.partition("_")[0]
                self.words |= {head} if may_be_a_name(head) else set()
                taken = dict(self.known)
                with suppress(Unreadable):
                    self._learn_letter(thing, parse(word, words=self.words).parts[0])
                self.known |= taken

    def _learn(self, thing: Any, label: str) -> None:
        tree = _parsed(label)
        if tree is None or tree.kind == "CONSTANT":
            return
        if isinstance(thing, Definition) and label.startswith(r"\mathcal{N}"):
            self.gaussians.insert(0, thing)
        elif "#" in label or not self._learn_letter(thing, tree):
            count = len(thing.kind.parameters) if isinstance(thing, Definition) else 0
            if count and "#" not in label:
                below = [
                    f"#{n + 1}" for n, p in enumerate(known.slots(thing)) if isinstance(p, Index)
                ]
                label += f"_{{{','.join(below)}}}" * bool(below)
                others = [f"#{n + 1}" for n in range(len(below), count)]
                tree = _parsed(label + f"({','.join(others)})" * bool(others)) or tree
            key = Key(label, 0, count)
            self.known[key], self.patterns[key] = thing, Pattern(tree.listed("term"), key)

    def _learn_letter(self, thing: Any, tree: Node) -> bool:
        letter = lettered(tree)
        if letter is None or letter.rest:
            return False
        key = Key(letter.label)
        if isinstance(thing, Definition):
            count = sum(isinstance(parameter, Index) for parameter in thing.kind.parameters)
            key = Key(key.stem, count, len(thing.kind.parameters) - count)
        elif isinstance(thing, sp.Indexed | sp.IndexedBase):
            key = Key(key.stem, getattr(thing, "rank", ANY) if thing.is_Indexed else ANY)
        elif isinstance(thing, UndefinedFunction):
            key = Key(key.stem, 0, ANY)
        elif isinstance(thing, Index):
            self.indices.add(key.stem)
        elif rank := sum(length != 1 for length in shape(thing)):
            self.families.add((light(key.stem), rank))
        # An entry with indices for subscripts tells the sizes, and one such as w_0 does not.
        if not (key in self.known and getattr(thing, "is_Indexed", False) and _has_a_number(thing)):
            self.known[key] = thing
        self.families.add((key.stem, key.indices))
        self.words.update(re.findall(r"^\\mathrm\{(\w+)\}", key.stem))
        return True

    def is_new(self, left: Node) -> bool:
        """Whether the left side of an equation has no meaning yet."""
        factors = left.listed("term")
        head = factors[factors[0].kind == "FUNCTION"]
        letter = lettered(head)
        assert letter
        if self.match(list(factors), 0) or (factors[0] is not head and len(factors) < 3):
            return False
        if letter.stem in ("e", "I") or (
            letter.stem in BUILT_IN and (factors[1:] or letter.places[1:])
        ):
            return False
        keys = [Key(letter.label), Key(letter.stem, len(letter.places))]
        return not any(self.find(key) or self.function(key) for key in keys)

    def survey(self, sides: Iterable[Node]) -> None:
        """Note which letters are indices, which have indices, and which take arguments."""
        nodes = [node for side in sides for node in side.walk()]
        for atom, scripts in (scripted(node) for node in nodes if node.kind == "factor"):
            for script in (script for script in scripts if script.kind == "SUBSCRIPT"):
                ranges = [place.listed("clause")[0] for place in places(script)]
                if atom.text in ("sum", "prod") or (atom.text == r"\delta" and len(ranges) == 2):
                    self.indices |= {place.text for place in ranges if place.kind == "LETTER"}
        for node in nodes:
            with suppress(Unreadable):
                letter = lettered(node)
                if letter and any(map(self._is_index, letter.places)):
                    self.families.add((letter.stem, len(letter.places)))
        for node in (node for node in nodes if node.kind != "factor"):
            self._survey_run(node.parts)
        self._survey_run(tuple(part for side in sides for part in (side, Node(""))))

    def abbreviation(self, key: Key, group: Node) -> tuple[Node, ...] | None:
        """The n of φ(x_n), which is read as φ_n unless φ is also called on a plain number."""
        row = (
            lettered(group.parts[0]) if light(key.stem) == r"\phi" and not group.parts[1:] else None
        )
        if row is None or row.rest or light(row.stem) != "x" or self.function(key):
            return None
        return row.places if row.places or is_bold(row.stem) else None

    def _survey_run(self, run: tuple[Node, ...]) -> None:
        for factor, following in zip(run, (*run[1:], Node("")), strict=False):
            with suppress(Unreadable):
                if not (letter := lettered(factor)) or letter.stem in ("d", r"\partial", "e"):
                    continue
                stem, indices = self.named(letter)
                group = following.listed("factor")[0]
                if group.kind != "group" or group.text not in "([" or _is_array_like(letter):
                    self.bare.add((stem, len(indices)))
                elif (
                    group.tight
                    and group.text == "("
                    and is_lone(group)
                    and all(script.kind == "PRIME" for script in letter.rest)
                ):
                    self.called.add((stem, len(indices)))
                    if light(stem) == r"\phi":
                        self.features.add(self.abbreviation(Key(stem), group) is not None)

    def _is_index(self, place: Node) -> bool:
        letters = {node.text for node in place.walk() if node.kind == "LETTER"}
        return bool(letters & self.indices)

    def named(self, letter: Lettered) -> tuple[str, tuple[Node, ...]]:
        """Its stem and its indices. The 1 of a_1 is an index only if there is an a_k."""
        stem, below = letter.stem, letter.places
        whole = Key(letter.label)
        if not below or self.find(whole) or self.function(whole):
            return letter.label, ()
        if any(map(self._is_index, below)):
            return stem, below
        if (
            len(below) == 1
            and below[0].text.isdigit()
            and (stem, len(below[0].text)) in self.families
        ):
            below = tuple(below[0].made("NUMBER", digit) for digit in below[0].text)
        worded = any(r"\mathrm" in place.text for place in below)
        bias = below == (Node("NUMBER", "0"),) and self._is_a_vector(stem)
        if self.families & {(stem, len(below)), (stem, ANY)} and not worded and not bias:
            return stem, below
        return letter.label, ()

    def _is_a_vector(self, stem: str) -> bool:
        bold = rf"\mathbf{{{stem}}}"
        whole = (bold, 0) in self.bare or Key(bold) in self.known or (stem, 0) in self.bare
        return whole and not self.find(Key(stem, 1))

    def find(self, key: Key) -> Key | None:
        """The known or defined name that is typed like this. Bold need not be typed."""
        names = {**self.known, **self.defined}
        for each in (key, key._replace(indices=ANY) if key.indices else key):
            if each in names:
                return each
        if self.inferring and not is_bold(key.stem):
            whole = any(light(name.stem) == key.stem and name[1:] == (0, 0) for name in names)
            twins = (name for name in names if name._replace(stem=light(name.stem)) == key)
            return None if key.indices and whole else next(twins, None)
        return None

    def value(self, key: Key) -> Any:
        """The caller's object that has this name, if there is one."""
        keys = (
            key,
            key._replace(indices=key.indices and ANY),
            key._replace(arguments=key.arguments and ANY),
        )
        return next((self.known[each] for each in keys if each in self.known), None)

    def function(self, key: Key, count: int | None = None) -> Key | None:
        """The same, for a name that takes arguments."""
        counts = range(1, ANY + 1) if count is None else (count, ANY)
        return next(filter(None, (self.find(key._replace(arguments=n)) for n in counts)), None)

    def define(self, statement: Statement) -> Key:
        left = statement.sides[0]
        head, *brackets = left.listed("term")
        letter = lettered(head)
        inside = [part for group in brackets for part in group.parts if part.kind != "COMMA"]
        plain = all(group.kind == "group" for group in brackets) and len(brackets) < 2
        plain = plain and all((each := lettered(part)) and not each.rest for part in inside)
        if letter and plain and (not letter.rest or is_inverse(letter.rest)):
            free = all(place.kind == "LETTER" for place in letter.places)
            stem, below = self.named(letter) if free else (letter.label, ())
            key, parameters = Key(stem, len(below), len(inside)), (*below, *inside)
            if key not in self.defined:
                self.defined[key] = Defined(statement, parameters, bool(letter.rest))
                self.known.pop(key, None)
                return key
            if not inside or self.defined[key].parameters == parameters:
                raise Unreadable("This name is already defined. Choose another.", left)
        subscripts = (
            place for node in left.walk() if node.kind == "SUBSCRIPT" for place in places(node)
        )
        parameters = tuple(
            dict.fromkeys(place for place in subscripts if place.text in self.indices)
        )
        holes = {place: Node("HOLE", str(n)) for n, place in enumerate(parameters, start=1)}
        pattern = _replaced(left, holes)
        key = Key(printed(spelled(pattern)), 0, len(parameters))
        if key in self.defined:
            raise Unreadable("This name is already defined. Choose another.", left)
        self.defined[key] = Defined(statement, parameters, False)
        self.patterns[key] = Pattern(pattern.listed("term"), key)
        return key

    def match(
        self, run: list[Node], at: int
    ) -> tuple[Pattern, list[Node], tuple[Node, ...]] | None:
        """The longest such name that begins here, with its arguments and any scripts left over."""
        longest = sorted(self.patterns.values(), key=lambda pattern: -len(pattern.key.stem))
        for loosely in (False, True)[: 1 + self.inferring]:
            for pattern in longest:
                typed, holes = run[at : at + len(pattern.factors)], dict[str, Node]()
                if len(typed) < len(pattern.factors):
                    continue
                last = typed[-1].listed("factor")
                kept = len(pattern.factors[-1].listed("factor"))
                typed[-1] = joined("factor", last[:kept]) if kept > 1 else last[0]
                pairs = zip(pattern.factors, typed, strict=True)
                if all(_fits(model, node, holes, loosely) for model, node in pairs):
                    logarithm = pattern.factors[0].kind == "FUNCTION"
                    renaming = any(
                        logarithm or s.kind in ("SUBSCRIPT", "STAR") for s in last[kept:]
                    )
                    if not renaming and len(holes) == pattern.key.arguments:
                        return pattern, [holes[n] for n in sorted(holes)], last[kept:]
        return None


def is_lone(group: Node) -> bool:
    """Nobody puts brackets round a lone letter or number, except to call a function."""
    inner, *rest = group.parts[0].listed("term")
    letter = lettered(inner)
    if rest and not group.parts[1:]:  # as in f(g(x))
        return bool(letter) and [part.text for part in rest] == ["("] and is_lone(rest[0])
    return len(group.parts) > 1 or inner.kind == "NUMBER" or bool(letter and not letter.rest)


def is_transpose(script: Node) -> bool:
    above = unbraced(script.parts[0]) if script.kind == "POWER" else script
    return above in (Node("LETTER", "T"), Node("PRIME", "'"))


def _is_array_like(letter: Lettered) -> bool:
    return any(script.kind == "POWER" and is_transpose(script) for script in letter.rest)


def _has_a_number(entry: sp.Indexed) -> bool:
    return not all(isinstance(index, Index) for index in entry.indices)


@lru_cache(maxsize=1024)
def _parsed(label: str) -> Node | None:
    try:
        (tree,) = parse(label, words=re.findall("^[a-zA-Z]{4,}$", label)).parts
    except ValueError:
        return None
    return tree


def _replaced(node: Node, holes: dict[Node, Node]) -> Node:
    parts = (_replaced(part, holes) for part in node.parts)
    return holes.get(node) or node.made(node.kind, node.text, *parts)


def _fits(model: Node, node: Node, holes: dict[str, Node], loosely: bool) -> bool:
    model, node = unbraced(model), unbraced(node)
    if model.kind == "HOLE":
        return holes.setdefault(model.text, node) == node
    if model.kind == node.kind == "SUBSCRIPT":
        ours, theirs = places(model), places(node)
    elif model.kind == node.kind == "POWER":
        ours, theirs = (unbraced(model.parts[0], "{("),), (unbraced(node.parts[0], "{("),)
    elif model.kind == node.kind and node.text in (model.text, light(model.text) * loosely or None):
        ours, theirs = model.parts, node.parts
    else:
        return is_transpose(model) and is_transpose(node)
    pairs = zip(ours, theirs, strict=False)
    return len(ours) == len(theirs) and all(_fits(*pair, holes, loosely) for pair in pairs)
