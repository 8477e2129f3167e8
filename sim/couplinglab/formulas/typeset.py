"""The TeX for a formula's numbers, names and functions."""

import re
import unicodedata

from couplinglab.formulas.vocabulary import FRACTIONS, GREEK

_WRAPPED = {"sqrt": r"\sqrt{%s}", "abs": r"\left|%s\right|"}
_NAMES = {"log2": r"\log_2", "log10": r"\log_{10}", "atan": r"\arctan"}


def number_as_tex(text: str) -> str:
    if text in FRACTIONS:
        return r"\frac{{{}}}{{{}}}".format(*unicodedata.normalize("NFKC", text).split("⁄"))
    return re.sub(r"(.*)e\+?(-?)0*(\d+)", r"\1\\cdot 10^{\2\3}", f"{float(text):.15g}")


def name_as_tex(name: str) -> str:
    letters, digits = re.fullmatch(r"(.*?)_?(\d*)", name).groups()  # type: ignore[union-attr]
    if re.fullmatch(r"[a-zA-Z]+_[a-zA-Z]", name):
        return f"{name_as_tex(name[:-2])}_{{{name[-1]}}}"
    if letters in GREEK.values():
        letters = f"\\{letters} "
    elif len(letters) > 1:
        letters = r"\mathit{" + letters.replace("_", r"\_") + "}"
    return f"{letters}_{{{digits}}}" if digits else letters


def power_as_tex(base: str, exponent: str) -> str:
    """A base that is a fraction, or that ends in a power of its own, is put in brackets."""
    if base.startswith(r"\frac") or re.search(r"\^\{[^{}]*\}$", base):
        base = rf"\left({base}\right)"
    return f"{base}^{{{exponent}}}"


def call_as_tex(name: str, arguments: list[str], power: str = "") -> str:
    inside = ", ".join(arguments)
    if name in _WRAPPED:
        return _WRAPPED[name] % inside + (f"^{{{power}}}" if power else "")
    word = _NAMES.get(name, rf"\operatorname{{{name}}}")
    return word + (f"^{{{power}}}" if power else "") + rf"\left({inside}\right)"
