"""Format the numbers and texts in a report's cells."""

from collections.abc import Iterable

import numpy as np

from polarity_io.names import sanitize_name
from sentiment.cli.layout import truncate_text

MAX_EXCERPT_LENGTH = 60


def compute_ratio(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator else np.nan


def format_fractions(values: Iterable[float]) -> list[str]:
    return ["n/a" if np.isnan(value) else f"{value:.4f}" for value in values]


def format_percentages(values: Iterable[float]) -> list[str]:
    return ["n/a" if np.isnan(value) else f"{value:.1%}" for value in values]


def format_estimate(values: Iterable[float]) -> list[str]:
    """0.71, 0.615 and 0.79  ->  '71.0%' and '61.5% to 79.0%'"""
    estimate, lower, upper = format_percentages(values)
    return [estimate, "" if estimate == "n/a" else f"{lower} to {upper}"]


def format_count(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def quote_label(name: str) -> str:
    """Quote a label or a column's name for a sentence."""
    return f"'{truncate_text(sanitize_name(name), MAX_EXCERPT_LENGTH, keeps_end=True)}'"


def format_excerpt(text: str) -> str:
    """Return the start of the text, on one line."""
    start = sanitize_name(text[: 10 * MAX_EXCERPT_LENGTH])
    if len(start) <= MAX_EXCERPT_LENGTH:
        return start
    return start[:MAX_EXCERPT_LENGTH] + "..."
