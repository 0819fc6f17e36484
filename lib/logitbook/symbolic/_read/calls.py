"""Letters and functions, and whether a bracket after one is its argument or a factor."""

from collections.abc import Sequence

from .letters import Key, Lettered, first_letter, lettered, scripted, typed
from .nodes import Node, Unreadable, ambiguous, joined
from .operators import Operators, Unfinished
from .syntax import unbraced
from .vocabulary import ANY, BUILT_IN, Vocabulary, is_lone, is_transpose

Run = list[Node]
KNOWN = {r"\sigma": "sigmoid", r"\Phi": "Phi", r"\Gamma": "gamma", r"\delta": "dirac", "O": "O"}


class Calls(Operators):
    def __init__(self, text: str, vocabulary: Vocabulary, sides: Sequence[Node] = ()) -> None:
        super().__init__(text, vocabulary)
        # In σ' = σ(1 - σ) the argument is left out throughout.
        primed = (self._primed_alone(node.listed("term")) for side in sides for node in side.walk())
        self.understood = any(primed)

    def _primed_alone(self, run: tuple[Node, ...]) -> bool:
        prime = Node("factor", "", (Node("LETTER", r"\sigma"), Node("PRIME", "'")))
        return run[-1] == prime

    def index(self, place: Node) -> Node:
        return place.made("all") if place.text == ":" else self.expression(place)

    def function(self, atom: Node, scripts: tuple[Node, ...], run: Run) -> Node:
        name, extra = atom.text, []
        if name == "ln" and scripts and scripts[0].kind == "SUBSCRIPT":
            extra, scripts = [self.expression(scripts[0].parts[0])], scripts[1:]
        for script in (script for script in scripts if not _suits_a_function(script)):
            raise Unreadable("Write this after the brackets; or, for an inverse, name it.", script)
        if (
            name == "sqrt"
            and run[1:]
            and run[0].text == "["
            and run[1].listed("factor")[0].text == "{"
        ):
            name, extra = "root", [self.expression(run.pop(0))]
        if not run:
            raise Unfinished(f"`{self.source(atom)}` needs an argument.", atom)
        group, after = scripted(run[0])
        if group.kind == "group" and group.text not in ("|", "||", "<"):
            run.pop(0)
            arguments = self.arguments(group)
            if name == "ln":
                self._refuse_power_of_logarithm(atom, group, after)
        else:
            arguments, after, group = [self._bare_argument(atom, run)], (), atom
        call = Node(
            "call", name, (*arguments, *extra), atom.start, max(group.end, arguments[-1].end)
        )
        return self.decorated(self._differentiated(call, scripts), after)

    def _differentiated(self, call: Node, scripts: Sequence[Node]) -> Node:
        """With the primes and powers that stood on the function's name."""
        if primes := sum(script.kind == "PRIME" for script in scripts):
            call = call.made("slope", str(primes), call)
        return self.decorated(call, [script for script in scripts if script.kind != "PRIME"])

    def _refuse_power_of_logarithm(self, atom: Node, group: Node, after: tuple[Node, ...]) -> None:
        for script in after:
            whole = script.kind == "POWER" and unbraced(script.parts[0]).text.isdigit()
            if not (whole and group.tight):
                inside, above = self.source(group), self.source(script)
                place = joined("", [atom, script])
                raise ambiguous(place, f"ln({inside}{above})", f"(ln{inside}){above}")

    def _bare_argument(self, atom: Node, run: Run) -> Node:
        """ln 2π takes what is run together, and ln x ln y stops at the next function."""
        factors = [self.factor(run)]
        while run and run[0].tight and _is_plain(run[0]) and not self.calls_a_function(run):
            factors.append(self.factor(run))
        inside = multiplied(factors)
        if run and run[0].kind not in ("TIMES", "SIGN") and not self.calls_a_function(run):
            following = run[1] if run[0].kind == "OVER" and run[1:] else run[0]
            if not self.calls_a_function(run[run[0].kind == "OVER" :]):
                name, first = self.source(atom), self.source(inside)
                second = self.text[inside.end : following.end]
                place = joined("", [atom, following])
                raise ambiguous(place, f"{name}({first}{second})", f"{name}({first}){second}")
        return inside

    def arguments(self, group: Node) -> Run:
        return [self.expression(part) for part in group.parts if part.kind not in ("COMMA", "MID")]

    def letter(self, factor: Node, letter: Lettered, run: Run) -> Node:
        stem, below = self.vocabulary.named(letter)
        key, indices = Key(stem, len(below)), [self.index(place) for place in below]
        group, after = scripted(run[0]) if run else (Node(""), ())
        if group.text == "(" and self.vocabulary.features == {True} and not letter.rest:
            row = self.vocabulary.abbreviation(key, group)
            if row is not None:
                indices[:0] = map(self.index, row)
                key = key._replace(indices=len(indices))
                name = joined("", [factor, run.pop(0)])
                name = name.made("name", str(self.vocabulary.find(key) or key), *indices)
                return self.decorated(name, after)
        if (
            group.kind == "group"
            and (group.text == "(" or (group.text == "[" and stem in BUILT_IN))
            and (call := self._call(factor, letter, key, indices, group))
        ):
            run.pop(0)
            return self.decorated(self._differentiated(call, letter.rest), after)
        found = self.vocabulary.find(key)
        end = min((script.start for script in letter.rest), default=factor.end)
        name = Node("name", str(key), tuple(indices), factor.start, end, factor.tight)
        if not found and (function := self.vocabulary.function(key)):
            if function.arguments == ANY:
                raise Unreadable(f"{typed(key)} is a function, and needs its argument.", factor)
            return self._differentiated(name.made("name", str(function), *indices), letter.rest)
        if found:
            name = name.made("name", str(found._replace(indices=key.indices)), *indices)
        elif any(index.kind == "all" for index in indices):
            whole = self.vocabulary.find(Key(stem)) or Key(stem)
            name = name.made("places", "", name.made("name", str(whole)), *indices)
        elif key == Key("e") and not any(map(is_transpose, letter.rest)):
            name = name.made("constant", "e")
        elif key == Key(r"\delta", 2):
            name = name.made("delta", "", *indices)
        elif key == Key(r"\sigma") and self.understood:
            call = name.made("call", "sigmoid", name.made("name", str(Key("x"))))
            return self._differentiated(call, letter.rest)
        elif stem in (r"\partial", ":", r"\mathcal{N}", r"\mathbb{R}", r"\mathbb{E}"):
            raise Unreadable(f"`{self.source(name)}` has no meaning here.", name)
        return self.decorated(name, letter.rest)

    def _call(
        self, factor: Node, letter: Lettered, key: Key, indices: Run, group: Node
    ) -> Node | None:
        """The letter applied to the bracket that follows it, or None if it multiplies it."""
        vocabulary, whole = self.vocabulary, joined("", [factor, group])
        count, signature = (len(group.parts) + 1) // 2, (key.stem, key.indices)
        name, inside = self.source(factor), self.source(group)
        either = ambiguous(whole, f"the function {name} at {inside}", f"{name} * {inside}")
        if not all(map(_suits_a_function, letter.rest)):
            if key == Key(r"\sigma") and signature in vocabulary.called and is_lone(group):
                raise Unreadable("For the inverse of σ, write logit(y).", factor)
            return None
        function, value = vocabulary.function(key, count), vocabulary.find(key)
        if count == 1 and (
            self._stands_in(letter, group) or (value and not (function and group.tight))
        ):
            return None
        if function:
            arguments = self.arguments(group)
            return whole.made("name", str(function._replace(arguments=count)), *indices, *arguments)
        if other := vocabulary.function(key):
            raise Unreadable(f"{name} was defined with {other.arguments} argument(s).", whole)
        if first_letter(key.stem) == "N" and count > 1:
            if count != 3:
                raise Unreadable("A Gaussian density is written N(x | mean, variance).", whole)
            return whole.made("gaussian", "", *self.arguments(group))
        if key.stem in KNOWN and not indices and count == 1:
            # σ²(x - μ) is a variance, and Φ'(y - t) a transpose, unless σ(a) or Φ(a) is seen too.
            scripted_letter = any(s.kind == "POWER" or key.stem == r"\Phi" for s in letter.rest)
            if signature not in vocabulary.bare and (
                signature in vocabulary.called or not scripted_letter
            ):
                return whole.made("call", KNOWN[key.stem], *self.arguments(group))
            if group.tight and not letter.rest and (key.stem == r"\sigma" or is_lone(group)):
                raise ambiguous(whole, f"{KNOWN[key.stem]}{inside}", f"{name} * {inside}")
            return None
        usual = key.stem in ("f", "g", "h") and group.tight
        if count == 1 and signature not in vocabulary.called and not usual:
            return None
        if count == 1 and signature in vocabulary.bare:
            raise either
        bar = [str(n // 2 + 1) for n, part in enumerate(group.parts) if part.kind == "MID"]
        unspecified = Key("|".join([key.stem, *bar[:1]]), key.indices, count)
        return whole.made("name", str(unspecified), *indices, *self.arguments(group))

    def _stands_in(self, letter: Lettered, group: Node) -> bool:
        """Whether the letter is in the bracket with no argument of its own, as in y(1 - y)."""
        if letter.stem == r"\sigma" and not self.understood:
            return False
        runs = (node.parts for node in group.walk() if node.kind in ("term", "sum", "group"))
        pairs = (pair for run in runs for pair in zip(run, (*run[1:], Node("")), strict=True))
        return any(
            (inner := lettered(node))
            and inner[:2] == letter[:2]
            and after.listed("factor")[0].text != "("
            for node, after in pairs
        )


def _suits_a_function(script: Node) -> bool:
    """As in f'(x) and sin^2 x."""
    whole = script.kind == "POWER" and unbraced(script.parts[0], "{(").text.isdigit()
    return whole or script.kind == "PRIME"


def _is_plain(factor: Node) -> bool:
    return factor.listed("factor")[0].kind in ("LETTER", "CONSTANT")


def multiplied(factors: Run) -> Node:
    return joined("multiply", factors) if factors[1:] else factors[0]
