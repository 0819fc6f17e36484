"""Print an expression in the order in which it was typed.

SymPy's own printer sorts terms and moves factors about, which hides what a step did.
"""

import re
from collections.abc import Iterable

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.printing.latex import LatexPrinter, accepted_latex_functions

from .._terms.arrays import (
    Array,
    Det,
    Diagonal,
    Dot,
    Each,
    Entry,
    Form,
    OfArrays,
    Plus,
    Power,
    Slice,
    Stack,
    Trace,
    Transposed,
    differentiations,
    is_scalar,
    shape,
)
from .._terms.indexing import Index
from .._terms.lines import sides
from .._terms.names import Named, parts
from .._terms.patience import evaluating
from .factors import bare, is_divisor, is_product, layout
from .letters import bold, filled, is_one_piece, light

# These reach as far to the right as they can, so a factor after one needs brackets between.
OPERATORS = (sp.Sum, sp.Product, sp.Integral, sp.Limit, sp.Derivative, sp.log)


@evaluating()
def latex(expression: sp.Basic, among: Iterable[sp.Basic] = ()) -> str:
    """`among` are the lines that stand beside it, whose letters it must not be taken for."""
    return _Printer([expression, *among]).doprint(expression)


@evaluating()
def inline(expression: sp.Expr) -> str:
    """The same for running text, with a slash for a fraction."""
    return _Printer([expression]).small(expression)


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
    def __init__(self, lines: list[sp.Basic]) -> None:
        super().__init__()
        self.letters = {
            node.name if isinstance(node, sp.Symbol) else node.label
            for line in lines
            for node in parts(line)
            if isinstance(node, sp.Symbol | Named) and not node.args
        }

    def _print(self, node: sp.Basic, **options: str) -> str:
        if isinstance(node, Named):
            return self._name(node)
        if isinstance(node, sp.MatrixSymbol):
            return bold(super()._print(sp.Symbol(node.name)))
        if isinstance(node, Array | OfArrays) or node is sp.I or node is sp.E:
            return getattr(self, f"_print_{type(node).__name__}")(node)
        return super()._print(node, **options)

    def _is_loose(self, node: sp.Expr) -> bool:
        node, text = bare(node), self._print(node)
        if isinstance(node, sp.Symbol | Named):
            return not is_one_piece(text, "+-")
        return bool(node.is_Add or isinstance(node, Plus) or text.startswith("-"))

    def _operand(self, node: sp.Expr) -> str:
        return bracketed(self._print(node)) if self._is_loose(node) else self._print(node)

    def _is_closed(self, node: sp.Expr) -> bool:
        """Whether it reads as one thing, whatever is written next to it."""
        node = bare(node)
        if isinstance(node, sp.log) or node.is_Rational:
            return bool(node.is_Integer and node >= 0)
        if isinstance(node, sp.Symbol | Named):
            return is_one_piece(self._print(node), "+-/")
        closed = (
            sp.Indexed,
            sp.Function,
            sp.MatrixSymbol,
            Det,
            Entry,
            Slice,
            Stack,
            Diagonal,
            Each,
        )
        return bool(node.is_Atom or isinstance(node, closed))

    def _reaches_right(self, node: sp.Expr) -> bool:
        node = bare(node)
        if isinstance(node, Form | Dot) or is_product(node):
            return self._reaches_right(node.args[-1])
        if isinstance(node, Trace):
            return False
        if isinstance(node, sp.Symbol | Named):
            return bool(re.match(r"\\(ln|log|sum|prod)\b[^()]*$", self._print(node)))
        if isinstance(node, sp.Derivative):
            return self._is_gradient(node) or not self._fits_on_top(node.expr)
        if isinstance(node, sp.log):
            return not self._print(node).endswith((")", "]")) or self._is_closed(node.args[0])
        return isinstance(node, OPERATORS) and not isinstance(node, sp.Integral)

    def _print_Add(self, node: sp.Add) -> str:
        first, *rest = (self._print(term) for term in node.args)
        return first + "".join(f" - {t[1:].lstrip()}" if t[0] == "-" else f" + {t}" for t in rest)

    _print_Plus = _print_Add

    def _run(self, factors: list[sp.Expr], *, alone: bool = True, last: bool = True) -> str:
        factors = [f for f in factors if f is not sp.S.One]
        if alone and len(factors) == 1:
            return self._print(factors[0])
        text = ""
        for place, factor in enumerate(factors, start=1):
            followed = place < len(factors) or not last
            item = self._operand(factor)
            # A number such as uᵀv must not run into the matrices beside it.
            inside = isinstance(factor, Form | Dot) and not all(map(is_scalar, factors))
            if not self._is_loose(factor) and (
                inside or (followed and self._reaches_right(factor))
            ):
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

    _print_Times = _print_Mul

    def small(self, node: sp.Expr) -> str:
        if node.is_Mul or node.is_Rational or is_divisor(node):
            return self._print_Mul(node, inline=True)
        return self._print(node)

    def _print_Pow(self, node: sp.Pow) -> str:
        base = self._print(node.base)
        if is_divisor(node):
            return rf"\frac{{1}}{{{base}}}"
        if node.exp is sp.S.Half and not isinstance(node.base, Det):
            return rf"\sqrt{{{base}}}"
        return f"{self._raised(node.base)}^{{{self.small(node.exp)}}}"

    def _raised(self, base: sp.Expr) -> str:
        """What a power or a transpose can be written on."""
        text = self._print(base)
        outside = re.sub(r"\(.*\)|\\left\|.*\\right\|", "", text)
        plain = self._is_closed(base) and "^" not in outside and not text.endswith("!")
        return text if plain and not self._reaches_right(base) else bracketed(text)

    def _print_ImaginaryUnit(self, _: sp.Expr) -> str:
        return r"\mathrm{i}" if "i" in self.letters else "i"

    def _print_Exp1(self, _: sp.Expr) -> str:
        return r"\exp(1)" if "e" in self.letters else "e"

    def _print_exp(self, node: sp.exp) -> str:
        small = self.small(node.args[0])
        length = len(re.sub(r"\\[a-zA-Z]+", "x", re.sub(r"[{}^_ ]|\\,|\\math\w+", "", small)))
        if length <= 12 and "e" not in self.letters and not re.search(r"\\(frac|sum|int)", small):
            return f"e^{{{small}}}"
        return r"\exp" + bracketed(self._print(node.args[0])).replace(r"\left", r"\!\left", 1)

    def _print_log(self, node: sp.log) -> str:
        inside = self._print(node.args[0])
        negative, groups = layout(node.args[0])
        one_fraction = not negative and len(groups) == 1 and groups[0].bottom
        head = rf"\log_{{{self.small(node.args[1])}}}" if node.args[1:] else r"\ln"
        if self._is_closed(node.args[0]) or one_fraction:
            return f"{head} {inside}"
        return head + bracketed(inside)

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
            return self._label(node)
        name = node.func.__name__
        if isinstance(node, AppliedUndef):
            return self._print(sp.Symbol(name))
        known = name in accepted_latex_functions
        return rf"\{name}" if known else rf"\operatorname{{{name}}}"

    def _label(self, node: Named) -> str:
        return node.label if is_scalar(node) else bold(node.label)

    def _name(self, node: Named) -> str:
        arguments = [self._print(argument) for argument in node.args]
        if "#" in node.label:
            pairs = zip(node.args, arguments, strict=True)
            safe = [text if self._is_closed(x) else bracketed(text) for x, text in pairs]
            text = filled(node.label, arguments, safe, [self._raised(x) for x in node.args])
            left_out = [x for n, x in enumerate(arguments, start=1) if f"#{n}" not in node.label]
            call = re.fullmatch(r"([^(]+)\(([^()]*)\)", node.label)
            if call and r"\frac" in text and r"\left" not in node.label and "#" not in call[1]:
                text = _called(call[1], text[len(call[1]) + 1 : -1])  # with taller brackets
            return _called(text, *left_out) if left_out else text
        named = list(zip(node.parameters, arguments, strict=True))
        subscripts = [text for parameter, text in named if isinstance(parameter, Index)]
        others = [text for parameter, text in named if not isinstance(parameter, Index)]
        head = _subscripted(self._label(node), subscripts) if subscripts else self._label(node)
        return _called(head, *others) if others else head

    def _print_Sum(self, node: sp.Expr) -> str:
        sign = r"\sum" if isinstance(node, sp.Sum) else r"\prod"
        if all(
            isinstance(i, Index) and i.span == (lo, hi) and lo == 1 for i, lo, hi in node.limits
        ):
            head = f"{sign}_{{{','.join(self._print(i) for i in node.variables)}}}"
        else:
            ranges = ([self.small(part) for part in limit] for limit in reversed(node.limits))
            head = "".join(f"{sign}_{{{i}={lo}}}^{{{hi}}}" for i, lo, hi in ranges)
        return f"{head} {self._operand(node.function)}"

    _print_Product = _print_Sum

    def _print_Integral(self, node: sp.Integral) -> str:
        signs = [
            r"\int"
            if (lo, hi) == (-sp.oo, sp.oo)
            else rf"\int_{{{self.small(lo)}}}^{{{self.small(hi)}}}"
            for _, lo, hi in reversed(node.limits)
        ]
        measures = "".join(rf"\,d{self._print(x)}" for x in node.variables)
        return r"\!\!".join(signs) + f" {self._operand(node.function)}{measures}"

    def _fits_on_top(self, node: sp.Expr) -> bool:
        if isinstance(node, Named | AppliedUndef):
            return all(
                x.is_Atom or x.is_Indexed or isinstance(x, sp.MatrixSymbol) for x in node.args
            )
        return isinstance(node, sp.Symbol | sp.Indexed | sp.MatrixSymbol | Entry)

    def _is_gradient(self, node: sp.Derivative) -> bool:
        return not all(map(is_scalar, differentiations(node)))

    def _gradient(self, node: sp.Derivative) -> str:
        *inner, variable = differentiations(node)
        function = sp.Derivative(node.expr, *inner) if inner else node.expr
        if is_scalar(variable):
            return rf"\frac{{\partial}}{{\partial {self._print(variable)}}} {self._print(function)}"
        # ∇ is a column, so what it makes a matrix of is a row. ∇∇E is the custom for the Hessian.
        column = shape(function)[0] != 1 and not (inner and is_scalar(node.expr))
        operand = self._operand(Transposed(function) if column else function)
        return rf"\nabla_{{{self._print(variable)}}} {operand}"

    def _print_Derivative(self, node: sp.Derivative) -> str:
        if self._is_gradient(node):
            return self._gradient(node)
        variables = differentiations(node)[::-1]
        several = len(set(variables)) > 1 or any(not v.is_Symbol for v in variables)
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
                hides = isinstance(function, Named) and function.hidden & {*variables}
                if "#" not in head and not hides and not self._is_gradient(inside):
                    return _called(head + "'" * len(variables), self._print(node.point[0]))
        pairs = zip(node.variables, node.point, strict=True)
        where = ",\\ ".join(f"{self._print(x)} = {self.small(value)}" for x, value in pairs)
        return rf"\left. {self._operand(inside)} \right|_{{{where}}}"

    def _print_Limit(self, node: sp.Limit) -> str:
        return rf"\lim_{{{approach(node)}}} {self._operand(node.args[0])}"

    def _print_Dot(self, node: Dot) -> str:
        return f"{self._print(Transposed(node.args[0]))} {self._operand(node.args[1])}"

    def _print_Form(self, node: Form) -> str:
        return self._print(node.args[0])

    def _print_Transposed(self, node: Transposed) -> str:
        return rf"{self._raised(node.args[0])}^{{\mathsf T}}"

    def _print_Power(self, node: Power) -> str:
        return f"{self._raised(node.args[0])}^{{{node.args[1]}}}"

    def _print_Trace(self, node: Trace) -> str:
        return _called(r"\operatorname{tr}", self._print(node.args[0]))

    def _print_Diagonal(self, node: Diagonal) -> str:
        return _called(r"\operatorname{diag}", self._print(node.args[0]))

    def _print_ZeroMatrix(self, _: sp.ZeroMatrix) -> str:
        return r"\mathbf{0}"

    def _print_OneMatrix(self, _: sp.OneMatrix) -> str:
        return r"\mathbf{1}"

    def _print_Entry(self, node: Entry) -> str:
        array, *places = node.args
        kept = [self._print(p) for p, n in zip(places, shape(array), strict=True) if n != 1]
        text = self._print(array)
        if isinstance(array, sp.MatrixSymbol | Named) and not getattr(array, "parameters", ()):
            return _subscripted(light(text), kept)
        return f"{bracketed(text)}_{{{','.join(kept)}}}"

    def _print_Slice(self, node: Slice) -> str:
        array, index, axis = node.args
        place = f"{self._print(index)},:" if axis == 0 else f":,{self._print(index)}"
        text = self._raised(array)
        return f"{{{text}}}_{{{place}}}" if "_" in text else f"{text}_{{{place}}}"

    def _print_Stack(self, node: Stack) -> str:
        over = ",".join(self._print(index) for index in node.args[1:] if index.name)
        return rf"\left[{self._print(node.args[0])}\right]_{{{over}}}"

    def _print_Each(self, node: Each) -> str:
        formula, variable, array = node.args
        if isinstance(formula, Named) and formula.args == (variable,):
            return self._name(formula.func(array))
        row, column = (Index(name, sp.S.One, n) for name, n in zip("rs", shape(array), strict=True))
        column = column if column.upper != 1 else Index("", *column.span)
        with sp.evaluate(False):
            formula = formula.xreplace({variable: Entry(array, row, column)})
        return self._print(Stack(formula, row, column))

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


# SymPy's own printer, which Jupyter uses for a bare expression, asks a node for this method.
for _kind in (Named, Array, OfArrays):
    _kind._latex = lambda node, printer, **_: latex(node)
