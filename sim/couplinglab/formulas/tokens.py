"""Cutting a typed formula into numbers, names and signs."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from couplinglab.errors import InputError
from couplinglab.formulas.latex import as_typed
from couplinglab.formulas.vocabulary import (
    FRACTIONS,
    FUNCTIONS,
    GREEK,
    OTHER_FUNCTIONS,
    SPECIAL_FUNCTIONS,
    FormulaError,
    unknown_function,
)

MAX_LENGTH = 1000

_WORDS = sorted([*FUNCTIONS, *GREEK.values()], key=len, reverse=True)
_PIECE = re.compile("|".join([*_WORDS, r"[a-z](?:_?\d+)?", r"\d+", "_"]))
_SIGNS = {
    **dict.fromkeys("-−–‐", "-"),
    **dict.fromkeys([*"*·×⋅∗", ".*"], "*"),
    **dict.fromkeys([*"/÷∕", "./"], "/"),
    **dict.fromkeys(["^", "**", ".^"], "^"),
    **dict.fromkeys("([{", "("),
    **dict.fromkeys(")]}", ")"),
    **dict.fromkeys("‖∥", "‖"),
    **{sign: sign for sign in "+|,_=⟨⟩"},
}
_SYMBOLS = {"√": "sqrt", "∑": "sum", "Σ": "sum"}
_TOKEN = re.compile(
    r"""(?P<space>\s+ | \b(?:(?:j?np|numpy|math|scipy|special|torch|jax|nn|linalg)\.)+)
      | (?P<unclear>[0-9.]+[eE](?=[-+−](?![0-9])))
      | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)
      | (?P<raised>[⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+)
      | (?P<lowered>[₀-₉ᵢⱼ])
      | (?P<fraction>\\frac(?:\s*(?![A-Za-z]{3})\w){0,2})
      | (?P<square>x\s*(?:(?:['′ᵀ]|\.T|\^\s*(?:[T⊤]|\{\s*[T⊤]\s*\}))\s*[*@]?|@)\s*x(?!\w)
          | x\.dot\(x\))
      | (?P<transposed>(?<=[x)])(?:['′ᵀ]|\^\s*\{?\s*(?:⊤|T\s*\}?\s*(?=[A-Za-z(]))))
      | (?P<indexed>(?:sum|[xX])_(?!\d|\{\d+\})[A-Za-z]?)
      | (?P<greek>[α-ω](?:_?[0-9₀-₉]+|_[A-Za-z]|_\{\s*[A-Za-z0-9]+\}))
      | (?P<word>[A-Za-z](?=x_(?:[a-z]\b|\{\D))
          | [A-Za-z][A-Za-z0-9_₀-₉]*(?:(?<=_)\{\s*[A-Za-z0-9]+\})?)
      | (?P<other>\*\*|\.[*/^]|.)""",
    re.VERBOSE | re.DOTALL,
)
_LEFT_SIDE = re.compile(r"\s*[A-Za-z]\s*(\([\w\s,{}]*\)\s*)?:?=")
_ARGUMENT = re.compile(r"(?:\^\{?\d\}?|[²³])?\s*[\w(\[{|‖√\\]")
_REFUSALS = {
    "unclear": "Is this a power of e? Write 2e^(-x), 2*e - x or 2e-3.",
    "transposed": "A formula has no matrices. Write dot(a, b), or the terms one by one.",
}


class Token(NamedTuple):
    kind: str  # "number", "name", "function", "end", or the sign itself
    text: str
    place: int


def tokens(text: str) -> list[Token]:
    if len(text) > MAX_LENGTH:
        raise InputError(f"The formula has {len(text):,} characters; the limit is {MAX_LENGTH:,}.")
    typed = as_typed(text)
    left_side = _LEFT_SIDE.match(typed)
    matches = _TOKEN.finditer(typed, left_side.end() if left_side else 0)
    found = [token for match in matches for token in _read(match, text)]
    return [*found, Token("end", "", len(text))]


def _read(match: re.Match[str], text: str) -> Iterator[Token]:
    piece, place, group = match.group(), match.start(), match.lastgroup
    simple = re.sub(r"[{}\s]", "", unicodedata.normalize("NFKC", piece).replace("−", "-"))
    if group in _REFUSALS:
        raise FormulaError(_REFUSALS[group], text, match.end() - 1 if group == "unclear" else place)
    if group == "number":
        yield Token("number", simple, place)
    elif group == "raised":
        yield from (Token("^", "^", place), Token("number", simple, place))
    elif group == "lowered":
        yield from _spelt_out("_", simple, place=place)
    elif group == "fraction":
        yield from (Token("function", "frac", place), *_spelt_out(*simple[5:], place=place))
    elif group == "square":
        yield from _spelt_out("dot", *"(x,x)", place=place)
    elif group == "indexed":
        yield from _spelt_out(*filter(None, simple.partition("_")), place=place)
    elif group == "greek" and simple[0] in GREEK:
        yield Token("name", GREEK[simple[0]] + re.sub(r"_(?=\d)", "", simple[1:]), place)
    elif group == "word":
        yield from _names(re.sub(r"^log_(?=\d)", "log", simple), match, text)
    elif piece in _SIGNS:
        yield Token(_SIGNS[piece], piece, place)
    elif piece in FRACTIONS:
        yield Token("number", piece, place)
    elif piece in _SYMBOLS:
        yield Token("function", _SYMBOLS[piece], place)
    elif simple in GREEK or re.fullmatch("[A-Za-z]", simple):
        # Letters pasted from a typeset page are italic ones with codes of their own.
        yield Token("name", GREEK.get(simple, simple), place)
    elif group != "space":
        raise FormulaError(f"{piece!r} cannot be used in a formula.", text, place)


def _spelt_out(*pieces: str, place: int) -> Iterator[Token]:
    for piece in pieces:
        yield from (token._replace(place=place) for token in tokens(f"({piece})")[1:-2])


def _names(word: str, match: re.Match[str], text: str) -> Iterator[Token]:
    """`ax`, `xy` and `sinx` are products or calls; a longer word, such as `depth`, is one name."""
    pieces = list(_PIECE.finditer(word.lower()))
    names = [piece.group() for piece in pieces]
    sliders = [name for name in names if not re.fullmatch(r"[xyz]|x_?\d+", name)]
    sliders = [name for name in sliders if name not in (*FUNCTIONS, "pi")]
    after = match.string[match.end() :]
    called = after.lstrip().startswith("(")
    for stem in (word, re.sub(r"(?:[xyz]|x_?\d+)$", "", word)):
        if stem.lower() in SPECIAL_FUNCTIONS:
            raise unknown_function(stem, text, match.start())
    if word.lower() in OTHER_FUNCTIONS and _ARGUMENT.match(after):
        raise unknown_function(word, text, match.start())
    if called and word in ("gamma", "Gamma", "zeta", "Phi", "Psi", "Theta"):
        raise unknown_function(word, text, match.start())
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
    elif called and not re.fullmatch("[A-Za-z]_[a-z]", word):
        raise unknown_function(word, text, match.start())
    elif names[:2] == ["x", "_"]:
        raise FormulaError("Write the coordinates as x1, x2, x3.", text, match.start())
    elif any(a in FUNCTIONS and b.isdigit() for a, b in pairwise(names)):
        raise FormulaError("Put the argument in brackets.", text, match.start())
    else:
        yield Token("name", word, match.start())
