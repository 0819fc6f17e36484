"""Parse the tokens of one line by grammar.lark, and write a parsed piece out again as LaTeX."""

from collections.abc import Collection
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Any

from .nodes import DEEPEST, LONGEST_LINE, Node, Unreadable, joined
from .tokens import tokens

_CLOSING = {"(": ")", "[": "]", "{": "}", r"\{": r"\}"}
_RELATIONS = {"~": r"\approx", ">=": r"\ge", "<=": r"\le", "!=": r"\ne", "->": r"\to"}


@cache
def _parser() -> Any:
    from lark import Lark  # only those who type mathematics wait for it

    return Lark(
        files(__package__).joinpath("grammar.lark").read_text("utf-8"), parser="lalr", start="line"
    )


def parse(text: str, start: int = 0, end: int | None = None, words: Collection[str] = ()) -> Node:
    """The tree of text[start:end], which is one line."""
    from lark import Token, UnexpectedInput

    end = len(text) if end is None else end
    if end - start > LONGEST_LINE:
        place = Node("", "", (), start + LONGEST_LINE, end)
        raise Unreadable(f"A line may have at most {LONGEST_LINE:,} characters.", place)
    found = tokens(text, start, end, words)
    parser = _parser().parse_interactive("")
    for token in found:
        try:
            parser.feed_token(Token(token.kind, token))
        except UnexpectedInput:
            typed = text[token.start : token.end]
            advice = " A reason goes after #." if token.kind == "TEXT" else ""
            raise Unreadable(f"`{typed}` cannot stand here.{advice}", token) from None
    try:
        return _node(parser.feed_eof(), 0)
    except UnexpectedInput:
        last = found[-1] if found else Node("", "", (), start, end)
        raise Unreadable("The line ends too soon: something must follow this.", last) from None


def _node(tree: Any, depth: int) -> Node:
    if not hasattr(tree, "children"):
        return tree.value
    if depth > 5 * DEEPEST:  # a bracket is five rules deep
        first = next(tree.scan_values(bool)).value
        raise Unreadable(f"Fractions and styles may be nested at most {DEEPEST} deep.", first)
    parts = [_node(child, depth + 1) for child in tree.children]
    whole = joined(str(tree.data), parts)
    match whole.kind:
        case "group":
            return whole.made("group", parts[0].text, *parts[1:-1])
        case "fraction":
            return whole.made("fraction", "", *map(unbraced, parts[1:]))
        case "styled":
            styled = _styled(parts[0].text, unbraced(parts[1]))
            return replace(styled, start=whole.start, end=whole.end, tight=whole.tight)
        case "script":
            content = [joined("sum", parts[1:])] if parts[2:] else parts[1:]
            return whole.made(parts[0].kind, parts[0].text, *content)
    return whole


def _styled(style: str, node: Node) -> Node:
    if node.kind == "LETTER" or (node.kind == "NUMBER" and style == "mathbf"):
        return node.made("LETTER", rf"\{style}{{{node.text}}}")
    if node.kind == "factor":
        return node.made("factor", "", _styled(style, node.parts[0]), *node.parts[1:])
    if node.kind == "term" and style == "mathbf":
        return node.made(
            "group", "{", node.made("term", "", *(_styled(style, x) for x in node.parts))
        )
    raise Unreadable("A style or an accent goes on one letter.", node)


def unbraced(node: Node, brackets: str = "{") -> Node:
    """Without the braces around it, which nobody sees."""
    while node.kind == "group" and node.text in brackets and len(node.parts) == 1:
        node = node.parts[0]
    return node


def spelled(node: Node) -> str:
    """The piece in LaTeX, in one standard spelling: for the label of a name."""
    inner = " ".join(map(spelled, node.parts))
    match node.kind:
        case "group":
            bars = {"|": (r"\lvert ", r"\rvert"), "||": (r"\lVert ", r"\rVert")}
            bars["<"] = (r"\langle ", r"\rangle")
            left, right = bars.get(node.text) or (node.text, _CLOSING[node.text])
            return left + inner.replace(" ,", ",") + right
        case "fraction":
            return r"\frac" + "".join(f"{{{spelled(part)}}}" for part in node.parts)
        case "POWER" | "SUBSCRIPT":
            return f"{node.text}{{{spelled(unbraced(node.parts[0]))}}}"
        case "STAR" | "SIDE":
            return f"^{{{node.text}}}"
        case "factor":
            return "".join(map(spelled, node.parts))
        case "FUNCTION":
            return r"\ln" if node.text == "ln" else rf"\operatorname{{{node.text}}}"
        case "OPERATOR" | "CONSTANT":
            return {"inf": r"\infty", "i": "i"}.get(node.text, f"\\{node.text}")
        case "HOLE":
            return f"#{node.text}"
    return inner or {"|": r"\mid", "·": r"\cdot", "×": r"\times", **_RELATIONS}.get(
        node.text, node.text
    )
