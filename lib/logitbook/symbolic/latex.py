"""Print an expression in the order in which it was typed.

SymPy's own printer sorts terms and moves factors about, which hides what a step did.
"""

import re

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.printing.latex import LatexPrinter

from .calculus import sides
from .evaluation import evaluating
from .factors import bare, is_divisor, layout
from .indexing import Index
from .names import Named
from .unfolding import differentiations
from .vectors import Det, Dot

# These reach as far to the right as they can, so a factor after one needs brackets between.
OPERATORS = (sp.Sum, sp.Product, sp.Integral, sp.Limit, sp.Derivative, sp.log)


@evaluating()
def latex(expression: sp.Basic) -> str:
    return _Printer().doprint(expression)


@evaluating()
def inline(expression: sp.Expr) -> str:
    """The same for running text, with a slash for a fraction."""
    return _Printer()._small(expression)


def bracketed(text: str) -> str:
    opening, closing = "[]" if re.search(r"\((?!\d\))", text) and "[" not in text else "()"
    if re.search(r"\\(frac|sum|prod|i+nt|lim|begin)", text):
        return rf"\left{opening}{text}\right{closing}"
    return f"{opening}{text}{closing}"


def _called(name: str, *arguments: str) -> str:
    inside = ", ".join(arguments)
    if re.search(r"\\(frac|sum|prod|i+nt)", inside):
        return rf"{name}\!\left({inside}\right)"
    return rf"{name}\bigl({inside}\bigr)" if "(" in inside else f"{name}({inside})"


def _subscripted(name: str, subscripts: list[str]) -> str:
    single = all(re.fullmatch(r"\w'*|\\[a-z]+", s) for s in subscripts)
    name = f"{{{name}}}" if "_" in name else name
    return f"{name}_{{{(' ' if single else ',').join(subscripts)}}}" if subscripts else name


