"""Cut a typed derivation into statements: definitions, conditions, first lines and steps."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace

from ..errors import DerivationError
from .letters import lettered
from .nodes import MOST_CHARACTERS, MOST_LINES, Node, Unreadable, joined
from .spellings import KEYWORDS, SPACE, TOKENS
from .syntax import parse

_REASON = re.compile(
    r"(?<!\\)(?:[#%]|//)(?P<plain>.*)"
    r"|(?:&\s*&|\\q?quad)[\s&]*\\text\{(?P<set>(?:[^{}\n]|\{[^{}\n]*\})*)\}(?=[ \t\r]*(?:\\\\|$))",
    re.MULTILINE,
)
_NEW_WORD = re.compile(
    r"(?:\b(?:let|where|define)\s+(?=\w+.*=)|^\s*(?=\w+[^=]*:=))([a-zA-Z]{2,})", re.M
)
_STEP = re.compile(r"[=≈≤≥<>~]|\\(?:approx|[lg]eq?)\b")
_LOOSE_END = re.compile(r"(?<![\^])[-+−*/=·×]\s*$")


@dataclass(eq=False)
class Statement:
    role: str  # "definition", "condition", "near", "start", "step", or "unread"
    number: int  # of the line on which it was typed
    place: Node
    sides: tuple[Node, ...] = ()
    relation: str = ""  # or a condition's quality, such as "symmetric"
    reason: str = ""
    error: Unreadable | None = None
    meanings: list[Node] = field(default_factory=list)  # the sides, once they are grouped


def statements(text: str, words: Collection[str] = ()) -> list[Statement]:
    if len(text) > MOST_CHARACTERS:
        raise DerivationError(f"A derivation may have at most {MOST_CHARACTERS:,} characters.")
    if escape := re.search("[\a\b\f\v]|\t(?=frac|ext|heta|anh|ilde|imes|op)|\r(?=ight|ho)", text):
        raise DerivationError(
            f"Python has turned a backslash and a letter into {escape[0]!r}. "
            'Put an r before the opening quotes: r"...".'
        )
    reasons = {text.count("\n", 0, m.start()): _reason(m) for m in _REASON.finditer(text)}
    text = _REASON.sub(lambda match: " " * len(match[0]), text)
    lines = list(_lines(text))
    if len(lines) > MOST_LINES:
        raise DerivationError(f"A derivation may have at most {MOST_LINES} lines.")
    words = {word for word in (*words, *_NEW_WORD.findall(text)) if may_be_a_name(word)}
    found: list[Statement] = []
    for line in lines:
        first, last = (text.count("\n", 0, place) for place in (line.start, line.end))
        number = first + 1 - text.startswith(("\n", "\r\n"))  # quotes often open on a line alone
        try:
            new = list(_in_line(parse(text, line.start, line.end, words), number))
        except Unreadable as error:
            goes_on = _STEP.match(text, line.start)
            new = [Statement("unread", number, line, (), "=" if goes_on else "", error=error)]
        explained = [each for each in new if each.role in ("step", "definition")] or new
        explained[-1].reason = " ".join(filter(None, map(reasons.get, range(first, last + 1))))
        found += new
    return found


def may_be_a_name(word: str) -> bool:
    known = word in TOKENS or word in KEYWORDS or word.endswith(("bar", "hat", "tilde"))
    return len(word) > 2 and word.isascii() and word.isalpha() and not known


def _reason(match: re.Match[str]) -> str:
    words = (match["plain"] or match["set"] or "").strip().removesuffix(r"\\").strip()
    return words[1:-1] if match["set"] and re.fullmatch(r"\([^()]*\)", words) else words


def _lines(text: str) -> Iterator[Node]:
    """Where each line stands. One that is plainly unfinished takes in the next."""
    current, indent = None, 0
    for piece in re.finditer(r"[^\n]+", text.replace("\\\\", "\n\n")):
        start = piece.start()
        while space := SPACE.match(text, start, piece.end()):
            start = space.end()
        if start == piece.end():
            continue
        deeper = start - piece.start() > indent or "&" in text[piece.start() : start]
        goes_on = text[start] in "+*/" or (text[start] in "-−" and deeper)
        above = text[current.start : current.end] if current else ""
        unclosed = sum(map(above.count, "([{")) > sum(map(above.count, ")]}"))
        goes_on = goes_on or (unclosed and not _STEP.match(text, start))
        if current and (goes_on or _LOOSE_END.search(above)):
            current = replace(current, end=piece.end())
            continue
        if current:
            yield current
        current, indent = Node("line", "", (), start, piece.end()), start - piece.start()
    if current:
        yield current


def _in_line(line: Node, number: int) -> Iterator[Statement]:
    mode, waiting, stepped = "", list[Node](), False
    for node in line.walk():
        lettered(node)  # refuses a second subscript
    for clause in line.parts:
        if clause.kind in ("KEYWORD", "COMMA"):
            mode = clause.text if clause.text in ("let", "given", "as") else mode
            continue
        parts = clause.listed("clause")
        sides = [part for part in parts if part.kind not in ("RELATION", "QUALITY")]
        relations = [part.text for part in parts if part.kind == "RELATION"]
        qualities = [part.text for part in parts if part.kind == "QUALITY"]
        if len(parts) == 1 and clause is not line.parts[-1] and lettered(clause):
            waiting.append(clause)  # as x in "x, y > 0"
            continue
        opens = parts[0].kind != "RELATION"
        if not mode and stepped and opens and relations and "=" not in relations:
            mode = "given"  # as in "= sqrt(pi/a), a > 0"
        if opens and (
            qualities or mode in ("given", "as") or {"in", "..", "->", "!="} & {*relations}
        ):
            role = "condition"
        elif opens and relations[:1] in ([":="], ["="] if mode else [":="]):
            role = "definition" if relations[0] == ":=" or is_definable(sides[0]) else "condition"
        else:
            role = "condition" if mode and opens else "chain"
        if role == "condition":
            for first in (*waiting, sides[0]):
                yield from _conditions(clause, number, [first, *sides[1:]], relations, qualities)
        elif waiting:
            raise Unreadable("This stands alone. Say something about it, or remove it.", waiting[0])
        else:
            if role == "definition":
                yield Statement(role, number, clause, (sides[0], sides[1]))
            if role == "chain" or relations[1:]:
                yield from _chain(number, sides, relations, opens)
                stepped = True
        waiting = []


def _chain(
    number: int, sides: list[Node], relations: list[str], opens: bool
) -> Iterator[Statement]:
    if opens:
        yield Statement("start", number, sides[0], (sides[0],))
    for relation, side in zip(relations, sides[opens:], strict=True):
        if relation in ("in", "..", "->", "!="):
            raise Unreadable("A step begins with =, ≈, ≥ or ≤.", side)
        yield Statement("step", number, side, (side,), "=" if relation == ":=" else relation)


def _conditions(
    clause: Node, number: int, sides: list[Node], relations: list[str], qualities: list[str]
) -> Iterator[Statement]:
    if not relations and not qualities:
        raise Unreadable("A condition needs a relation, as in `x > 0` or `A symmetric`.", clause)
    for quality in qualities:
        yield Statement("condition", number, clause, (sides[0],), quality)
    if relations[-1:] == [".."] and relations[0] in ("=", "in"):
        yield Statement("condition", number, clause, (*sides[:2], sides[-1]), "..")
        return
    if ".." in relations:
        raise Unreadable("Write a range as k = 1..K.", clause)
    for left, relation, right in zip(sides, relations, sides[1:], strict=False):
        role = "near" if relation == "->" else "condition"
        yield Statement(role, number, clause, (left, right), "=" if relation == ":=" else relation)


def is_definable(left: Node) -> bool:
    """Whether it is written as a name is: y_k, f(x), p(t | w), ln p(t), or an inverse."""
    factors = left.listed("term")
    head, *brackets = factors[factors[0] == Node("FUNCTION", "ln") :] or factors
    letter = lettered(head)
    if (
        letter is None
        or brackets[1:]
        or (letter.rest and (brackets or not is_inverse(letter.rest)))
    ):
        return False
    return all(
        group.kind == "group"
        and group.text == "("
        and (len(group.parts) > 1 or lettered(group.parts[0]))
        for group in brackets
    )


def is_inverse(scripts: tuple[Node, ...]) -> bool:
    leaves = [node.text for script in scripts for node in script.walk() if not node.parts]
    return leaves == ["-", "1"]


def with_plain_definitions(
    found: list[Statement], is_new: Callable[[Node], bool]
) -> list[Statement]:
    """On paper `y = e^x` defines a new y that is then put to use, and a lone `x > 0` is given."""
    kept: list[Statement] = []
    rest = list(found)
    while rest:
        kept.append(rest.pop(0))
        first, second = [Statement("", 0, Node("")), *kept][-2:]
        goes_on = bool(rest) and rest[0].role == "step"
        if second.role == "definition" and goes_on:
            kept += _chain(second.number, list(second.sides), ["="], True)
        if (first.role, second.role) != ("start", "step"):
            continue
        (left,), (right,) = first.sides, second.sides
        place = joined("clause", [left, right])
        followed = any(later.role == "start" for later in rest)
        if second.relation in ("<", ">", "<=", ">=") and followed and first.number == second.number:
            chain = [second, *(step for step in rest if step.number == first.number)]
            sides = [left, *(step.sides[0] for step in chain if step.role == "step")]
            if all(lettered(side) or side.kind == "NUMBER" for side in sides):
                relations = [step.relation for step in chain][: len(sides) - 1]
                kept[-2:] = _conditions(place, first.number, sides, relations, [])
                del rest[: len(sides) - 2]
        elif second.relation == "=" and is_definable(left) and is_new(left):
            earlier = [each for each in kept[:-2] if each.role in ("start", "step")]
            defined = [each.sides[0] for each in (*kept, *rest) if each.role == "definition"]
            used = goes_on or _mentions(left, [side for each in rest for side in each.sides])
            used = used or _mentions(
                left, [each.sides[1] for each in kept if each.role == "definition"]
            )
            taken = _mentions(left, [right, *defined, *(each.sides[0] for each in earlier)])
            if used and not taken:
                definition = Statement(
                    "definition", first.number, place, (left, right), "", second.reason
                )
                kept[-2:] = [definition, first, second] if goes_on else [definition]
    return kept


def _mentions(name: Node, sides: list[Node]) -> bool:
    head, *brackets = (factor for factor in name.listed("term") if factor.kind != "FUNCTION")
    if any(node.kind == "MID" for node in name.walk()):
        return any(brackets[0] in side.walk() for side in sides)
    sought = lettered(head)
    assert sought

    def occurs(node: Node) -> bool:
        letter = lettered(node)
        if letter and (letter.stem, len(letter.places)) == (sought.stem, len(sought.places)):
            indexed = any(re.fullmatch("[i-n]", place.text) for place in sought.places)
            if indexed or letter.places == sought.places:
                return True
        return any(map(occurs, node.parts[1:] if letter else node.parts))

    return any(map(occurs, sides))
