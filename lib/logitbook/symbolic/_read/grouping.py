"""Decide what belongs to what in a run of factors. What paper leaves ambiguous is refused.

The result is a tree of meanings, whose kinds are: number, constant, name, call, gaussian, delta,
add, negative, multiply (of which a part may be a divisor or dotted), power, transpose, factorial,
bars, places, slope, sum, prod, integral, limit, derivative and at.
"""

from collections.abc import Sequence

from .letters import Key, Lettered, first_letter, lettered, places, scripted, typed
from .nodes import DEEPEST, MINUS_ONE, Node, Unreadable, ambiguous, joined
from .operators import Operators, Unfinished
from .syntax import unbraced
from .vocabulary import ANY, BUILT_IN, Vocabulary, is_lone, is_transpose

Run = list[Node]
MINUS = Node("SIGN", "-")
MINUS_T = (MINUS, Node("LETTER", "T"))
KNOWN = {r"\sigma": "sigmoid", r"\Phi": "Phi", r"\Gamma": "gamma", r"\delta": "dirac", "O": "O"}


class Grouping(Operators):
    """Each method takes what it needs from the front of a run, and leaves the rest in it."""

    def __init__(self, text: str, vocabulary: Vocabulary, sides: Sequence[Node] = ()) -> None:
        super().__init__(text, vocabulary)
        self.depth = 0
        # In σ' = σ(1 - σ) the argument is left out throughout.
        primed = (self._primed_alone(node.listed("term")) for side in sides for node in side.walk())
        self.understood = any(primed)

    def _primed_alone(self, run: tuple[Node, ...]) -> bool:
        prime = Node("factor", "", (Node("LETTER", r"\sigma"), Node("PRIME", "'")))
        return run[-1] == prime

    def expression(self, node: Node) -> Node:
        if node.kind == "clause":
            relation = next(part for part in node.parts if part.kind in ("RELATION", "QUALITY"))
            raise Unreadable("A relation cannot stand inside brackets.", relation)
        return self.added(list(node.listed("sum")))

    def added(self, pieces: Run) -> Node:
        terms: Run = []
        bound: dict[str, Node] = {}
        while pieces:
            signs = []
            while pieces[0].kind == "SIGN":
                signs.append(pieces.pop(0))
            run = list(pieces.pop(0).listed("term"))
            while True:
                try:
                    term = self.product(list(run))
                    break
                except Unfinished:  # as in ∫ x + 1 dx, and Σ -x
                    if not pieces or len(run) > 10 * DEEPEST:
                        raise
                    while pieces[0].kind == "SIGN":
                        run.append(pieces.pop(0))
                    run += pieces.pop(0).listed("term")
            self.refuse_stray_index(term, bound)
            for sign in (sign for sign in signs if sign == MINUS):
                term = Node("negative", "", (term,), sign.start, term.end)
            terms.append(term)
        return joined("add", terms) if terms[1:] else terms[0]

    def product(self, run: Run) -> Node:
        factors = [self.factor(run)]
        while run:
            if run[0].kind == "SIGN":
                raise Unreadable("Put brackets round what this sign belongs to.", run[0])
            if run[0].listed("factor")[0].kind == "AT":
                factors = [self.at(_multiplied(factors), run.pop(0).listed("factor")[1:])]
                continue
            sign = run.pop(0) if run[0].kind in ("TIMES", "OVER") else None
            if sign is None:
                self._refuse_run_together(factors, run[0])
            elif sign.kind == "OVER":
                self._refuse_half_an_exponent(factors[-1], sign, run)
            factor = self.factor(run)
            if sign and sign.text in "/·":
                factor = joined("divisor" if sign.text == "/" else "dotted", [factor])
            factors.append(factor)
        return _multiplied(factors)

    def _refuse_run_together(self, factors: Run, following: Node) -> None:
        last, atom = factors[-1], following.listed("factor")[0]
        left, right = self.source(last), self.source(following)
        place = joined("", [last, following])
        if last.kind == "divisor" and following.tight and atom.kind != "fraction":
            top = self.text[factors[0].start : last.start].rstrip("/÷ ")
            raise ambiguous(place, f"{top}/({left}{right})", f"({top}/{left}) {right}")
        if last.kind == "number" and atom.kind == "NUMBER":
            raise ambiguous(place, f"{left}{right}", f"{left} * {right}")
        if (
            last.kind == "number"
            and {part.kind for part in atom.parts} == {"NUMBER"}
            and (atom.kind == "fraction")
        ):
            raise ambiguous(place, f"{left} + {right}", f"{left} * {right}")
        if (
            last.kind == "name"
            and left[-1:].isalpha()
            and atom.kind == "NUMBER"
            and following.tight
        ):
            raise ambiguous(place, f"{left}_{right}", f"{right} {left}")
        if (
            last.kind == "power"
            and last.parts[0].text == "e"
            and (left[-1] not in ")}]")
            and following.tight
            and (following.kind in ("LETTER", "CONSTANT"))
        ):
            above = self.source(last.parts[1])
            raise ambiguous(place, f"e^({above}{right})", f"e^({above}) {right}")

    def _refuse_half_an_exponent(self, last: Node, sign: Node, run: Run) -> None:
        if (
            last.kind == "power"
            and self.source(last).endswith(("^1", "^-1"))
            and sign.tight
            and run
            and (run[0].kind == "NUMBER")
        ):
            base, above, below = map(self.source, (*last.parts, run[0]))
            place = joined("", [last, run[0]])
            raise ambiguous(place, f"{base}^({above}/{below})", f"({base}^{above})/{below}")

    def factor(self, run: Run) -> Node:
        self.depth += 1
        try:
            if self.depth > 2 * DEEPEST:
                raise Unreadable(f"A line may be nested at most {DEEPEST} deep.", run[0])
            return self._factor(run)
        finally:
            self.depth -= 1

    def _factor(self, run: Run) -> Node:
        if run[0].kind == "SIGN":
            sign = run.pop(0)
            inner = self.factor(run)
            return Node("negative", "", (inner,), sign.start, inner.end) if sign == MINUS else inner
        if found := self.vocabulary.match(run, 0):
            pattern, arguments, scripts = found
            whole = joined("", [run.pop(0) for _ in pattern.factors])
            name = whole.made("name", str(pattern.key), *map(self.expression, arguments))
            return self.decorated(name, scripts)
        if operator := self.operator(run):
            return operator
        factor = run.pop(0)
        if letter := lettered(factor):
            return self._letter(factor, letter, run)
        atom, scripts = scripted(factor)
        match atom.kind:
            case "FUNCTION":
                return self._function(atom, scripts, run)
            case "NUMBER" | "CONSTANT":
                value = atom.made(atom.kind.lower(), atom.text)
            case "fraction":
                top, bottom = map(self.expression, atom.parts)
                value = atom.made("multiply", "fraction", top, joined("divisor", [bottom]))
            case "group":
                value = self._group(atom)
                if scripts and scripts[0].kind == "SUBSCRIPT" and self.is_setting(scripts[0]):
                    return self.at(self.expression(atom.parts[0]), scripts)
            case _:
                raise Unreadable(f"`{self.source(atom)}` cannot stand here.", atom)
        return self.decorated(value, scripts)

    def _group(self, group: Node) -> Node:
        if group.parts[1:]:
            raise Unreadable(
                "Only a function's arguments can be listed in brackets.", group.parts[1]
            )
        if group.text == "<":
            raise Unreadable(
                "Angle brackets have no meaning here. Write the sum or integral.", group
            )
        inner = self.expression(group.parts[0])
        if group.text in ("|", "||"):
            return group.made("bars", group.text, inner)
        return group.made(inner.kind, inner.text, *inner.parts)

    def decorated(self, value: Node, scripts: Sequence[Node]) -> Node:
        raised = None
        for script in scripts:
            whole = joined("", [value, script])
            if is_transpose(script) and value.kind not in ("number", "constant"):
                value = whole.made("transpose", "", value)
            elif script.kind == "POWER" and unbraced(script.parts[0], "{(").parts == MINUS_T:
                value = whole.made("transpose", "", whole.made("power", "", value, MINUS_ONE))
            elif script.kind == "POWER":
                if raised:
                    base, first, second = map(self.source, (*raised.parts, script.parts[0]))
                    raise ambiguous(
                        whole, f"{base}^({first}^{second})", f"({base}^{first})^{second}"
                    )
                if script.parts[0].kind in ("FUNCTION", "OPERATOR"):
                    raise Unreadable("Put the whole exponent in brackets.", script)
                value = raised = whole.made("power", "", value, self.expression(script.parts[0]))
            elif script.kind == "FACTORIAL":
                if value.kind == "factorial":
                    raise Unreadable("For a factorial of a factorial, write (n!)!.", script)
                value = whole.made("factorial", "", value)
            elif script.kind == "SUBSCRIPT":
                value = whole.made("places", "", value, *map(self.index, places(script)))
            else:
                raise Unreadable(f"`{self.source(script)}` has no meaning here.", script)
        return value

    def index(self, place: Node) -> Node:
        return place.made("all") if place.text == ":" else self.expression(place)

    def _function(self, atom: Node, scripts: tuple[Node, ...], run: Run) -> Node:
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
        inside = _multiplied(factors)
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

    def _letter(self, factor: Node, letter: Lettered, run: Run) -> Node:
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
        if count == 1 and signature not in vocabulary.called:
            usual = key.stem in "fgh" and signature not in vocabulary.bare
            if usual and group.tight and not letter.rest:
                raise either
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


def _multiplied(factors: Run) -> Node:
    return joined("multiply", factors) if factors[1:] else factors[0]