class _Printer(LatexPrinter):
    def _print(self, node: sp.Basic, **options: str) -> str:
        return self._name(node) if isinstance(node, Named) else super()._print(node, **options)

    def _is_loose(self, node: sp.Expr) -> bool:
        node = bare(node)
        return bool(node.is_Add or self._print(node).startswith("-"))

    def _operand(self, node: sp.Expr) -> str:
        return bracketed(self._print(node)) if self._is_loose(node) else self._print(node)

    def _is_closed(self, node: sp.Expr) -> bool:
        """Whether it reads as one thing, whatever is written next to it."""
        node = bare(node)
        if isinstance(node, sp.log) or node.is_Rational:
            return bool(node.is_Integer and node >= 0)
        return bool(node.is_Atom or isinstance(node, sp.Indexed | Named | Det | sp.Function))

    def _reaches_right(self, node: sp.Expr) -> bool:
        if isinstance(node, sp.Derivative):
            return not self._fits_on_top(node.expr)
        if isinstance(node, sp.log):
            return not self._print(node).endswith((")", "]")) or self._is_closed(node.args[0])
        return isinstance(node, OPERATORS) and not isinstance(node, sp.Integral)

    def _print_Add(self, node: sp.Add) -> str:
        first, *rest = (self._print(term) for term in node.args)
        return first + "".join(f" - {t[1:].lstrip()}" if t[0] == "-" else f" + {t}" for t in rest)

    def _run(self, factors: list[sp.Expr], *, alone: bool = True, last: bool = True) -> str:
        factors = [f for f in factors if f is not sp.S.One]
        if alone and len(factors) == 1:
            return self._print(factors[0])
        text = ""
        for place, factor in enumerate(factors, start=1):
            followed = place < len(factors) or not last
            item = self._operand(factor)
            if followed and self._reaches_right(factor):
                item = bracketed(item)
            text = _joined(text, item)
        return text or "1"

    def _print_Mul(self, node: sp.Expr, inline: bool = False) -> str:
        if bare(node) is not node:
            return self._print(bare(node))
        negative, groups = layout(node)
        text = ""
        for group in groups:
            if not group.bottom:
                item = self._run(group.top, alone=False, last=group is groups[-1])
            elif inline and len(groups) == 1:
                first, *others = group.bottom
                simple = not others and (self._is_closed(first) or first.is_Pow)
                below = self._run(group.bottom)
                above = self._run(group.top, alone=False, last=False)
                item = f"{above}/{below if simple else bracketed(below)}"
            else:
                item = rf"\frac{{{self._run(group.top)}}}{{{self._run(group.bottom)}}}"
            text = _joined(text, item)
        return ("-" if negative else "") + (text or "1")

    def _small(self, node: sp.Expr) -> str:
        if node.is_Mul or node.is_Rational or is_divisor(node):
            return self._print_Mul(node, inline=True)
        return self._print(node)

    def _print_Pow(self, node: sp.Pow) -> str:
        base = self._print(node.base)
        if is_divisor(node):
            return rf"\frac{{1}}{{{base}}}"
        if node.exp is sp.S.Half and not isinstance(node.base, Det):
            return rf"\sqrt{{{base}}}"
        outside = re.sub(r"\(.*\)", "", base)
        if not self._is_closed(node.base) or "^" in outside or base.endswith("!"):
            base = bracketed(base)
        return f"{base}^{{{self._small(node.exp)}}}"

    def _print_exp(self, node: sp.exp) -> str:
        small = self._small(node.args[0])
        length = len(re.sub(r"\\[a-zA-Z]+", "x", re.sub(r"[{}^_ ]|\\,|\\math\w+", "", small)))
        if length <= 12 and not re.search(r"\\(frac|sum|int)", small):
            return f"e^{{{small}}}"
        return r"\exp" + bracketed(self._print(node.args[0])).replace(r"\left", r"\!\left", 1)

    def _print_log(self, node: sp.log) -> str:
        inside = self._print(node.args[0])
        negative, groups = layout(node.args[0])
        one_fraction = not negative and len(groups) == 1 and groups[0].bottom
        if self._is_closed(node.args[0]) or one_fraction:
            return rf"\ln {inside}"
        return r"\ln" + bracketed(inside)

    def _print_Indexed(self, node: sp.Indexed) -> str:
        return _subscripted(self._print(node.base.label), [self._print(i) for i in node.indices])

    def _print_KroneckerDelta(self, node: sp.KroneckerDelta) -> str:
        return _subscripted(r"\delta", [self._print(index) for index in node.args])

    def _print_DiracDelta(self, node: sp.DiracDelta) -> str:
        if len(node.args) > 1:
            return super()._print_DiracDelta(node)
        return _called(r"\delta", self._print(node.args[0]))

    def _print_gamma(self, node: sp.gamma) -> str:
        return _called(r"\Gamma", self._print(node.args[0]))

    def _print_loggamma(self, node: sp.loggamma) -> str:
        return _called(r"\ln\Gamma", self._print(node.args[0]))

    def _print_Function(self, node: sp.Function, exp: str | None = None) -> str:
        return _called(self._head(node), *map(self._print, node.args))

    def _head(self, node: sp.Expr) -> str:
        if isinstance(node, Named):
            return node.label
        name = node.func.__name__
        if isinstance(node, AppliedUndef):
            return self._print(sp.Symbol(name))
        return self._hprint_Function(name)

    def _name(self, node: Named) -> str:
        arguments = [self._print(argument) for argument in node.args]
        if "#" in node.label:
            filled = re.sub(r"#(\d)", lambda match: arguments[int(match[1]) - 1], node.label)
            call = re.fullmatch(r"([^(]+)\(([^()]*)\)", node.label)
            if call and r"\frac" in filled and r"\left" not in node.label and "#" not in call[1]:
                return _called(call[1], filled[len(call[1]) + 1 : -1])  # with taller brackets
            return filled
        pairs = list(zip(node.parameters, arguments, strict=True))
        subscripts = [text for parameter, text in pairs if isinstance(parameter, Index)]
        others = [text for parameter, text in pairs if not isinstance(parameter, Index)]
        head = _subscripted(node.label, subscripts) if subscripts else node.label
        return _called(head, *others) if others else head

    def _print_Sum(self, node: sp.Expr) -> str:
        sign = r"\sum" if isinstance(node, sp.Sum) else r"\prod"
        if all(isinstance(i, Index) and i.span == (lo, hi) for i, lo, hi in node.limits):
            head = f"{sign}_{{{','.join(self._print(i) for i in node.variables)}}}"
        else:
            ranges = ([self._small(part) for part in limit] for limit in reversed(node.limits))
            head = "".join(f"{sign}_{{{i}={lo}}}^{{{hi}}}" for i, lo, hi in ranges)
        return f"{head} {self._operand(node.function)}"

    _print_Product = _print_Sum

    def _print_Integral(self, node: sp.Integral) -> str:
        signs = [
            r"\int"
            if (lo, hi) == (-sp.oo, sp.oo)
            else rf"\int_{{{self._small(lo)}}}^{{{self._small(hi)}}}"
            for _, lo, hi in reversed(node.limits)
        ]
        measures = "".join(rf"\,d{self._print(x)}" for x in node.variables)
        return r"\!\!".join(signs) + f" {self._operand(node.function)}{measures}"

    def _fits_on_top(self, node: sp.Expr) -> bool:
        if isinstance(node, Named | AppliedUndef):
            return all(argument.is_Atom or argument.is_Indexed for argument in node.args)
        return bool(node.is_Symbol or node.is_Indexed)

    def _print_Derivative(self, node: sp.Derivative) -> str:
        variables = differentiations(node)[::-1]
        several = len(set(variables)) > 1 or any(isinstance(v, sp.Indexed) for v in variables)
        d = r"\partial " if several else "d"
        top = d if len(variables) == 1 else f"{d}^{{{len(variables)}}}"
        if len(variables) > 1 and len(set(variables)) == 1:
            bottom = d + self._print(sp.Pow(variables[0], len(variables), evaluate=False))
        else:
            bottom = r"\,".join(d + self._print(v) for v in variables)
        if self._fits_on_top(node.expr):
            return rf"\frac{{{top}{self._print(node.expr)}}}{{{bottom}}}"
        return rf"\frac{{{top}}}{{{bottom}}} {self._operand(node.expr)}"

    def _print_Subs(self, node: sp.Subs) -> str:
        inside = node.expr
        if isinstance(inside, sp.Derivative) and self._fits_on_top(inside.expr):
            function, variables = inside.expr, differentiations(inside)
            one_variable = len(node.variables) == 1 and set(variables) == set(node.variables)
            if one_variable and function.args == tuple(node.variables) and len(variables) < 5:
                head = self._head(function)
                # A prime would be ambiguous if the name also depended on the variable unseen.
                hides = isinstance(function, Named) and function.func(sp.S.Zero).free_symbols & {
                    *variables
                }
                if "#" not in head and not hides:
                    return _called(head + "'" * len(variables), self._print(node.point[0]))
        pairs = zip(node.variables, node.point, strict=True)
        where = ",\\ ".join(f"{self._print(x)} = {self._small(value)}" for x, value in pairs)
        return rf"\left. {self._operand(inside)} \right|_{{{where}}}"

    def _print_Limit(self, node: sp.Limit) -> str:
        return rf"\lim_{{{approach(node)}}} {self._operand(node.args[0])}"

    def _print_Dot(self, node: Dot) -> str:
        left, right = node.args
        first = self._print(left)
        first = first if self._is_closed(left) and "^" not in first else bracketed(first)
        return rf"{first}^{{\mathsf T}} {self._operand(right)}"

    def _print_Identity(self, node: sp.Symbol) -> str:
        return self._print_Symbol(node)  # SymPy would take it for its own class of that name

    def _print_Det(self, node: Det) -> str:
        return rf"\left|{self._print(node.args[0])}\right|"


def _joined(text: str, item: str) -> str:
    if not text:
        return item
    # Side by side, 2 and 3 would read as 23, and 2 and a half as a mixed number.
    number = re.match(r"\d", item) or (text[-1].isdigit() and re.match(r"\\frac\{\d+\}", item))
    return text + (r" \cdot " if number else " " if item[0] in "([" else r"\,") + item


def approach(limit: sp.Limit) -> str:
    _, variable, point, _ = limit.args
    first, *others = sides(limit)
    side = "" if others or point.is_infinite else "^{+}" if first > 0 else "^{-}"
    return rf"{latex(variable)} \to {latex(point)}{side}"
