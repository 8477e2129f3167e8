"""Cutting a typed formula into numbers, names and signs."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from couplinglab.errors import InputError, suggestion

MAX_LENGTH = 1000

FUNCTIONS = {
    **{name: name for name in ("exp", "log", "sqrt", "abs", "min", "max", "norm")},
    **{name: name for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "atan")},
    **{name: name for name in ("pow", "log1p", "log2", "log10")},
    **{"ln": "log", "arctan": "atan", "fabs": "abs", "power": "pow"},
    **{"minimum": "min", "maximum": "max"},
}
FRACTIONS = tuple("½⅓⅔¼¾")
GREEK = {
    letter: unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in "αβγδεζηθκλμνξπρστφχψω"
}
_WORDS = sorted([*FUNCTIONS, *GREEK.values()], key=len, reverse=True)
_PIECE = re.compile("|".join([*_WORDS, r"[a-z](?:_?\d+)?", r"\d+", "_"]))
_SIGNS = {
    **dict.fromkeys("-−–‐", "-"),
    **dict.fromkeys("*·×⋅∗", "*"),
    **dict.fromkeys("/÷∕", "/"),
    **dict.fromkeys("([{", "("),
    **dict.fromkeys(")]}", ")"),
    **{sign: sign for sign in "+^|‖,"},
    "**": "^",
}
_TOKEN = re.compile(
    r"""(?P<space>\s+ | \b(?:j?np|numpy|math)\.(?:linalg\.)?)
      | (?P<unclear>[0-9.]+[eE](?=[-+−](?![0-9])))
      | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)
      | (?P<raised>[⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+)
      | (?P<word>[A-Za-z][A-Za-z0-9_₀-₉]*(?:(?<=_)\{[0-9]+\})?)
      | (?P<other>\*\*|.)""",
    re.VERBOSE | re.DOTALL,
)
_LEFT_SIDE = re.compile(r"\s*[A-Za-z]\s*(\([\w\s,]*\)\s*)?=")


class FormulaError(InputError):
    """A mistake at a known place in a formula."""

    def __init__(self, problem: str, text: str, place: int) -> None:
        before, after = text[max(0, place - 24) : place], text[place : place + 24]
        super().__init__(f"{problem} See character {place + 1}: {before}▸{after}")
        self.problem, self.text, self.place = problem, text, place

    def __reduce__(self) -> tuple[type, tuple[str, str, int]]:
        return type(self), (self.problem, self.text, self.place)


class Token(NamedTuple):
    kind: str  # "number", "name", "function", "end", or the sign itself
    text: str
    place: int


def tokens(text: str) -> list[Token]:
    if len(text) > MAX_LENGTH:
        raise InputError(f"The formula has {len(text):,} characters; the limit is {MAX_LENGTH:,}.")
    left_side = _LEFT_SIDE.match(text)
    matches = _TOKEN.finditer(text, left_side.end() if left_side else 0)
    found = [token for match in matches for token in _read(match)]
    return [*found, Token("end", "", len(text))]


def _read(match: re.Match[str]) -> Iterator[Token]:
    piece, place = match.group(), match.start()
    simple = unicodedata.normalize("NFKC", piece).replace("−", "-")
    if match.lastgroup == "unclear":
        problem = "Is this a power of e? Write 2e^(-x), 2*e - x or 2e-3."
        raise FormulaError(problem, match.string, match.end() - 1)
    if match.lastgroup == "number":
        yield Token("number", simple, place)
    elif match.lastgroup == "raised":
        yield from (Token("^", "^", place), Token("number", simple, place))
    elif match.lastgroup == "word":
        yield from _names(re.sub("[{}]", "", simple), match)
    elif piece in _SIGNS:
        yield Token(_SIGNS[piece], piece, place)
    elif piece in FRACTIONS:
        yield Token("number", piece, place)
    elif piece == "√":
        yield Token("function", "sqrt", place)
    elif simple in GREEK or re.fullmatch("[A-Za-z]", simple):
        # Letters pasted from a typeset page are italic ones with codes of their own.
        yield Token("name", GREEK.get(simple, simple), place)
    elif match.lastgroup != "space":
        raise FormulaError(f"{piece!r} cannot be used in a formula.", match.string, place)


def _names(word: str, match: re.Match[str]) -> Iterator[Token]:
    """`ax`, `xy` and `sinx` are products or calls; a longer word, such as `depth`, is one name."""
    pieces = list(_PIECE.finditer(word.lower()))
    names = [piece.group() for piece in pieces]
    sliders = [name for name in names if not re.fullmatch(r"[xyz]|x_?\d+", name)]
    sliders = [name for name in sliders if name not in (*FUNCTIONS, "pi")]
    called = match.string[match.end() :].lstrip().startswith("(")
    is_product = len(sliders) <= 1 or len(word) == 2 or word.lower()[2:] in ("x", "y", "z")
    # Before a bracket, words such as asin, sinc and sh are more likely other functions.
    misspelt = called and len(sliders) + any(name in FUNCTIONS for name in names) > 1 and sliders
    if is_product and not misspelt and all(name[0].isalpha() for name in names):
        for piece in pieces:
            place = match.start() + piece.start()
            if piece.group() in FUNCTIONS:
                yield Token("function", FUNCTIONS[piece.group()], place)
            else:
                yield Token("name", word[piece.start() : piece.end()].replace("_", ""), place)
    elif called:
        problem = f"'{word}' is not a known function.{suggestion(word, FUNCTIONS)}"
        raise FormulaError(f"{problem} For a product, write *.", match.string, match.start())
    elif names[:2] == ["x", "_"]:
        raise FormulaError("Write the coordinates as x1, x2, x3.", match.string, match.start())
    elif any(a in FUNCTIONS and b.isdigit() for a, b in pairwise(names)):
        raise FormulaError("Put the argument in brackets.", match.string, match.start())
    else:
        yield Token("name", word, match.start())
