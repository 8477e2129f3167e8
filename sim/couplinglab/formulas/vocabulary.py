"""The words that a formula knows, those that it must not mistake for sliders, and its errors."""

import unicodedata

from couplinglab.errors import InputError, suggestion

FUNCTIONS = {
    **{name: name for name in ("exp", "log", "sqrt", "abs", "min", "max", "norm")},
    **{name: name for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "atan")},
    **{name: name for name in ("pow", "log1p", "log2", "log10")},
    **{name: name for name in ("softplus", "logsumexp", "sum", "dot")},
    **{"ln": "log", "arctan": "atan", "fabs": "abs", "power": "pow"},
    **{"minimum": "min", "maximum": "max"},
}
_CIRCULAR = ("sin", "cos", "tan", "cot", "sec", "csc")
_SPECIAL = """
    erf erfc erfi erfcx erfinv lgamma lngamma loggamma gammaln digamma trigamma polygamma betaln
    sigmoid logsigmoid expit logit logistic probit softmax softmin softsign logaddexp logcosh relu
    elu gelu selu silu sgn signum heaviside trunc sinc cosec arctg ctg expm1 exp2 exp10 cbrt sqr
    hypot prod cumsum cumprod bessel besseli besselj besselk airy lambertw factorial binom pdf cdf
    logpdf dnorm pnorm xlogy
"""
_NOUNS = """
    mean avg average median var std trace tr det inv inner outer diff product square sign step floor
    ceil round frac mod clip clamp huber hinge swish lse tg sh ch th lg
"""
SPECIAL_FUNCTIONS = set(_SPECIAL.split())
# Any word before a bracket is refused. These could be sliders, but not before a bare argument.
OTHER_FUNCTIONS = {
    *SPECIAL_FUNCTIONS,
    *_NOUNS.split(),
    *(arc + name + h for arc in ("", "a", "ar", "arc") for name in _CIRCULAR for h in ("", "h")),
} - set(FUNCTIONS)
FRACTIONS = tuple("½⅓⅔¼¾")
GREEK = {
    letter: unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in "αβγδεζηθκλμνξπρστφχψω"
}


class FormulaError(InputError):
    """A mistake at a known place in a formula."""

    def __init__(self, problem: str, text: str, place: int) -> None:
        before, after = text[max(0, place - 24) : place], text[place : place + 24]
        super().__init__(f"{problem} See character {place + 1}: {before}▸{after}")
        self.problem, self.text, self.place = problem, text, place

    def __reduce__(self) -> tuple[type, tuple[str, str, int]]:
        return type(self), (self.problem, self.text, self.place)


def unknown_function(word: str, text: str, place: int) -> FormulaError:
    # A function that is spelt correctly needs no guess at its spelling.
    guess = "" if word.lower() in OTHER_FUNCTIONS else suggestion(word, FUNCTIONS)
    problem = f"'{word}' is not a known function.{guess} For a product, write *."
    return FormulaError(problem, text, place)
