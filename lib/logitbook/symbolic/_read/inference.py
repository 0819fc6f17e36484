"""Find out which undeclared letters are vectors, matrices, indices, sizes or positive."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import sympy as sp

from .._terms import arrays
from .letters import Key, first_letter, is_bold, is_capital, light, typed
from .nodes import MINUS_ONE, ONE, Node, Unreadable
from .script import Statement
from .shapes import Axis, Fit, Meaning, Misfit
from .vocabulary import Vocabulary

MATRICES = {
    "matrix",
    "positivedefinite",
    "symmetric",
    "diagonal",
    "invertible",
    "square",
    "orthogonal",
}
MOST_TRIES = 400
_USUALLY_NUMBERS = "DEKLMNTZ"
# The size that goes with an index, or with one axis of an array, in the book and in Bishop.
_CUSTOMARY = {
    "index": {"n": "N", "k": "K", "m": "M", "d": "D"},
    (1, 0): {"t": "N", "y": "N", "w": "M", r"\phi": "M"},
    (2, 0): {r"\phi": "N", "x": "N"},
    (2, 1): {r"\phi": "M"},
}


def names_in(found: list[Statement]) -> Iterator[Node]:
    nodes = (node for each in found for side in each.meanings for node in side.walk())
    return (node for node in nodes if node.kind == "name")


def best_fit(
    found: list[Statement],
    vocabulary: Vocabulary,
    meanings: Mapping[Key, Meaning],
    qualities: Mapping[Key, set[str]],
) -> Fit:
    """The fewest changes to the first guess that make every shape fit."""
    keys = dict.fromkeys(map(Key.of, names_in(found)))
    letters = [key for key in keys if key not in meanings and vocabulary.value(key) is None]
    with_arrays = vocabulary.inferring and _shows_arrays(found, vocabulary, qualities)
    guess, settled = {}, set()
    for key in letters:
        said = qualities.get(key, set())
        if said & {"vector", *MATRICES} or is_bold(key.stem):
            guess[key] = 1 if "vector" in said else 2 if said & MATRICES else _rank_as_array(key)
        else:
            usual = first_letter(key.stem) in _USUALLY_NUMBERS or key.indices or key.arguments
            guess[key] = 2 * (
                with_arrays and is_capital(key.stem) and not usual and not said - {"positive"}
            )
        if said - {"positive"} or is_bold(key.stem) or not vocabulary.inferring:
            settled.add(key)
    failures: list[tuple[int, Misfit]] = []
    for lenient in (False, True):
        level, seen = [frozenset[Key]()], set[frozenset[Key]]()
        while level and len(seen) < MOST_TRIES:
            fits, following = [], []
            for changed in level:
                ranks = guess | {key: 0 if guess[key] else _rank_as_array(key) for key in changed}
                fit = Fit(vocabulary, meanings, ranks, settled, lenient)
                done, misfit = _tried(fit, found)
                if misfit is None:
                    fits.append(fit)
                    continue
                failures.append((done, misfit))
                suspects = _letters_under(misfit.suspects, meanings)
                options = (
                    changed | {key} for key in suspects if key in guess and key not in settled
                )
                following += [option for option in options if option not in seen]
                seen.update(following)
            if fits:
                return _only(fits, found)
            level = following
    raise max(failures, key=lambda failure: failure[0])[1]


def _rank_as_array(key: Key) -> int:
    return 2 if is_capital(key.stem) else 1


def _shows_arrays(
    found: list[Statement], vocabulary: Vocabulary, qualities: Mapping[Key, set[str]]
) -> bool:
    def shows(node: Node) -> bool:
        if node.kind == "name":
            key = Key.of(node)
            thing = vocabulary.value(key)
            declared = bool(qualities.get(key, set()) & {"vector", *MATRICES})
            return (
                is_bold(key.stem)
                or declared
                or (isinstance(thing, sp.Expr) and not arrays.is_scalar(thing))
            )
        inverse = node.kind == "power" and node.parts[1] == MINUS_ONE
        if inverse or (node.kind, node.text) == ("bars", "|"):
            stems = (Key.of(part).stem for part in node.parts[0].walk() if part.kind == "name")
            return any(is_capital(s) and first_letter(s) not in _USUALLY_NUMBERS for s in stems)
        return node.kind == "transpose" or node.text in (
            "||",
            "nabla",
            "tr",
            "det",
            "inv",
            "diag",
            "norm",
        )

    return any(shows(node) for each in found for side in each.meanings for node in side.walk())


def _tried(fit: Fit, found: list[Statement]) -> tuple[int, Misfit | None]:
    """How many statements fit, and why the next does not."""
    _tie_stated_ranges(fit, found)
    before = None
    for done, each in enumerate(found):
        try:
            if each.role in ("start", "step"):
                (line,) = each.meanings
                shape = fit.shape(line)
                if each.role == "step" and before:
                    verb = "the line before is {}, and this one is {}"
                    fit.alike(fit.shape(before), shape, verb, before, line)
                before = line
            elif each.role == "definition" or each.relation in ("=", "!="):
                sides = each.meanings
                left, right = map(fit.shape, sides)
                fit.alike(left, right, "one side is {}, and the other is {}", *sides)
            elif each.relation in MATRICES - {"matrix"}:
                fit.square(each.meanings[0])
            elif each.relation in ("vector", "matrix"):
                for axis, size in zip(fit.shape(each.meanings[0]), each.meanings[1:], strict=False):
                    fit.tie(axis, fit.stated(ONE, size))
            else:
                for side in each.meanings:
                    fit.shape(side)
        except Misfit as misfit:
            return done, misfit
    return len(found), None


def _tie_stated_ranges(fit: Fit, found: list[Statement]) -> None:
    """An index takes the first plain range that is typed for it; one from 1, if there is one."""
    nodes = (node for each in found for side in each.meanings for node in side.walk())
    ranges = [tuple(each.meanings) for each in found if each.relation == ".."]
    ranges += [node.parts[1:] for node in nodes if node.kind in ("sum", "prod") and node.parts[2:]]
    for index, lower, upper in sorted(ranges, key=lambda typed: typed[1] != ONE):
        never_empty = all(node.kind in ("name", "number", "add") for node in upper.walk())
        if lower.text in ("0", "1") and lower.kind == "number" and never_empty:
            fit.tie(fit.axis(index), fit.stated(lower, upper))


def _letters_under(nodes: tuple[Node, ...], meanings: Mapping[Key, Meaning]) -> list[Key]:
    pending, keys = list(nodes), dict[Key, None]()
    while pending:
        node = pending.pop()
        if node.kind == "name" and (key := Key.of(node)) not in keys:
            keys[key] = None
            pending += [meanings[key].body, *meanings[key].parameters] if key in meanings else []
        if node.kind == "name":
            pending += node.parts[Key.of(node).indices :]
        else:
            pending += node.parts[:1] if node.kind in ("sum", "prod", "places") else node.parts
    return list(keys)


def _only(fits: list[Fit], found: list[Statement]) -> Fit:
    best, *others = sorted(fits, key=lambda fit: fit.awkward)
    if others and others[0].awkward == best.awkward:
        differing = [key for key in best.ranks if best.ranks[key] != others[0].ranks[key]]
        first, second = (
            " and ".join(
                f"`{typed(k)} {('scalar', 'vector', 'matrix')[fit.ranks[k]]}`" for k in differing
            )
            for fit in (best, others[0])
        )
        place = next(name for name in names_in(found) if Key.of(name) in differing)
        raise Unreadable(
            f"This is ambiguous: it could mean {first}, or {second}. Say which, after `given`.",
            place,
        )
    return best


def named_sizes(fit: Fit, found: list[Statement]) -> dict[Axis, Key]:
    """A letter for each length that nothing states: the customary one, or one that is free."""
    members: dict[Axis, list[Any]] = {}
    for name in names_in(found):
        if fit.is_index(name):
            fit.root(fit.axis(name))
    for axis in list(fit.same):
        if axis is not None and fit.root(axis) not in fit.ranges:
            members.setdefault(fit.root(axis), []).append(axis)
    typed_letters = {light(Key.of(name).stem) for name in names_in(found)}
    stated = {
        str(n) if isinstance(n, sp.Basic) else n.text.partition("|")[0]
        for _, n in fit.ranges.values()
    }
    numbers = {key.stem for key, own in fit.ranks.items() if not own and key[1:] == (0, 0)}
    numbers |= {key.stem for key, thing in fit.vocabulary.known.items() if _is_a_count(thing)}
    used = {light(key.stem) for key in (*fit.vocabulary.known, *fit.meanings)} | typed_letters
    free = [
        letter
        for letter in "MDKNWLJPQRSTUV"
        if letter not in stated and (letter in numbers or letter not in used)
    ]
    sizes: dict[Axis, Key] = {}
    for root, axes in members.items():
        wishes = (_CUSTOMARY["index"].get(a[1].stem) if a[0] == "index" else None for a in axes)
        others = (_CUSTOMARY.get(a[1:], {}).get(a[0]) for a in axes if len(a) == 3)
        if letter := next((wish for wish in (*wishes, *others) if wish in free), None):
            sizes[root] = Key(letter)
            free.remove(letter)
    left = [root for root in members if root not in sizes]
    spoken = [letter for letter in free if letter in typed_letters and letter in "MDKNW"]
    if len(left) == 1 and spoken:  # as in Σ_i x_i / N
        return sizes | {left[0]: Key(spoken[0])}
    unused = [letter for letter in free if letter not in used] + [
        f"M_{{{n}}}" for n in range(1, len(left) + 1)
    ]
    return sizes | {root: Key(letter) for root, letter in zip(left, unused, strict=False)}


def _is_a_count(thing: object) -> bool:
    return isinstance(thing, sp.Symbol) and bool(thing.is_integer and thing.is_positive)


def needing_a_sign(found: list[Statement]) -> Iterator[Key]:
    """Variances, and letters without whose being positive a first line would have no value."""
    nodes = [(each, node) for each in found for side in each.meanings for node in side.walk()]
    bound = {node.parts[1].text for _, node in nodes if node.kind in ("integral", "limit")}
    for each, node in nodes:
        opening = each.role in ("start", "definition")
        if node.kind == "limit" and node.text == "+" and node.parts[2].text == "0":
            yield Key.of(node.parts[1])
        if node.kind == "gaussian":
            letters = _factors(node.parts[2])
        elif opening and node.kind == "call" and node.text in ("ln", "sqrt"):
            letters = _factors(node.parts[0])
        else:
            continue
        letters = [x for x in letters if not re.fullmatch(r"I\|0\|0", light(x.text))]
        if (
            len(letters) == 1
            and letters[0].kind == "name"
            and (letters[0].text not in bound)
            and all(part.kind == "name" for part in letters[0].parts)
        ):
            yield Key.of(letters[0])


def _factors(node: Node) -> list[Node]:
    """Those that are not plainly positive, each without a power of -1."""
    if node.kind in ("multiply", "divisor"):
        return [factor for part in node.parts for factor in _factors(part)]
    if node.kind == "power" and node.parts[1] == MINUS_ONE:
        return _factors(node.parts[0])
    return [] if node.kind == "number" or node.text in ("pi", "e") else [node]
