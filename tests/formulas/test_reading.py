"""Formulas mean what a person at a board or in Python means, or are refused at the right place."""

import numpy as np
import pytest
from numpy import cos, exp, log, pi, sin, sqrt

from couplinglab import InputError
from couplinglab.formulas.parser import parse
from couplinglab.formulas.vocabulary import FormulaError

x, y, z = POINT = np.array([-0.7, 1.3, 0.4])
a, beta, length = 1.7, 0.6, np.linalg.norm(POINT)

READINGS = {
    "2(x^2-1)^2 + y^2/2": 2 * (x**2 - 1) ** 2 + y**2 / 2,
    "U(x, y) = x**4 − x²y": x**4 - x**2 * y,
    "-𝑥^2": -(x**2),
    "y^2^3": y**8,
    "y⁻²": y**-2,
    "x_1 x₂ + x_{3} + X1x2": 2 * x * y + z,
    "sin x^2": sin(x**2),
    "sin(x)^2 + 2sin²x + sin^2(x)": 4 * sin(x) ** 2,
    "sin 2πx cos y": sin(2 * pi * x) * cos(y),
    "sinx * cosy": sin(x) * cos(y),
    "e^-x^2": exp(-(x**2)),
    "xe^x sin y": x * exp(x) * sin(y),
    "e**x/2": exp(x) / 2,
    "2e^(-x)/3 + 2e-3x + 10^-2 y": 2 * exp(-x) / 3 + 0.002 * x + y / 100,
    "1/2 x^2 + a/4(y-1)^2 + ½z": x**2 / 2 + a / 4 * (y - 1) ** 2 + z / 2,
    "log(2)x": log(2) * x,
    "|x|": length,
    "|x|^a/a + |x|^4": length**a / a + length**4,
    "|x|^2 + x1": length**2 + x,
    "||x|| + ‖x‖ + np.linalg.norm(x) + y": 3 * length + y,
    "|x| + x": 0.0,
    "|x||y|": abs(x * y),
    "||y| - 2|": 0.7,
    "√y + √(2y)": sqrt(y) + sqrt(2 * y),
    "axy + βx + beta": a * x * y + beta * x + beta,
    "np.maximum(x, 0) + math.pow(y, 3) + jnp.log1p(z) + log10(y)": y**3 + log(1.4) + np.log10(y),
}


@pytest.mark.parametrize("text", READINGS)
def test_reading(text):
    assert parse(text)(POINT, {"a": a, "beta": beta}) == pytest.approx(READINGS[text], abs=1e-14)


# The mark stands where the message must point.
MISTAKES = [
    *("1/2▸x", "x^2/2▸s^2", "1/x ▸y", "2▸e-x", "e^2▸x", "e^-x^2▸/2", "x^1▸/2", "e^-(x)▸/2"),
    *("sin x▸/2", "cos pi▸*x", "sin 2▸(x+1)", "√2▸x", "▸sin2x", "▸log2 + x", "sin^▸-1 x"),
    *("▸x[0]**2", "▸x(1)", "▸x0", "▸x_i^2", "▸f(x)", "▸sh(x)", "▸asin(x)", "▸erf(x)"),
    *("▸|2|x|-1|", "x ▸2", "1▸,5x", "2▸(x+1", "x+1▸)", "x +▸", "▸"),
    *("x▸^65", "x▸/0", "▸log(0)", "▸1e999", "a + ▸A", "x▸;", "__▸import__('os')", "norm(▸y)"),
]


@pytest.mark.parametrize("marked", MISTAKES)
def test_a_mistake_is_pointed_at(marked):
    with pytest.raises(FormulaError) as caught:
        parse(marked.replace("▸", ""))
    assert caught.value.place == marked.index("▸")


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("x+" * 600 + "x", "1,000"),
        ("(" * 400 + "x" + ")" * 400, "24 deep"),
        ("-" * 900 + "x", "24 deep"),
        ("x^" * 400 + "x", "24 deep"),
        ("sin " * 200 + "x", "24 deep"),
        ("*".join(f"(x+{k})^x" for k in range(60)), "limit is 400"),
        ("x201", "x200"),
    ],
    ids=lambda value: value[:10],
)
def test_limits(text, limit):
    with pytest.raises(InputError, match=limit):
        parse(text)


@pytest.mark.parametrize(
    ("text", "tex"),
    [
        ("2*3^2 x1^2", r"2\cdot 3^{2}\,x_{1}^{2}"),
        ("(x+1)/(2y)", r"\frac{x + 1}{2\,y}"),
        ("e^(-βx)", r"e^{-\beta \,x}"),
        ("1e-9^2*⅓", r"\left(1\cdot 10^{-9}\right)^{2}\cdot \frac{1}{3}"),
        ("sin²x", r"\operatorname{sin}^{2}\left(x\right)"),
        ("|x|^2", r"\lVert x\rVert ^{2}"),
        ("|x|^2+y", r"\left|x\right|^{2} + y"),
    ],
)
def test_tex(text, tex):
    assert parse(text).tex == tex
