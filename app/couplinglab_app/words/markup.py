"""Markdown with $TeX$, as HTML that is safe to show: raw HTML, links and images stay text."""

import math
import re
from functools import cache, lru_cache
from typing import Any

import numpy as np

PLACEHOLDER = re.compile(r"\{\{\s*([^{}]*?)\s*(%?)\s*\}\}")


@cache
def _renderer() -> Any:
    from markdown_it import MarkdownIt
    from mdit_py_plugins.dollarmath import dollarmath_plugin

    renderer = MarkdownIt("commonmark", {"html": False})
    renderer.disable(["image", "link", "autolink", "reference"])
    return renderer.use(dollarmath_plugin, allow_labels=False, double_inline=True)


@lru_cache(maxsize=512)
def to_html(markdown: str) -> str:
    return _renderer().render(markdown)


def literal(text: str) -> str:
    """`text` as Markdown that shows just it."""
    return re.sub(r"[\\`*$&<>#]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))


def quote(fact: Any, as_percentage: bool = False) -> str:
    """What stands for a placeholder. A share is 100% only if it is whole."""
    if not (as_percentage and isinstance(fact, float | int)) or math.isnan(fact):
        return shown(fact)
    return "over 99.9%" if 0.9995 <= fact < 1 else f"{shown(100.0 * fact)}%"


def shown(value: Any) -> str:
    """A computed value as it stands in a sentence."""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, str):
        return value
    if isinstance(value, tuple):
        return ", ".join(map(shown, value))
    if value is None or math.isnan(value):
        return "none"
    whole = isinstance(value, int | np.integer) or 1000 <= abs(value) < 1e7
    return (
        (f"{value:,.0f}" if whole else f"{value + 0.0:.3g}").replace("inf", "∞").replace("-", "−")
    )
