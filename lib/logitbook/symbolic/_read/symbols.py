"""Make the symbol, index, array or definition that each name stands for."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import sympy as sp
from sympy.printing.latex import greek_letters_set

from .._show.latex import latex
from .._terms.arrays import Identity, PositiveDefinite, Symmetric, Vector, entry, transposed
from .._terms.indexing import Index
from .._terms.names import Definition, define
from .._terms.operators import array
from . import known
from .inference import named_sizes
from .letters import Key, is_capital, light, printed
from .nodes import Node, Unreadable
from .script import Statement
from .shapes import Axis, Fit, family, rank

_ASSUMPTIONS = {"positive", "negative", "nonnegative", "nonpositive", "nonzero", "integer"}


class Symbols(ABC):
    """`notes` tells the reader what was inferred."""

    def __init__(self, fit: Fit, found: list[Statement], qualities: Mapping[Key, set[str]]) -> None:
        self.fit, self.vocabulary, self.qualities = fit, fit.vocabulary, qualities
        self.notes: dict[str, None] = {}
        self._made: dict[Key, Any] = {}
        self._sizes = named_sizes(fit, found)
        nodes = [node for each in found for side in each.meanings for node in side.walk()]
        names = [node for node in nodes if node.kind == "name"]
        sums = [node for node in nodes if node.kind in ("sum", "prod")]
        ends = [upper for _, upper in fit.ranges.values() if isinstance(upper, Node)]
        ends += [end for node in sums for end in node.parts[3:]]
        places = [place for name in names for place in name.parts[: Key.of(name).indices]]
        places += [part for node in nodes if node.kind == "places" for part in node.parts[1:]]
        places += [part for node in nodes if node.kind == "delta" for part in node.parts]
        places += [part for node in sums for part in node.parts[1:3]]
        places += [each.meanings[0] for each in found if each.relation == ".."]
        summed = _keys([node.parts[1] for node in sums])
        self._counts = (_keys(ends) - summed) | {*self._sizes.values()}
        self._counts |= {key for key in _keys(places) if is_capital(key.stem)}
        self._indices = _keys(places) - self._counts
        # An index that only runs over something like 0..∞ is a plain whole number.
        ranged = summed - _keys([node.parts[1] for node in sums if not node.parts[2:]])
        self._whole = {key for key in ranged if fit.root(("index", key)) not in fit.ranges}
        self._letters = {light(key.stem) for key in (*map(Key.of, names), *self.vocabulary.known)}

    @abstractmethod
    def build(self, node: Node) -> sp.Expr: ...

    def span(self, axis: Axis) -> tuple[sp.Expr, sp.Expr]:
        root = self.fit.root(axis)
        if root not in self.fit.ranges:
            return sp.S.One, self.value(self._sizes.setdefault(root, Key("M")), count=True)
        lower, upper = (self.build(e) if isinstance(e, Node) else e for e in self.fit.ranges[root])
        with sp.evaluate(True):
            return lower, upper.doit()

    def spare_indices(self, axes: Sequence[Axis]) -> list[Index]:
        """Indices for what the text does not write out, in letters that it does not use."""
        letters = [letter for letter in "ijlmrspq" if letter not in self._letters]
        letters += ["i" + "'" * n for n in range(1, len(axes) + 1)]
        return [
            Index(letter, *self.span(axis)) for letter, axis in zip(letters, axes, strict=False)
        ]

    def spare_letter(self) -> sp.Symbol:
        free = (letter for letter in "xuszh" if letter not in self._letters)
        return sp.Symbol(next(free, "x''"), real=True)

    def name(self, node: Node) -> sp.Expr:
        key = Key.of(node)
        if light(key.stem) == "0":
            return sp.S.Zero
        if self.fit.is_constant_array(key):
            size, own = self.span(self.fit.shape(node)[0])[1], self.vocabulary.value(key)
            return (
                sp.OneMatrix(size, 1)
                if "1" in key.stem
                else Identity(own.name if own else "I", size)
            )
        return self.use(key, [self.build(part) for part in node.parts])

    def use(self, key: Key, arguments: list[sp.Expr]) -> sp.Expr:
        thing = self.value(key)
        if isinstance(thing, Definition):
            slots = known.slots(thing)
            values = dict(zip(slots, [*arguments, *slots[len(arguments) :]], strict=True))
            return thing(*(values[parameter] for parameter in thing.kind.parameters))
        if isinstance(thing, sp.Indexed | sp.IndexedBase):
            return getattr(thing, "base", thing)[tuple(arguments)]
        return thing(*arguments) if key.indices or key.arguments else thing

    def value(self, key: Key, count: bool = False) -> Any:
        if key not in self._made:
            self._counts |= {key} if count else set()
            thing = self.vocabulary.value(key)
            made = self._definition(key) if key in self.fit.meanings else thing
            self._made[key] = self._undeclared(key) if made is None else made
        return self._made[key]

    def _definition(self, key: Key) -> Any:
        parameters, body = self.fit.meanings[key]
        letters = [self.build(parameter) for parameter in parameters]
        for typed_as, letter in zip(parameters, letters, strict=True):
            if not isinstance(letter, sp.Symbol | sp.MatrixSymbol):
                raise Unreadable("A definition's argument must be a letter of its own.", typed_as)
        return define(printed(key.stem), self.build(body), *letters)

    def _undeclared(self, key: Key) -> Any:
        own, name = self.fit.ranks.get(key, 0), _sympy_name(key.stem)
        said = self.qualities.get(key, set())
        if key in self._counts and key[1:] == (0, 0):
            return sp.Symbol(name, integer=True, positive=True)
        if key in self._whole:
            return sp.Symbol(name, integer=True)
        if key in self._indices and key[1:] == (0, 0):
            index = Index(name, *self.span(("index", key)))
            self.notes[rf"${latex(index)} = {index.lower}, \dots, {latex(index.upper)}$"] = None
            return index
        if "imaginary" in said and key == Key("i"):
            return sp.I
        assumptions = dict.fromkeys(said & _ASSUMPTIONS, True) | {
            next(iter(said & {"complex", "imaginary"}), "real"): True
        }
        if key.arguments:
            return self._function(key, own, assumptions)
        if related := self._from_a_relative(key, own):
            return related
        if not key.indices:
            return self._array(key, own, said) if own else sp.Symbol(name, **assumptions)
        entries = sp.IndexedBase(_sympy_name(light(key.stem)), **assumptions)
        return self._gathered(key, own, lambda *indices: entries[indices]) if own else entries

    def _array(self, key: Key, own: int, said: set[str]) -> sp.Expr:
        name = _sympy_name(light(key.stem))
        sizes = [self.span(axis)[1] for axis in self.fit.axes(key, own)]
        if own == 1:
            made = Vector(name, *sizes)
        elif said & {"positivedefinite", "positive"}:
            made = PositiveDefinite(name, sizes[0])
        else:
            made = (
                Symmetric(name, sizes[0]) if said & {"symmetric"} else sp.MatrixSymbol(name, *sizes)
            )
        if said & {"diagonal"}:
            return define(printed(key.stem), sp.DiagMatrix(Vector(name.lower() + "'", sizes[0])))
        self.notes[
            rf"${latex(made)}$ is ${latex(sizes[0])} \times {latex([*sizes, sp.S.One][1])}$"
        ] = None
        return made

    def _gathered(self, key: Key, own: int, entry_at: Callable[..., sp.Expr]) -> Any:
        """A vector or matrix, or one for each value of its indices, from its entries."""
        indices = self.spare_indices(self.fit.axes(key, own))
        whole = array(entry_at(*indices), *indices[key.indices :])
        return define(printed(light(key.stem)), whole, *indices[: key.indices])

    def _from_a_relative(self, key: Key, own: int) -> Any:
        """w_i is an entry of a vector w, y is the vector of a defined y_n, and φ_n a row of Φ."""
        axes = key.indices + own
        for other in dict.fromkeys((*self.fit.relatives(key), *self.fit.ranks)):
            if other == key or other.arguments or family(other, axes) != family(key, axes):
                continue
            if self.fit.is_constant_array(other):
                continue
            undeclared = other in self.fit.ranks
            if other.indices + rank(self.fit.signature(other)[1]) != axes or not axes:
                continue
            if other.indices > key.indices and not undeclared:
                return self._gathered(
                    key, own, lambda *at, other=other: self._entry(other, list(at))
                )
            if other.indices < key.indices and not own:
                return lambda *at, other=other: self._entry(other, list(at))
            if other.indices < key.indices and axes == 2:
                (row,) = self.spare_indices(self.fit.axes(key, own)[:1])
                rows = define(
                    printed(light(key.stem)), transposed(entry(self.value(other), row)), row
                )
                shown = latex(transposed(rows[row])), latex(self.value(other))
                self.notes[f"${shown[0]}$ is row ${row}$ of ${shown[1]}$"] = None
                return rows
        return None

    def _entry(self, key: Key, indices: list[sp.Expr]) -> sp.Expr:
        whole, rest = self.use(key, indices[: key.indices]), indices[key.indices :]
        thing = self.value(key)
        if rest and key.indices and isinstance(thing, Definition) and key in self.fit.ranks:
            matrices = [m for m in thing.kind.body.atoms(sp.MatrixSymbol)]
            (base,) = matrices or thing.kind.body.atoms(sp.IndexedBase)
            return entry(base, tuple(indices)) if matrices else base[tuple(indices)]
        return entry(whole, tuple(rest) if rest[1:] else rest[0]) if rest else whole

    def _function(self, key: Key, own: int, assumptions: dict[str, bool]) -> Any:
        """One that is not specified, such as f(x), φ_j(x) or p(x | μ)."""
        stem, _, bar = light(key.stem).partition("|")
        if stem in ("p", "P", "q"):
            assumptions = {"positive": True}
        function = sp.Function(_sympy_name(stem), **assumptions)
        if not (bar or own or key.indices):
            return function
        letters = [sp.Symbol(f"x_{n}", real=True) for n in range(1, key.arguments + 1)]
        indices = self.spare_indices(self.fit.axes(key, own))
        body = function(*indices, *letters)
        label = stem
        if bar and not key.indices:
            holes = [f"#{n}" for n in range(1, key.arguments + 1)]
            label += rf"({', '.join(holes[: int(bar)])} \mid {', '.join(holes[int(bar) :])})"
        whole = array(body, *indices[key.indices :]) if own else body
        return define(label, whole, *indices[: key.indices], *letters)


def _keys(nodes: list[Node]) -> set[Key]:
    return {Key.of(part) for node in nodes for part in node.walk() if part.kind == "name"}


def _sympy_name(stem: str) -> str:
    """SymPy's own name for a letter, so that the caller can make the same symbol: alpha, w_0."""
    head, _, below = stem.partition("_")
    if "^" in stem or (below and not below.strip("{}").isalnum()):
        return printed(stem)
    plain = head[1:] if head[1:].lower() in greek_letters_set else head
    return stem if plain.startswith("\\") else "_".join(filter(None, (plain, below.strip("{}"))))
