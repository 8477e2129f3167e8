"""Sums, lengths and pasted LaTeX, against the same functions written in NumPy."""

import numpy as np
import pytest
from numpy import cos, exp, log, pi, sqrt
from scipy import integrate
from scipy.special import logsumexp

from couplinglab import InputError, Scenario, simulate
from couplinglab.compiled import jit
from couplinglab.formulas.parser import parse
from couplinglab.formulas.vocabulary import FormulaError
from couplinglab.potentials.typed import Typed

x = np.array([-0.7, 1.3, 0.4, 2.1, -0.2])
SLIDERS = {"a": 1.7, "beta": 0.6, "sigma": 1.4, "mu1": -1.0, "mu2": 2.0, "w1": 0.3, "w2": 0.7}
a, beta, sigma, d, squares, x1 = 1.7, 0.6, 1.4, len(x), x @ x, x[0]

SAME = [
    (squares, ["sum x^2", "sum(x.^2)", "np.sum(x**2)", "Σ xᵢ²", "∑_i x_i^2", "sum(x.*x)"]),
    (squares, ["dot(x,x)", "x'x", "x'*x", "x.T @ x", "x@x", "x^T x", "x.dot(x)", "sum_i x[i]^2"]),
    (squares, [r"x^\top x", r"\langle x,x\rangle", r"\|x\|^2_2", r"\lVert\mathbf{x}\rVert_{2}^2"]),
    (squares, [r"\sum_{i=1}^d x_i^2", r"\sum\limits^{N}_{j=1}x^2_{j}", r"\sum_{i=1}^5x_ix_i"]),
    (squares, [r"\sum x_j^2", "sum(x_i^2)", "sum(x[k]**2)"]),
    (sum(x) ** 2, ["sum(x)^2", r"\left(\sum_i x_i\right)^2"]),
    (sum((x - 1) ** 2), ["sum (x-1)^2", r"\sum(x-1)^2", "||x-1||^2", "norm(x-1)^2", "‖x−1‖₂²"]),
    (sum(abs(x)), ["sum |x|", "sum(abs(x))", r"\|x\|_1", "np.linalg.norm(x, 1)", r"\sum_i|x_i|"]),
    (sum(x**4 / 4 - x**2), ["sum(x.^4./4 - x.^2)", r"\sum_i x_i^4/4 - x_i^2", "sum x^4/4 - |x|^2"]),
    (logsumexp(x), ["logsumexp(x)", "scipy.special.logsumexp(x)", r"\log\sum_ie^{x_i}"]),
    (logsumexp([x1, 2, -x[1]]), ["logsumexp(x, 2, -y)", "logsumexp([x, 2, -y])"]),
    (log(1 + exp(x1)), ["softplus(x)", "softplus x", r"\operatorname{softplus}\left(x\right)"]),
    (x1**4, ["x.^4", "x1.^4", "$x^{4}$.", r"\[ U(x) := x_{1}^4 \]", r"\(x^4_1\)"]),
    (x1**2 / 2, [r"\frac{x^2}{2}", r"\frac12x^2", r"\tfrac1{2} x^2", r"\frac x2\cdot x"]),
    (sum(np.diff(x) ** 2), [r"\sum_i (x_{i+1}-x_i)^2", r"\sum_{k=2}^n\big(x_k-x_{k-1}\big)^2"]),
]
READINGS = {text: value for value, texts in SAME for text in texts} | {
    r"U(\mathbf x) = \frac{\beta}{2}\left(x_1^2-1\right)^2,": beta / 2 * (x1**2 - 1) ** 2,
    r"\frac{(x-\mu_1)^2}{2\sigma^2}+\ln\sigma": (x1 + 1) ** 2 / 2 / sigma**2 + log(sigma),
    r"-\log\Bigl[\frac{1}{\sqrt{2\pi}}\exp\left\{-x^2\right\}\Bigr]": x1**2 + log(2 * pi) / 2,
    r"\cos^{2}(\pi x)\,\mathrm{e}^{-y}+\log_{10}(y)": cos(pi * x1) ** 2 / exp(1.3) + np.log10(1.3),
    r"\begin{align}V(x)&=\left|x\right|\\&+\sqrt{y}\end{align}": 0.7 + sqrt(1.3),
    r"-\log\sum_{k=1}^2 w_k e^{-(x-\mu_k)^2}": -log(0.3 * exp(-0.09) + 0.7 * exp(-(2.7**2))),
    r"\sum_{k=1}^{3}\cos(kx)/k": sum(cos(k * x1) / k for k in (1, 2, 3)),
    r"\sum_{i=1}^3\sum_{j=i+1}^3 x_i x_j": x[0] * x[1] + x[0] * x[2] + x[1] * x[2],
    r"\frac1n\sum_{i=1}^n i\,x_i^2 + x_n": np.arange(1, 6) @ x**2 / d + x[-1],
    r"x_1^2 + \sum_{i=2}^d ax_i^2e^{-x_1}": x1**2 + a * x[1:] @ x[1:] * exp(-x1),
    "sum((x - sum(x)/d)^2)": d * x.var(),
    "sum(x^2)/d + a": squares / d + a,
    "sum(softplus(a x))": log(1 + exp(a * x)).sum(),
    "norm(x, a)": np.linalg.norm(x, a),
}


@pytest.mark.parametrize("text", READINGS)
def test_reading(text):
    formula = parse(text)
    assert set(formula.sliders) <= set(SLIDERS)
    assert formula(x, SLIDERS) == pytest.approx(READINGS[text], abs=1e-13)


