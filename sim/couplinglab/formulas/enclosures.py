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

from couplinglab.compiled.field import SIGNATURE
from couplinglab.compiled.jit import generated_callback
from couplinglab.formulas.codegen import IMPORTS, statements
from couplinglab.formulas.expression import Expression, derivatives, in_order
from couplinglab.formulas.loops import Dialect, looped
from couplinglab.formulas.parser import REST
from couplinglab.formulas.sums import coordinate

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


_REST_FORM = "work[2], work[3], work[4]"
_AT_A_POINT = Dialect(
    point="x[{0}] + t * v[{0}]",
    slope=f"work[{POINT} + {{}}]",
    cell="cell{}",
    statements=lambda roots, varying, fixed: statements(roots, {**varying, **fixed}),
)
_ON_A_STRETCH = Dialect(
    point="affine.along(x[{0}], v[{0}], t, half)",
    slope="(" + ", ".join(f"work[{FORMS + k} + 3 * {{0}}]" for k in range(3)) + ")",
    cell="cell{}",
    statements=affine_statements,
    constant="({!r}, 0.0, 0.0)",
    add="affine.add({}, {})",
    logaddexp="affine.logaddexp({}, {})",
)


@lru_cache(maxsize=64)
def ray_functions(
    energy: Expression, head: int | None, parameters: tuple[Expression, ...], keep: bool
) -> tuple[Any, Any]:
    """Compile the gradient and the enclosure.

    A `head` of None is for a formula with sums, whose Ray's head is the dimension.
    """
    fixed = {parameter: f"parameters[{k}]" for k, parameter in enumerate(parameters)}

    def compiled(lines: list[str]) -> Any:
        header = [*IMPORTS, "from couplinglab.formulas import affine"]
        header += ["def on_ray(x, v, work, head, parameters):", "    t, half = work[0], work[1]"]
        source = "\n".join([*header, indent("\n".join(lines), "    ")])
        return generated_callback(source, "on_ray", SIGNATURE, keep=keep)

    if head is None:
        return (
            compiled(["work[1] = 0.0", *looped(energy, _AT_A_POINT, fixed)]),
            compiled([f"{_REST_FORM} = 0.0, 0.0, 0.0", *looped(energy, _ON_A_STRETCH, fixed)]),
        )
    slopes = derivatives(energy, [REST, *map(coordinate, range(head))])

    def straight(dialect: Dialect, rest: str) -> Any:
        points = {coordinate(i): dialect.point.format(i) for i in range(head)}
        lines, results = dialect.statements(slopes, {REST: rest, **points}, fixed)
        targets = [rest, *map(dialect.slope.format, range(head))]
        return compiled([*lines, *map("{} = {}".format, targets, results)])

    return straight(_AT_A_POINT, "work[1]"), straight(_ON_A_STRETCH, _REST_FORM)
