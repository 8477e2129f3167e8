"""From tokens to an expression and its TeX, by recursive descent.

Where a board and Python would read the same text differently, it is refused, not guessed.
"""

import math
import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from couplinglab.formulas.expression import Expression, apply, in_order, number, symbol
from couplinglab.formulas.sums import coordinate
from couplinglab.formulas.tokens import Token, tokens
from couplinglab.formulas.typeset import call_as_tex, name_as_tex, number_as_tex, power_as_tex
from couplinglab.formulas.vocabulary import FRACTIONS, FormulaError
from couplinglab.registry import plain

MAX_DEPTH = 24
MAX_EXPONENT = 64
MAX_COORDINATE = 200

# Under a length's root, it gives |x| and |x|³ a gradient of 0 at the origin, in place of 0/0.
TINY = number(1e-300)
_CONSTANTS = {"pi": (math.pi, r"\pi "), "e": (math.e, "e")}
_LOGARITHMS: dict[str, Callable[[Expression], Expression]] = {
    "log1p": lambda a: apply("log", a + 1),
    "log2": lambda a: apply("log", a) / math.log(2),
    "log10": lambda a: apply("log", a) / math.log(10),
    "softplus": lambda a: apply("logaddexp", 0, a),
}


def is_variable(node: Expression) -> bool:
    """Whether it is a symbol that depends on the point, as a slider does not."""
    return bool(re.fullmatch(r"x\d+|#.*", node.name))


class Term(NamedTuple):
    expression: Expression
    tex: str
    # The TeX without its outer brackets, where a fraction bar or an exponent makes them needless.
    unwrapped: str = ""

    @property
    def bare(self) -> str:
        return self.unwrapped or self.tex

    @property
    def is_number(self) -> bool:
        return self.expression.operation == "number"

    @property
    def varies(self) -> bool:
        """Whether it depends on the point."""
        return any(map(is_variable, in_order([self.expression])))


def _is_length(node: Expression) -> bool:
    inside = node.arguments[0] if node.operation == "sqrt" else TINY
    return inside.operation == "add" and inside.arguments[1] is TINY


def _coordinate_index(token: Token) -> int | None:
    name = token.text.lower()
    if token.kind != "name" or not re.fullmatch(r"[xyz]|x\d+", name):
        return None
    return int(name[1:]) - 1 if name[1:] else "xyz".index(name)


