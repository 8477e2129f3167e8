"""From tokens to an expression and its TeX, by recursive descent."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from couplinglab.arrays import Floats
from couplinglab.formulas.expression import (
    Expression,
    apply,
    compute,
    in_order,
    number,
    substitute,
    symbol,
)
from couplinglab.formulas.tokens import GREEK, FormulaError, Token, tokens

MAX_DEPTH = 24
MAX_EXPONENT = 64
MAX_COORDINATE = 200

# The sum of the squares of the coordinates after the last one that a formula names.
REST = symbol("#rest")
_SQUARED_LENGTH = symbol("#squared length")
_CONSTANTS = {"pi": (math.pi, r"\pi "), "e": (math.e, "e")}


def coordinate(index: int) -> Expression:
    """The symbol of a coordinate, counted from 0."""
    return symbol(f"x{index + 1}")


@dataclass(frozen=True)
class Formula:
    """An expression in the first `head` coordinates, in REST, and in the names in `sliders`."""

    expression: Expression
    tex: str
    head: int
    sliders: tuple[str, ...]
    uses_length: bool

    def __call__(self, points: Floats, sliders: Mapping[str, float] | None = None) -> Floats:
        """Its values at `points`, whose last axis holds the coordinates."""
        values = {coordinate(i).name: points[..., i] for i in range(self.head)}
        if self.uses_length:
            rest = points[..., self.head :]
            values[REST.name] = np.einsum("...i,...i", rest, rest)
        result = compute(self.expression, {**(sliders or {}), **values})
        return np.broadcast_to(result, points.shape[:-1])


@lru_cache(maxsize=256)
def parse(text: str) -> Formula:
    """Read a formula, or raise an InputError that points at the mistake."""
    parser = _Parser(text)
    term = parser.sum()
    parser.expect("end", "This was not expected here.")
    squares = sum((coordinate(i) ** 2 for i in range(parser.head)), REST)
    expression = substitute(term.expression, {_SQUARED_LENGTH: squares})
    uses_length = REST in in_order([expression])
    return Formula(expression, term.tex, parser.head, tuple(parser.sliders), uses_length)


class _Term(NamedTuple):
    expression: Expression
    tex: str
    # The TeX without its outer brackets, where a fraction bar or an exponent makes them needless.
    unwrapped: str = ""

    @property
    def bare(self) -> str:
        return self.unwrapped or self.tex


def _coordinate_index(token: Token) -> int | None:
    name = token.text.lower()
    if token.kind != "name" or not re.fullmatch(r"[xyz]|x\d+", name):
        return None
    return int(name[1:]) - 1 if name[1:] else "xyz".index(name)


def name_as_tex(name: str) -> str:
    letters, digits = re.fullmatch(r"(.*?)(\d*)", name).groups()  # type: ignore[union-attr]
    if letters in GREEK.values():
        letters = f"\\{letters} "
    elif len(letters) > 1:
        letters = r"\mathit{" + letters.replace("_", r"\_") + "}"
    return f"{{{letters}_{{{digits}}}}}" if digits else letters


class _Parser:
    def __init__(self, text: str) -> None:
        self.text, self.tokens = text, tokens(text)
        self.at = self.depth = self.head = 0
        self.sliders: dict[str, str] = {}
        self.closers = [""]
        # |x| is the vector's length, as on a board, unless the formula has coordinates elsewhere.
        self.bars_mean_length = all(
            self._is_wrapped_x(at - 1)
            for at, token in enumerate(self.tokens)
            if _coordinate_index(token) is not None
        )

    def _is_wrapped_x(self, at: int) -> bool:
        return [token.text.lower() for token in self.tokens[at : at + 3]] == ["|", "x", "|"]

    @property
    def next(self) -> Token:
        return self.tokens[self.at]

    def take(self) -> Token:
        self.at += 1
        return self.tokens[self.at - 1]

    def error(self, problem: str, token: Token) -> FormulaError:
        return FormulaError(problem, self.text, token.place)

    def expect(self, kind: str, problem: str, blame: Token | None = None) -> None:
        if self.next.kind != kind:
            raise self.error(problem, blame or self.next)
        self.take()

    def checked(self, expression: Expression, token: Token) -> Expression:
        if not all(math.isfinite(part.value) for part in (expression, *expression.arguments)):
            raise self.error("This does not give a finite number.", token)
        return expression

    def sum(self) -> _Term:
        left = self.product()
        while self.next.kind in ("+", "-"):
            sign, right = self.take(), self.product()
            total = apply("add" if sign.kind == "+" else "subtract", left[0], right[0])
            left = _Term(self.checked(total, sign), f"{left.tex} {sign.kind} {right.tex}")
        return left

    def _factor_follows(self) -> bool:
        kind = self.next.kind
        return kind in ("name", "function", "(", "‖", "|") and kind != self.closers[-1]

    def product(self) -> _Term:
        left = self.signed()
        while self.next.kind in ("*", "/") or self._factor_follows():
            sign = self.next if self._factor_follows() else self.take()
            right = self.signed()
            if sign.kind == "/":
                if self._factor_follows() and left.expression.operation != "number":
                    raise self.error("Is this above or below the line? Add brackets.", self.next)
                value, tex = left[0] / right[0], rf"\frac{{{left.bare}}}{{{right.bare}}}"
            else:
                needs_dot = re.match(r"[\d.\-]|\\frac", right.tex)
                value, tex = left[0] * right[0], left.tex + (r"\cdot " if needs_dot else r"\,")
                tex += right.tex
            left = _Term(self.checked(value, sign), tex)
        if self.next.kind == "number":
            raise self.error("An operator, such as * or ^, is missing.", self.next)
        return left

    def signed(self) -> _Term:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise self.error(f"The formula is nested more than {MAX_DEPTH} deep.", self.next)
        if self.next.kind in ("+", "-"):
            negative, term = self.take().kind == "-", self.signed()
            term = _Term(-term.expression, "-" + term.tex) if negative else term
        else:
            term = self.raised(self.atom())
        self.depth -= 1
        return term

    def raised(self, base: _Term) -> _Term:
        if self.next.kind != "^":
            return base
        sign, exponent = self.take(), self.signed()
        if abs(exponent.expression.value) > MAX_EXPONENT:
            raise self.error(f"An exponent can be at most {MAX_EXPONENT} in size.", sign)
        is_e = base.expression is number(math.e)
        value = apply("exp", exponent[0]) if is_e else base[0] ** exponent[0]
        return _Term(self.checked(value, sign), f"{{{base.tex}}}^{{{exponent.bare}}}")

    def atom(self) -> _Term:
        if self.bars_mean_length and self._is_wrapped_x(self.at):
            return self.length("|", "|")
        if self.next.kind == "‖":
            return self.length("‖", "‖")
        token = self.take()
        if token.kind == "number":
            tex = re.sub(r"(.*)e\+?(-?)0*(\d+)", r"\1\\cdot 10^{\2\3}", f"{float(token.text):.10g}")
            return _Term(self.checked(number(float(token.text)), token), tex)
        if token.kind == "name":
            return self.named(token)
        if token.kind == "function":
            return self.length("(", ")") if token.text == "norm" else self.call(token)
        if token.kind == "(":
            (inner,) = self.enclosed(token, ")", 1)
            return _Term(inner.expression, rf"\left({inner.bare}\right)", inner.bare)
        if token.kind == "|":
            (inner,) = self.enclosed(token, "|", 1)
            return _Term(apply("abs", inner.expression), rf"\left|{inner.bare}\right|")
        raise self.error("A number, a name or a bracket is missing.", token)

    def enclosed(self, opener: Token, closer: str, count: int) -> list[_Term]:
        self.closers.append(closer)
        terms = [self.sum()]
        while len(terms) < count:
            self.expect(",", "A comma and a second argument are missing.")
            terms.append(self.sum())
        if self.next.kind == ",":
            raise self.error("A comma was not expected. Write decimals with a point.", self.next)
        self.expect(closer, "This bracket is never closed.", opener)
        self.closers.pop()
        return terms

    def length(self, opener: str, closer: str) -> _Term:
        for kind in (opener, "name", closer):
            if self.next.kind != kind or (kind == "name" and self.next.text.lower() != "x"):
                raise self.error("Write the vector's length as norm(x) or ‖x‖.", self.next)
            self.take()
        return _Term(apply("sqrt", _SQUARED_LENGTH), r"\lVert x\rVert ")

    def named(self, token: Token) -> _Term:
        name, index = token.text.lower(), _coordinate_index(token)
        if name in _CONSTANTS:
            return _Term(number(_CONSTANTS[name][0]), _CONSTANTS[name][1])
        if index is None:
            if self.sliders.setdefault(name, token.text) != token.text:
                raise self.error("Names ignore letter case, so choose another letter.", token)
            return _Term(symbol(name), name_as_tex(token.text))
        if not 0 <= index < MAX_COORDINATE:
            raise self.error(f"Coordinates run from x1 to x{MAX_COORDINATE}.", token)
        self.head = max(self.head, index + 1)
        return _Term(coordinate(index), name_as_tex(name))

    def call(self, token: Token) -> _Term:
        """A function, with brackets or without: sin(x), sin 2x, sin^2(x), √x."""
        name, power = token.text, None
        if self.next.kind == "^":
            self.take()
            power = self.next
            self.expect("number", "Only a positive number can follow here.")
            if not 0 < float(power.text) <= MAX_EXPONENT:
                raise self.error(f"This exponent must be between 0 and {MAX_EXPONENT}.", power)
        count = 2 if name in ("min", "max") else 1
        if self.next.kind == "(":
            arguments = self.enclosed(self.take(), ")", count)
        elif count == 2:
            raise self.error(f"Write {name}(a, b).", token)
        else:
            arguments = [self.signed()]
            while self.next.kind == "name":
                left, right = arguments[0], self.signed()
                arguments = [_Term(left[0] * right[0], rf"{left.tex}\,{right.tex}")]
        value = self.checked(apply(name, *(term.expression for term in arguments)), token)
        inside = ", ".join(term.bare for term in arguments)
        tex = {"sqrt": rf"\sqrt{{{inside}}}", "abs": rf"\left|{inside}\right|"}.get(
            name, rf"\operatorname{{{name}}}\left({inside}\right)"
        )
        if power is None:
            return _Term(value, tex)
        return _Term(self.checked(value ** float(power.text), power), f"{{{tex}}}^{{{power.text}}}")