MISTAKES = [
    *("sum x^4 - ▸x^2", "dot(x,x) + cos(▸x)", "sum(x ▸y)", "▸sum a", "▸sum(x1)", "▸sum_i x^2"),
    *(r"2\sum_i x_i^4 - ▸x_i^2", r"\▸sum_{i=1}^d (x_{i+1}-x_i)^2", r"\▸sum_{i=0}^{d-1} x_i"),
    *(r"\sum_{i▸<j} x_i x_j", r"\sum_i\sum_j ▸x_i x_j", r"\sum_i ▸a_i x_i"),
    *(
        r"x▸^\top A x",
        "x▸^T A x",
        "(x-1)▸'(x-1)",
        r"\sqrt▸[3]{x}",
        r"\|x\|_▸\infty",
        "▸\frac{x}{2}",
    ),
    *(r"\▸sum_{k=1}^K \cos(kx)", r"\sum_i ▸x_{2i}", r"\sum_{i=1}^{99}\▸sum_{j=1}^{99} x"),
]


@pytest.mark.parametrize("marked", MISTAKES)
def test_a_mistake_is_pointed_at(marked):
    with pytest.raises(FormulaError) as caught:
        parse(marked.replace("▸", ""))
    assert caught.value.place == marked.index("▸")


@pytest.mark.parametrize(
    "marked",
    [
        *(
            "[erf] x",
            "[sigmoid](x)",
            "[sinc] x",
            "[asin] x",
            "[sech]^2(x)",
            "[mean] x^2",
            "[prod] x",
        ),
        *(
            "[gamma](x+1)",
            r"\[Gamma](x+1)",
            "[beta](x, 2)",
            "np.[expm1](x)",
            "[relu] |x|",
            "[cot] x",
        ),
        *(r"\operatorname{[erfc]} x", r"\mathrm{[sgn]}\,x", "[Phi](2x)", "[whatever](x - 1)"),
        *("[erf]x", "x^2 + [sigmoid]"),
    ],
)
def test_another_function_is_refused_by_name(marked):
    name = marked[marked.index("[") + 1 : marked.index("]")]
    with pytest.raises(InputError, match=f"'{name}' is not a known function"):
        parse(marked.replace("[", "").replace("]", ""))


def test_a_functions_name_can_still_be_a_slider_where_it_takes_no_argument():
    formula = parse(r"(x - mean)^2/(2 var) + gamma x + \gamma(x^2 - 1) + step*x + tilt x")
    assert formula.sliders == ("mean", "var", "gamma", "step", "tilt")


def test_a_sum_of_squares_is_the_squared_length():
    assert parse(r"\sum_{i=1}^d x_i^2").expression is parse("|x|^2").expression
    assert not parse("sum(a x^2/2)").has_sums


LOOPS = {
    r"\sum_{i=1}^{d-1} a(x_{i+1}-x_i^2)^2 + (1-x_i)^2": lambda x: (
        (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2
    ).sum(),
    r"\sum_{i=2}^d x_i^2 e^{-x_1}/i + x_d^4 + |x|": lambda x: (
        (x[1:] ** 2 * np.exp(-x[0]) / np.arange(2, len(x) + 1)).sum() + x[-1] ** 4 + sqrt(x @ x)
    ),
    "sum((x - logsumexp(x)/d)^4)": lambda x: ((x - log(exp(x).sum()) / len(x)) ** 4).sum(),
}


@pytest.mark.parametrize("text", LOOPS)
def test_one_kernel_gives_values_and_gradients_in_every_dimension(text):
    potential = Typed(formula=text)
    for dimension in (2, 7, 1000):
        point = np.random.default_rng(dimension).normal(size=dimension)
        energy, gradient = potential.evaluate(point)
        slopes = [LOOPS[text](point + 1e-30j * unit).imag * 1e30 for unit in np.eye(dimension)]
        assert energy == pytest.approx(LOOPS[text](point), rel=1e-12)
        np.testing.assert_allclose(gradient, slopes, rtol=1e-10, atol=1e-12)
    assert potential.field(2).address == potential.field(1000).address
    assert potential.least_dimension == (1 if "logsumexp" in text else 2)


def test_loops_also_run_when_another_process_compiles_them(monkeypatch):
    monkeypatch.setattr(jit, "is_favoured", lambda: False)
    energy, gradient = Typed(formula="sum(x^6)^2").evaluate([1.0, 2.0])
    assert (energy, *gradient) == (65**2, 2 * 65 * 6, 2 * 65 * 6 * 32)


def test_logsumexp_over_the_coordinates_holds_far_out():
    point = np.array([-900.0, 800.0, 799.0])
    for text in ("logsumexp(x)", "log(sum(a exp(x)))"):
        energy, gradient = Typed(formula=text).evaluate(point)
        assert energy == pytest.approx(logsumexp(point), rel=1e-14)
        np.testing.assert_allclose(gradient, exp(point - logsumexp(point)), rtol=1e-12)


@pytest.mark.parametrize("sampler", ["mala", "bps", "zig-zag"])
def test_every_coordinate_of_a_typed_product_reaches_its_law(sampler):
    scenario = Scenario(sampler=sampler, dimension=6, pairs=2048, duration=30)
    squares = simulate(scenario.replace(formula="sum x.^4")).final["y_var"]
    mass, second, fourth = (
        integrate.quad(lambda t, k=k: t**k * exp(-(t**4)), -4, 4)[0] for k in (0, 2, 4)
    )
    error = sqrt((fourth / mass - (second / mass) ** 2) / 2048)
    assert abs(squares - second / mass).max() < 4.5 * error
