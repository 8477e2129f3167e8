"""LaTeX as pasted from a paper, turned into the signs that people type.

Every character keeps its place, so that a mistake can be pointed at in the pasted text.
"""

import re

from couplinglab.errors import suggestion
from couplinglab.formulas.vocabulary import FUNCTIONS, GREEK, FormulaError, unknown_function

_SPACING = "left right middle quad qquad displaystyle textstyle limits nolimits nonumber notag"
_FONTS = "mathrm mathbf mathit mathsf boldsymbol bm vec text textrm rm bf"
_COMMANDS = {
    **dict.fromkeys([*_SPACING.split(), *_FONTS.split(), *",;:! \\[]()\n"], ""),
    **{size + side: "" for size in ("big", "Big", "bigg", "Bigg") for side in ("", "l", "r")},
    **{name: name for name in FUNCTIONS},
    **{prefix + name: letter for letter, name in GREEK.items() for prefix in ("", "var")},
    **{name.title(): name.title() for name in GREEK.values()},
    **dict.fromkeys(("frac", "dfrac", "tfrac", "cfrac"), r"\frac"),
    **dict.fromkeys(("|", "Vert", "lVert", "rVert"), "‖"),
    **dict.fromkeys(("vert", "lvert", "rvert"), "|"),
    **dict.fromkeys(("cdot", "times", "ast"), "*"),
    **dict.fromkeys(("top", "intercal"), "⊤"),
    **{"{": "(", "}": ")", "langle": "⟨", "rangle": "⟩", "div": "/", "coloneqq": "="},
}
_DECORATION = re.compile(
    r"\\(?:begin|end|label|tag)\{[\w:.* -]*\}|\\(?:left|right)\.|[$~]|&(?=\s*[-+=\\])"
)
_WORD_IN_A_FONT = re.compile(
    rf"\\(operatorname\*?|{'|'.join(_FONTS.split())})\s*\{{\s*(\\?[A-Za-z0-9]+)\s*\}}"
)
_COMMAND = re.compile(r"\\([A-Za-z]+|.)", re.DOTALL)
_POWER_BEFORE_INDEX = re.compile(r"(\^(?:\d|\{[^{}]*\}|(?<=sum\^)\w))(_(?:\w|\{[^{}]*\}))")
# What double quotes in TOML or Python make of a backslash and a letter.
_ESCAPES = dict(zip("\a\b\f\n\r\t\v", "abfnrtv", strict=True))


def as_typed(text: str) -> str:
    """`text` with no command left but \\frac."""
    for match in re.finditer(f"([{''.join(_ESCAPES)}])([A-Za-z]+)", text):
        if (command := _ESCAPES[match[1]] + match[2]) in _COMMANDS:
            problem = (
                f"Double quotes have swallowed the backslash of \\{command}. Use single quotes in a"
                ' file, or r"…" in Python.'
            )
            raise FormulaError(problem, text, match.start())

    def word(match: re.Match[str]) -> str:
        if match[1].startswith("operatorname") and match[2].lower() not in FUNCTIONS:
            raise unknown_function(match[2], text, match.start())
        return match[2].rjust(len(match[0]))

    def sign(match: re.Match[str]) -> str:
        if match[1] not in _COMMANDS:
            problem = f"'{match[0]}' is not a known function or sign."
            raise FormulaError(problem + suggestion(match[1], FUNCTIONS), text, match.start())
        return _COMMANDS[match[1]].rjust(len(match[0]))

    plain = _DECORATION.sub(lambda match: " " * len(match[0]), text)
    plain = _COMMAND.sub(sign, _WORD_IN_A_FONT.sub(word, plain))
    # A displayed formula often ends its sentence.
    return re.sub(r"[.,](?=\s*$)", " ", _POWER_BEFORE_INDEX.sub(r"\2\1", plain))