class Reader:
    """Reads one formula, and notes its `sliders` and the last coordinate that it names."""

    def __init__(self, text: str) -> None:
        self.text, self.tokens = text, tokens(text)
        self.at = self.depth = self.head = 0
        self.sliders: dict[str, str] = {}
        self.closers = [""]

    def whole(self) -> Term:
        term = self.sum()
        self.expect("end", "This was not expected here.")
        return term

    def reads(self, signs: str, at: int) -> bool:
        return [token.text.lower() for token in self.tokens[at : at + len(signs)]] == list(signs)

    @property
    def next(self) -> Token:
        return self.tokens[self.at]

    def kinds(self, count: int) -> list[str]:
        return [token.kind for token in self.tokens[self.at : self.at + count]]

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

    def sum(self) -> Term:
        left = self.product()
        while self.next.kind in ("+", "-"):
            left = self.plus(left)
        return left

    def plus(self, left: Term) -> Term:
        sign, right = self.take(), self.product()
        total = apply("add" if sign.kind == "+" else "subtract", left[0], right[0])
        return Term(self.checked(total, sign), f"{left.tex} {sign.kind} {right.tex}")

    def factor_follows(self) -> bool:
        kind = self.next.kind
        return kind in ("name", "function", "(", "‖", "|", "⟨") and kind != self.closers[-1]

    def product(self) -> Term:
        left = self.signed()
        while self.next.kind in ("*", "/") or self.factor_follows():
            sign = self.next if self.factor_follows() else self.take()
            right = self.signed()
            left = (self.over if sign.kind == "/" else self.times)(left, right, sign)
        if self.next.kind == "number":
            raise self.error("An operator, such as * or ^, is missing.", self.next)
        return left

    def times(self, left: Term, right: Term, sign: Token) -> Term:
        dot = r"\cdot " if re.match(r"[\d.\-]|\\frac", right.tex) else r"\,"
        return Term(self.checked(left[0] * right[0], sign), left.tex + dot + right.tex)

    def over(self, left: Term, right: Term, sign: Token) -> Term:
        """1/2 x² and k/2(x − 1)² begin with a coefficient. 1/2x and x²/2 s² could be either."""
        if self.factor_follows():
            before = re.sub(r"\\[a-z]*$", "", self.text[: self.next.place])
            joined = self.next.kind == "name" and not before[-1].isspace()
            if joined or left.varies or not right.is_number:
                problem = "Is this above or below the line? Write a/b * x or a/(b x)."
                raise self.error(problem, self.next)
        return self.fraction(left, right, sign)

    def fraction(self, left: Term, right: Term, sign: Token) -> Term:
        return Term(
            self.checked(left[0] / right[0], sign), rf"\frac{{{left.bare}}}{{{right.bare}}}"
        )

    def deepen(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise self.error(f"The formula is nested more than {MAX_DEPTH} deep.", self.next)

    def signed(self) -> Term:
        self.deepen()
        if self.next.kind in ("+", "-"):
            negative, term = self.take().kind == "-", self.signed()
            term = Term(-term.expression, "-" + term.tex) if negative else term
        else:
            term = self.raised(self.atom())
        self.depth -= 1
        return term

    def raised(self, base: Term) -> Term:
        if self.next.kind != "^":
            return base
        sign, exponent = self.take(), self.signed()
        if sign.text == "^" and not exponent.unwrapped:
            # e^2x, e^-x²/2 and x^1/2 are how a board's longer exponents get typed.
            grows = base[0] is number(math.e) or (not base.varies and exponent.varies)
            follows = self.factor_follows() and self.next.kind != "function"
            divided = self.next.kind == "/"
            if (grows and (follows or divided)) or (divided and exponent.tex in ("1", "-1")):
                raise self.error("Is this in the exponent? Put that in brackets.", self.next)
        return self.power(base, exponent, sign)

    def power(self, base: Term, exponent: Term, sign: Token) -> Term:
        if abs(exponent.expression.value) > MAX_EXPONENT:
            raise self.error(f"An exponent can be at most {MAX_EXPONENT} in size.", sign)
        if base.expression is number(math.e):
            value = apply("exp", exponent[0])
        elif _is_length(base[0]) and exponent.is_number and exponent[0].value % 2 == 0:
            value = base[0].arguments[0].arguments[0] ** (exponent[0] / 2)
        else:
            value = base[0] ** exponent[0]
        return Term(self.checked(value, sign), power_as_tex(base.tex, exponent.bare))

    def atom(self) -> Term:
        token = self.take()
        if token.kind == "number":
            read = unicodedata.numeric if token.text in FRACTIONS else float
            return Term(self.checked(number(read(token.text)), token), number_as_tex(token.text))
        if token.kind == "name":
            return self.named(token)
        if token.kind == "function":
            return self.call(token) if token.text != "frac" else self.typeset_fraction(token)
        if token.kind == "(":
            (inner,) = self.enclosed(token, ")", 1)
            return Term(inner.expression, rf"\left({inner.bare}\right)", inner.bare)
        if token.kind == "|":
            (inner,) = self.enclosed(token, "|", 1)
            if inner.is_number:
                raise self.error("Which bars belong together? Write abs( ).", token)
            return Term(apply("abs", inner.expression), call_as_tex("abs", [inner.bare]))
        raise self.error("A number, a name or a bracket is missing.", token)

    def typeset_fraction(self, token: Token) -> Term:
        self.deepen()
        fraction = self.fraction(self.atom(), self.atom(), token)
        self.depth -= 1
        return fraction

    def enclosed(self, opener: Token, closer: str, count: int) -> list[Term]:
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

    def named(self, token: Token) -> Term:
        name, index = token.text.lower(), _coordinate_index(token)
        if name == "x" and self.kinds(3) == ["(", "number", ")"]:
            raise self.error("Write the coordinates as x1, x2, x3, counted from 1.", token)
        if index is None and self.next.text == "(" and self.takes_arguments():
            problem = f"'{token.text}' is not a known function. For a product, write *."
            raise self.error(problem, token)
        if name in _CONSTANTS:
            return Term(number(_CONSTANTS[name][0]), _CONSTANTS[name][1])
        if index is None:
            if self.sliders.setdefault(plain(name), token.text) != token.text:
                raise self.error("Names ignore letter case, so choose another letter.", token)
            return Term(symbol(name), name_as_tex(token.text))
        return Term(self.coordinate(index, token), name_as_tex(name))

    def takes_arguments(self) -> bool:
        """Whether the bracket ahead holds one name, or a list, as no factor would."""
        return self.kinds(3)[1:] in (["name", ")"], ["name", ","])

    def coordinate(self, index: int, token: Token) -> Expression:
        if not 0 <= index < MAX_COORDINATE:
            raise self.error(f"Coordinates run from x1 to x{MAX_COORDINATE}.", token)
        self.head = max(self.head, index + 1)
        return coordinate(index)

    def call(self, token: Token) -> Term:
        """A function, with brackets or without: sin(x), sin 2x, sin^2(x), √x."""
        name, power = token.text, ""
        if self.next.kind == "^":
            self.take()
            if self.kinds(3) == ["(", "number", ")"] and self.next.text == "{":
                self.tokens[self.at : self.at + 3] = [self.tokens[self.at + 1]]
            power = self.next.text
            if not re.fullmatch("[0-9]+", power) or not 0 < int(power) <= MAX_EXPONENT:
                raise self.error(f"Write a whole number from 1 to {MAX_EXPONENT}.", self.next)
            self.take()
        if name == "sqrt" and self.next.text == "[" and self.text[token.place - 1] == "\\":
            raise self.error("Write such a root as a power, as in x^(1/3).", self.next)
        count = 2 if name in ("min", "max", "pow") else 1
        if self.next.kind == "(":
            arguments = self.enclosed(self.take(), ")", count)
        elif count == 2 or name[-1].isdigit() or name == "log1p" or self.next.kind == "+":
            raise self.error(f"Write {name}({'a, b' if count == 2 else 'a'}).", token)
        else:
            arguments = [self.bare_argument(name)]
        inner, inside = [term.expression for term in arguments], [term.bare for term in arguments]
        if name == "pow":
            base, exponent = arguments
            value = self.power(base, exponent, token).expression
        else:
            value = _LOGARITHMS[name](*inner) if name in _LOGARITHMS else apply(name, *inner)
        value = self.checked(self.checked(value, token) ** int(power or 1), token)
        return Term(value, call_as_tex(name, inside, power))

    def bare_argument(self, name: str) -> Term:
        """It runs on through names, as in sin 2πx, and must then end at a sum or a function."""
        argument = self.signed()
        while self.next.kind == "name" and name != "sqrt":
            sign = self.next
            argument = self.times(argument, self.signed(), sign)
        runs_on = self.factor_follows() or self.next.kind in ("*", "/")
        if runs_on and self.next.kind != "function" and self.kinds(2) != ["*", "function"]:
            raise self.error(f"Is this inside {name}? Put its argument in brackets.", self.next)
        return argument
