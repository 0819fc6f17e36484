"""A letter with its scripts: which of them belong to its name, and which do something to it."""

import re
from typing import NamedTuple

from .nodes import Node, Unreadable, joined
from .syntax import spelled, unbraced


class Key(NamedTuple):
    """What tells names apart: y, y_k, y_nk and y(x) are four."""

    stem: str
    indices: int = 0
    arguments: int = 0

    def __str__(self) -> str:
        return f"{self.stem}|{self.indices}|{self.arguments}"

    @classmethod
    def of(cls, node: Node) -> "Key":
        stem, indices, arguments = node.text.rsplit("|", 2)
        return cls(stem, int(indices), int(arguments))


class Lettered(NamedTuple):
    stem: str  # with a label above, such as a star
    places: tuple[Node, ...]  # the subscript, cut into what may be indices
    rest: tuple[Node, ...]  # powers, primes and so on

    @property
    def label(self) -> str:
        """The whole name, if the subscript is only a part of it, as in S_N."""
        below = " ".join(map(spelled, self.places))
        return f"{self.stem}_{{{below}}}" if below else self.stem


def scripted(factor: Node) -> tuple[Node, tuple[Node, ...]]:
    """The atom and its scripts. In y_n^t_n and e^a_k the last subscript is the exponent's."""
    atom, *typed = factor.listed("factor")
    scripts: list[Node] = []
    for script in typed:
        above = scripts[-1].parts[0] if scripts and scripts[-1].kind == "POWER" else Node("")
        *signs, letter = above.listed("sum")
        taken = atom.kind not in ("LETTER", "OPERATOR") or atom.text == "e" or len(scripts) > 1
        if script.kind == "SUBSCRIPT" and letter.kind == "LETTER" and letter.text != "T" and taken:
            exponent = joined("sum", [*signs, joined("factor", [letter, script])])
            scripts[-1] = joined("POWER", [exponent], "^")
        else:
            scripts.append(script)
    return atom, tuple(scripts)


def lettered(factor: Node) -> Lettered | None:
    atom, scripts = scripted(factor)
    if atom.kind == "LETTER":
        stem = atom.text
    elif unbraced(atom) is not atom and (inner := lettered(unbraced(atom))) and not inner.rest:
        if not any(script.kind == "SUBSCRIPT" for script in scripts):
            return inner._replace(rest=scripts)
        stem = inner.label
    else:
        return None
    below: tuple[Node, ...] = ()
    rest = []
    for script in scripts:
        if script.kind == "SUBSCRIPT":
            if below:
                raise Unreadable("A letter has one subscript. Write two indices as y_{nk}.", script)
            below = places(script)
        elif script.kind == "STAR" or (_is_label(script) and stem != "e"):
            stem += spelled(script)
        else:
            rest.append(script)
    return Lettered(stem, below, tuple(rest))


def _is_label(script: Node) -> bool:
    """As in w^{(1)} and w^{old}. But x^(2), in plain text, is a square."""
    if script.kind != "POWER":
        return False
    typed, inside = script.parts[0], unbraced(script.parts[0], "{(")
    bracketed = typed.text == "{" and unbraced(typed).text == "("
    counter = all(node.kind in ("sum", "SIGN", "LETTER", "NUMBER") for node in inside.walk())
    return inside.text.startswith(r"\mathrm") or (bracketed and counter)


def places(script: Node) -> tuple[Node, ...]:
    """The indices in a subscript: {nk}, {n,k} and {k0} have two each, and {n+1} has one."""
    content = script.parts[0]
    pieces = content.parts if content.kind == "group" and content.text in "{(" else (content,)
    found: list[Node] = []
    for piece in (piece for piece in pieces if piece.kind != "COMMA"):
        factors = piece.listed("term")
        simple = all(factor.kind in ("LETTER", "NUMBER", "HOLE", "factor") for factor in factors)
        found += factors if simple else [piece]
    return tuple(found)


def light(stem: str) -> str:
    return re.sub(r"\\mathbf\{((?:[^{}]|\{[^{}]*\})*)\}", r"\1", stem)


def is_bold(stem: str) -> bool:
    return r"\mathbf" in stem


def first_letter(stem: str) -> str:
    """The letter itself, without style or scripts: w for a bold w_MAP, and Phi for Φ."""
    found = re.search(r"[a-zA-Z0-9]+", re.sub(r"\\(math\w+|bar|hat|tilde)\b", "", stem))
    return found[0] if found else stem


def is_capital(stem: str) -> bool:
    return first_letter(stem)[0].isupper()


def printed(stem: str) -> str:
    """LaTeX has another command for bold Greek letters."""
    return re.sub(r"\\mathbf(?=\{\\(?!bar|hat|tilde))", r"\\boldsymbol", stem)


def typed(key: Key) -> str:
    """The name as it could be typed, for a message."""
    plain = re.sub(r"\\mathrm|\\(?!bar|hat|tilde|math)", "", light(key.stem))
    return re.sub(r"_\{+(\w+)\}+", r"_\1", plain) + ("_" + "nkij"[: key.indices]) * bool(
        key.indices
    )
