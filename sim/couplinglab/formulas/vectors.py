"""Reading what treats x as a vector: sums, lengths, dot products and `logsumexp`."""

import re
from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import NamedTuple

from couplinglab.formulas.expression import (
    ONE,
    ZERO,
    Expression,
    apply,
    compute,
    in_order,
    number,
    substitute,
    symbol,
)
from couplinglab.formulas.grammar import MAX_COORDINATE, TINY, Reader, Term, is_variable
from couplinglab.formulas.sums import (
    DIMENSION,
    INDEX,
    SUM_OF_SQUARES,
    element,
    in_dimension,
    offsets_in,
)
from couplinglab.formulas.tokens import Token
from couplinglab.formulas.typeset import call_as_tex, name_as_tex
from couplinglab.registry import plain

# Sums with numbers for limits are read once for each term, up to so many tokens in all.
_MOST_TOKENS = 5000


class _Scope(NamedTuple):
    """Inside a sum. With no `letter` for an index, x itself runs over the coordinates."""

    letter: str
    value: Expression = INDEX
    x_as_tex: str = "x"


def read(text: str) -> tuple[Term, "VectorReader"]:
    """|x| is the vector's length, as on a board, unless x, y or z stands alone elsewhere."""
    for bars_mean_length in (True, False):
        reader = VectorReader(text, bars_mean_length)
        term = reader.whole()
        if not reader.has_letters:
            break
    return term, reader


