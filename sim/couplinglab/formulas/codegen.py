"""From an expression to the compiled function of a Field.

The source is made of fixed templates, numbered variables and floats. No typed text enters it.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from couplinglab.engine.field import SIGNATURE
from couplinglab.engine.jit import LANES, generated_callback
from couplinglab.formulas.expression import OPERATIONS, Expression, derivatives, in_order
from couplinglab.formulas.parser import MAX_EXPONENT, REST, coordinate

IMPORTS = ["import math", "from math import inf, nan", "from couplinglab.engine import elementary"]


def statements(
    roots: Sequence[Expression], inputs: Mapping[Expression, str]
) -> tuple[list[str], list[str]]:
    """Lines that compute `roots` from the code given for each symbol, and the roots' variables."""
    names: dict[Expression, str] = {}
    lines = []
    for node in in_order(roots):
        if node.operation == "number":
            names[node] = f"({node.value!r})"
            continue
        names[node] = f"v{len(names)}"
        code = _code(node, [names[a] for a in node.arguments]) if node.arguments else inputs[node]
        lines.append(f"{names[node]} = {code}")
    return lines, [names[root] for root in roots]


def _code(node: Expression, operands: list[str]) -> str:
    last = node.arguments[-1]
    small_constant = last.operation == "number" and abs(last.value) <= MAX_EXPONENT + 1
    if node.operation == "power" and small_constant and last.value % 0.5 == 0:
        # Products and one square root are faster and more exact than exp(b·log a).
        whole, half = divmod(abs(last.value), 1)
        factors = [operands[0]] * int(whole) + [f"math.sqrt({operands[0]})"] * bool(half)
        return f"{'1.0 / ' if last.value < 0 else ''}({' * '.join(factors)})"
    return OPERATIONS[node.operation].code.format(*operands)


@lru_cache(maxsize=64)
def field_function(
    energy: Expression, head: int, parameters: tuple[Expression, ...], keep: bool
) -> Any:
    """Compile U and ∇U. `parameters` are read from the Field, so changing them compiles nothing."""
    coordinates = [coordinate(i) for i in range(head)]
    inputs = {
        REST: "energy[lane]",
        **{x: f"x[{i * LANES} + lane]" for i, x in enumerate(coordinates)},
        **{parameter: f"p{i}" for i, parameter in enumerate(parameters)},
    }
    lines, results = statements([energy, *derivatives(energy, [REST, *coordinates])], inputs)
    targets = ["energy[lane]", f"energy[{LANES} + lane]"]
    targets += [f"gradient[{i * LANES} + lane]" for i in range(head)]
    lines += [f"{target} = {result}" for target, result in zip(targets, results, strict=True)]
    return _compiled([f"for lane in range({LANES}):", *_indented(lines)], len(parameters), keep)


def sum_function(term: Expression, parameters: tuple[Expression, ...]) -> Any:
    """Compile U and ∇U for the sum of `term`, written in the first coordinate, over the head."""
    inputs = {
        coordinate(0): f"x[i * {LANES} + lane]",
        **{parameter: f"p{i}" for i, parameter in enumerate(parameters)},
    }
    lines, (value, slope) = statements([term, *derivatives(term, [coordinate(0)])], inputs)
    lines += [f"energy[lane] += {value}", f"gradient[i * {LANES} + lane] = {slope}"]
    lanes = [f"for lane in range({LANES}):", *_indented(lines)]
    return _compiled(["for i in range(head):", *_indented(lanes)], len(parameters), keep=True)


def _indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def _compiled(body: list[str], parameter_count: int, keep: bool) -> Any:
    loads = [f"p{i} = parameters[{i}]" for i in range(parameter_count)]
    header = "def field(x, gradient, energy, head, parameters):"
    source = "\n".join([*IMPORTS, header, *_indented(loads + body)])
    return generated_callback(source, "field", SIGNATURE, keep=keep)
