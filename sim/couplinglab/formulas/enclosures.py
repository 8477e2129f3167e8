"""From an expression to compiled functions that give ∇U on a ray x + t·v, and enclose it.

U = F(x₁, …, x_head, s) as for a Field. Both functions take (x, v, work, head, parameters).

- The gradient finds t and s in work[0] and work[1]. It leaves ∂F/∂s in work[1], and the head's
  partial derivatives from work[POINT] on.
- The enclosure finds the middle and the half length of a stretch of t in work[0] and work[1], and
  the affine form of s in work[2:5]. It leaves that of ∂F/∂s there, and those of the head's partial
  derivatives from work[FORMS] on.

The source is made of fixed templates, numbered variables and floats. No typed text enters it.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from textwrap import indent
from typing import Any

from couplinglab.engine.field import SIGNATURE
from couplinglab.engine.jit import generated_callback
from couplinglab.formulas.codegen import IMPORTS, statements
from couplinglab.formulas.expression import Expression, derivatives, in_order
from couplinglab.formulas.parser import REST, coordinate

POINT, FORMS = 2, 5

_RENAMED = {"abs": "absolute", "max": "maximum", "min": "minimum"}
# Shorter and tighter rules, by operation and by which operands vary along the ray.
_SHORTCUTS = {
    ("add", True, False): "affine.shift({0}, {1})",
    ("add", False, True): "affine.shift({1}, {0})",
    ("subtract", True, False): "affine.shift({0}, -{1})",
    ("subtract", False, True): "affine.shift(affine.negate({1}), {0})",
    ("multiply", True, False): "affine.scale({0}, {1})",
    ("multiply", False, True): "affine.scale({1}, {0})",
    ("power", True, False): "affine.power({0}, {1})",
    ("power", False, True): "affine.exp(affine.scale({1}, elementary.log({0})))",
    ("power", True, True): "affine.exp(affine.multiply({1}, affine.log({0})))",
}
_SMALL_POWERS = {
    2.0: "affine.square({0})",
    3.0: "affine.multiply(affine.square({0}), {0})",
    4.0: "affine.square(affine.square({0}))",
}


def affine_statements(
    roots: Sequence[Expression], forms: Mapping[Expression, str], fixed: Mapping[Expression, str]
) -> tuple[list[str], list[str]]:
    """As `statements`, for affine forms. Symbols have the code of a form, or of a `fixed` float."""
    nodes, varying = in_order(roots), set(forms)
    for node in nodes:
        if varying.intersection(node.arguments):
            varying.add(node)
    constants = [node for node in nodes if node not in varying]
    lines, constant_names = statements(constants, fixed)
    names = dict(zip(constants, constant_names, strict=True))

    def form(node: Expression) -> str:
        return names[node] if node in varying else f"({names[node]}, 0.0, 0.0)"

    def code(node: Expression) -> str:
        rule = _SHORTCUTS.get((node.operation, *(a in varying for a in node.arguments)))  # type: ignore[arg-type]
        if node.operation == "power":
            rule = _SMALL_POWERS.get(node.arguments[1].value, rule)
        if rule:
            return rule.format(*(names[a] for a in node.arguments))
        function = _RENAMED.get(node.operation, node.operation)
        return f"affine.{function}({', '.join(map(form, node.arguments))})"

    for node in nodes:
        if node in varying:
            names[node] = f"a{len(names)}"
            lines.append(f"{names[node]} = {code(node) if node.arguments else forms[node]}")
    return lines, [form(root) for root in roots]


@lru_cache(maxsize=64)
def ray_functions(
    energy: Expression, head: int | None, parameters: tuple[Expression, ...], keep: bool
) -> tuple[Any, Any]:
    """Compile the gradient and the enclosure.

    With a `head` of None, U is the sum over all coordinates of `energy`, written in the first.
    """
    indices = ["i"] if head is None else [str(i) for i in range(head)]
    places = {coordinate(k): index for k, index in enumerate(indices)}
    slopes = derivatives(energy, [REST, *places])
    fixed = {parameter: f"parameters[{k}]" for k, parameter in enumerate(parameters)}

    def compiled(lines: list[str]) -> Any:
        body = "\n".join(lines)
        if head is None:
            body = "for i in range(head):\n" + indent(body, "    ")
        header = [*IMPORTS, "from couplinglab.formulas import affine"]
        header += ["def on_ray(x, v, work, head, parameters):", "    t, half = work[0], work[1]"]
        source = "\n".join([*header, indent(body, "    ")])
        return generated_callback(source, "on_ray", SIGNATURE, keep=keep)

    points = {x: f"x[{i}] + t * v[{i}]" for x, i in places.items()}
    lines, results = statements(slopes, {REST: "work[1]", **points, **fixed})
    targets = ["work[1]", *(f"work[{POINT} + {i}]" for i in indices)]
    gradient = compiled([*lines, *map("{} = {}".format, targets, results)])

    forms = {x: f"affine.along(x[{i}], v[{i}], t, half)" for x, i in places.items()}
    lines, results = affine_statements(slopes, {REST: "work[2], work[3], work[4]", **forms}, fixed)
    starts = ["2", *(f"{FORMS} + 3 * {i}" for i in indices)]
    targets = [", ".join(f"work[{start} + {k}]" for k in range(3)) for start in starts]
    return gradient, compiled([*lines, *map("{} = {}".format, targets, results)])