class VectorReader(Reader):
    def __init__(self, text: str, bars_mean_length: bool) -> None:
        super().__init__(text)
        self.bars_mean_length, self.has_letters = bars_mean_length, False
        self.scopes: list[_Scope] = []
        self.tokens_read = 0
        # It is empty until x has been used as a vector.
        self.names_of_dimension: set[str] = set()
        self.first_coordinate_as_x: Token | None = None

    def whole(self) -> Term:
        term = super().whole()
        if self.names_of_dimension and self.first_coordinate_as_x:
            problem = "Here x is the whole vector. Put this inside the sum's brackets, or write x1."
            raise self.error(problem, self.first_coordinate_as_x)
        for name in self.names_of_dimension:
            self.sliders.pop(plain(name), None)
        return term._replace(expression=self.with_dimension(term.expression))

    def with_dimension(self, expression: Expression) -> Expression:
        return substitute(expression, {symbol(name): DIMENSION for name in self.names_of_dimension})

    @property
    def running(self) -> _Scope | None:
        """The innermost sum over the coordinates."""
        return next((scope for scope in reversed(self.scopes) if scope.value is INDEX), None)

    @property
    def x_runs(self) -> bool:
        return self.running is not None and not self.running.letter

    def ahead(self, start: int) -> Iterator[tuple[int, Token]]:
        """The tokens from `start` to the end of its bracket, and how deep inside it each is."""
        depth = 0
        for token in self.tokens[start:]:
            depth += (token.kind == "(") - (token.kind == ")")
            if depth < 0:
                return
            yield depth, token

    def atom(self) -> Term:
        self.join_double_bars()
        token = self.next
        if self.bars_mean_length and not self.x_runs and self.reads("|x|", self.at):
            self.at += 3
            return Term(apply("sqrt", SUM_OF_SQUARES + TINY), r"\lVert x\rVert ")
        readers = {"sum": self.summed, "logsumexp": self.log_sum_exp}
        readers |= {"dot": self.dot, "⟨": self.dot, "norm": self.norm, "‖": self.norm}
        key = token.text if token.kind == "function" else token.kind
        return readers[key](self.take()) if key in readers else super().atom()

    def join_double_bars(self) -> None:
        """||x − 1|| is a length, but ||x| − 1| is not."""
        if self.kinds(2) != ["|", "|"]:
            return
        start = self.at + 2
        end = next((k for k, t in enumerate(self.tokens) if k >= start and t.kind == "|"), start)
        inside = {token.text.lower() for token in self.tokens[start:end]}
        if self.reads("||", end) and "x" in inside and not inside & {"y", "z", "_"}:
            for at in (end, self.at):
                self.tokens[at : at + 2] = [Token("‖", "‖", self.tokens[at].place)]

    def named(self, token: Token) -> Term:
        name, values = token.text.lower(), {scope.letter: scope.value for scope in self.scopes}
        stem, _, suffix = token.text.rpartition("_")
        if name == "x" and (self.next.kind == "_" or (self.next.text == "[" and any(values))):
            return self.subscripted(token)
        if name == "x" and self.running and self.x_runs:
            return Term(element(), self.running.x_as_tex)
        if token.text in values:
            return Term(self.seen_from_here(token.text, token), name_as_tex(token.text))
        if stem and suffix in values:
            if values[suffix] is INDEX:
                raise self.error("Only x has an entry for each coordinate.", token)
            entry = super().named(token._replace(text=f"{stem}{values[suffix].value:.0f}"))
            return Term(entry.expression, f"{name_as_tex(stem)}_{{{name_as_tex(suffix)}}}")
        if name in ("x", "y", "z"):
            if self.x_runs:
                raise self.error("Only x is a vector. Write a coordinate as x1, x2, x3.", token)
            self.has_letters = True
            self.first_coordinate_as_x = token if name == "x" else self.first_coordinate_as_x
        return super().named(token)

    def seen_from_here(self, index: str, token: Token) -> Expression:
        scope = next(scope for scope in reversed(self.scopes) if scope.letter == index)
        if scope.value is INDEX and scope is not self.running:
            raise self.error("A sum over pairs of coordinates needs numbers as its limits.", token)
        return scope.value

    def script(self) -> Term:
        """A subscript or a limit: one number or name, or anything in brackets."""
        token = self.take()
        if token.kind == "(":
            return self.enclosed(token, ")", 1)[0]
        if token.kind not in ("number", "name"):
            raise self.error("A number or a name is missing.", token)
        # It is read alone, so that a bracket after it does not make it a function.
        self.tokens.insert(self.at, self.tokens[-1])
        self.at -= 1
        term = super().atom()
        del self.tokens[self.at]
        return term

    def shift(self, value: Expression, base: Expression | None, token: Token) -> int:
        """The whole number k for which `value` is `base` + k, or with no base k itself."""
        symbols = {node for node in in_order([value]) if node.name}
        if symbols == ({base} if base else set()):
            found = {compute(value, {base.name: k}) - k if base else value.value for k in (0, 1, 7)}
            if len(found) == 1 and (k := found.pop()) % 1 == 0 and abs(k) <= MAX_COORDINATE:
                return int(k)
        problem = f"Write a whole number up to {MAX_COORDINATE}, the dimension d, or a sum's index."
        raise self.error(f"{problem} Either may be shifted, as in d - 1 or i + 1.", token)

    def subscripted(self, token: Token) -> Term:
        self.at += self.next.kind == "_"
        index = self.script()
        nodes, tex = in_order([index.expression]), f"x_{{{index.bare}}}"
        if index.is_number:
            place = self.shift(index.expression, None, token)
            return Term(self.coordinate(place - 1, token), tex)
        if INDEX in nodes:
            return Term(element(self.shift(index.expression, INDEX, token)), tex)
        names = {node.name for node in nodes if node.name}
        if not names <= {"d", "n", *self.names_of_dimension}:
            problem = f"No sum over {min(names)} holds this. Put a sum's terms in brackets."
            raise self.error(problem, token)
        self.names_of_dimension |= names
        place_from_end = self.shift(self.with_dimension(index.expression), DIMENSION, token)
        limit = DIMENSION + place_from_end
        return Term(self.total(element(), token, limit, limit), tex)

    def within(self, scope: _Scope, reading: Callable[[], list[Term]]) -> list[Term]:
        self.scopes.append(scope)
        terms = reading()
        self.scopes.pop()
        return terms

    def vectors(self, opener: Token, closer: str, count: int) -> list[Term]:
        return self.within(_Scope(""), partial(self.enclosed, opener, closer, count))

    def bracket_of(self, function: Token) -> Token:
        self.expect("(", f"Write {function.text}( ).", function)
        return self.tokens[self.at - 1]

    def total(
        self,
        term: Expression,
        token: Token,
        first: Expression | None = None,
        last: Expression | None = None,
    ) -> Expression:
        """A limit that is not given is as wide as the term's coordinates allow."""
        self.names_of_dimension.add("d")
        if not (offsets := offsets_in(term)):
            problem = "This does not run over the coordinates. Write it in x or x_i, or give a sum"
            raise self.error(f"{problem} numbers as its limits.", token)
        first, last = first or number(1 - min(offsets)), last or DIMENSION - max(offsets)
        large = 2 * MAX_COORDINATE + 2
        low, high = in_dimension(first, large), in_dimension(last, large)
        if low + min(offsets) < 1 or high + max(offsets) > large:
            raise self.error("This reaches past the coordinates, which run from x1 to x_d.", token)
        if (least := large + 1 - low if first is last else low + large - high) > 1:
            self.head = max(self.head, least)
        return _factored(term, first, last)

    def dot(self, token: Token) -> Term:
        opener, closer = (token, "⟩") if token.kind == "⟨" else (self.bracket_of(token), ")")
        a, b = self.vectors(opener, closer, 2)
        product = a[0] ** 2 if a[0] is b[0] else a[0] * b[0]
        return Term(self.total(product, token), rf"\langle {a.bare}, {b.bare}\rangle ")

    def norm(self, token: Token) -> Term:
        order = Term(number(2), "2")
        if token.kind == "‖":
            (inner,) = self.vectors(token, "‖", 1)
            if self.next.kind == "_":
                self.take()
                order = self.script()
        else:
            inner, *given = self.vectors(self.bracket_of(token), ")", min(self.count(self.at), 2))
            order = given[0] if given else order
        tex = rf"\lVert {inner.bare}\rVert " + ("" if order.tex == "2" else f"_{{{order.bare}}}")
        if order.varies or (order.is_number and order[0].value <= 0):
            raise self.error("The order of a norm must be a positive number or a name.", token)
        if order[0].value != 2:
            total = self.total(apply("abs", inner[0]) ** order[0], token)
            return Term(total if order[0] is ONE else (total + TINY) ** (ONE / order[0]), tex)
        # ‖x‖ can stand beside x as a coordinate, and |x| is then that one's size.
        self.has_letters |= inner[0] is element()
        total = SUM_OF_SQUARES if inner[0] is element() else self.total(inner[0] ** 2, token)
        return Term(apply("sqrt", total + TINY), tex)

    def count(self, start: int) -> int:
        """Of the arguments from `start` to the end of its bracket."""
        return 1 + sum(depth == 0 and token.kind == "," for depth, token in self.ahead(start))

    def log_sum_exp(self, token: Token) -> Term:
        opener = self.bracket_of(token)
        if self.next.kind == "(" and (count := self.count(self.at + 1)) > 1:
            terms = self.enclosed(self.take(), ")", count)
            self.expect(")", "This bracket is never closed.", opener)
        elif (count := self.count(self.at)) > 1:
            terms = self.enclosed(opener, ")", count)
        else:
            terms = self.vectors(opener, ")", 1)
        values = [term.expression for term in terms]
        if count == 1:
            values = [apply("log", self.total(apply("exp", *values), token))]
        value = reduce(partial(apply, "logaddexp"), values)
        return Term(value, call_as_tex("logsumexp", [term.bare for term in terms]))

    def summed(self, token: Token) -> Term:
        """sum(…) is a call. Any other sum takes the product after it, as on a board."""
        begins_a_term = self.at == 1 or self.tokens[self.at - 2].kind in ("+", "(")
        if self.next.kind == "_":
            return self.indexed_sum(token, begins_a_term, *self.limits())
        is_call = re.compile(r"(?i)(?<!\\)sum\(").match(self.text, token.place)
        index = self.implied_index(self.at + bool(is_call))
        if index and not is_call:
            return self.indexed_sum(token, begins_a_term, index, None, None)
        (term,) = self.within(
            _Scope(index, x_as_tex="x_{i}"),
            lambda: self.enclosed(self.take(), ")", 1) if is_call else [self.product()],
        )
        has_parts = is_call and re.search(r" [-+] ", term.bare)
        tex = rf"\sum_{{{index or 'i'}}} " + (
            rf"\left({term.bare}\right)" if has_parts else term.tex
        )
        if self.next.kind in ("^", "*") or self.factor_follows():
            tex = rf"\left({tex}\right)"
        return Term(self.total(term.expression, token), tex)

    def implied_index(self, start: int) -> str:
        """The i of Σ xᵢ²."""
        words = " ".join(token.text for _, token in self.ahead(start)).split("sum")[0]
        found = re.findall(r"x (?:_ [({]? ?|\[ )([i-m])\b", words)
        return next((name for name in found if name not in [s.letter for s in self.scopes]), "")

    def indexed_sum(
        self, token: Token, begins_a_term: bool, index: str, first: Term | None, last: Term | None
    ) -> Term:
        tex = rf"\sum_{{{name_as_tex(index)}{f'={first.bare}' if first else ''}}}"
        tex += f"^{{{last.bare}}} " if last else " "
        reading = partial(self.summand, index, begins_a_term)
        low = self.shift(first[0], None, token) if first else 1
        if last and last.is_number:
            values = range(low, self.shift(last[0], None, token) + 1)
            term = self.term_by_term(index, values, reading, token)
            return Term(term.expression, tex + term.tex)
        high = None
        if last:
            names = {node.name for node in in_order([last[0]]) if not is_variable(node)}
            self.names_of_dimension |= names - {""}
            high = DIMENSION + self.shift(self.with_dimension(last[0]), DIMENSION, token)
        (term,) = self.within(_Scope(index), reading)
        return Term(self.total(term[0], token, first and number(low), high), tex + term.tex)

    def term_by_term(
        self, index: str, values: range, reading: Callable[[], list[Term]], token: Token
    ) -> Term:
        start, head, total = self.at, self.head, ZERO
        # An empty sum, such as the last of those over j > i, is read only to find its end.
        for value in values or [values.start]:
            self.at = start
            (term,) = self.within(_Scope(index, number(value)), reading)
            total = self.checked(total + term.expression, token)
            self.tokens_read += self.at - start
            if self.tokens_read > _MOST_TOKENS:
                raise self.error("This sum is too long to write out. Let it run up to d.", token)
        self.head = self.head if values else head
        return Term(total if values else ZERO, term.tex)

    def limits(self) -> tuple[str, Term | None, Term | None]:
        problem = "Write a sum's limits as _i or _{i=1}^d."
        self.take()
        opener = self.take() if self.next.kind == "(" else None
        index, first, last = self.next, None, None
        self.expect("name", problem)
        if re.fullmatch(r"[xyz]\d*", index.text.lower()):
            raise self.error("Choose another letter for the index, such as i.", index)
        if opener and self.next.kind == "=":
            (first,) = self.enclosed(self.take(), ")", 1)
        elif opener:
            self.expect(")", problem)
        if self.next.kind == "^":
            self.take()
            last = self.script()
        return index.text, first, last

    def summand(self, index: str, begins_a_term: bool) -> list[Term]:
        """Later terms with the index are inside too, unless a factor stands before the sum."""
        term = first = self.product()
        while begins_a_term and self.next.kind in ("+", "-") and self.next_term_has(index):
            term = self.plus(term)
        return [term if term is first else Term(term.expression, rf"\left({term.tex}\right)")]

    def next_term_has(self, index: str) -> bool:
        for depth, token in self.ahead(self.at + 1):
            if token.text == "sum" or (depth == 0 and token.kind in ("+", "-", ",")):
                break
            if token.text.rpartition("_")[2] == index:
                return True
        return False


def _factored(term: Expression, first: Expression, last: Expression) -> Expression:
    """The sum with its constant factors in front, so that a sum of squares is known as one."""
    if term.operation == "negate":
        return -_factored(term.arguments[0], first, last)
    if term.operation == "multiply":
        a, b = term.arguments
        for factor, rest in ((a, b), (b, a)):
            if not any(map(is_variable, in_order([factor]))):
                return factor * _factored(rest, first, last)
    return apply("sum", term, first, last)
