"""Check lr.py's label and metrics files, for format and for content separately."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from handout.check.findings import (
    Category,
    Code,
    Finding,
    FormatRule,
    build_format_finding,
    check_format,
)

NUMBER_PATTERN = re.compile(r"-?\d+(?:\.(\d*))?(?:e[-+]?\d+)?")
LABEL_FORMAT_RULES = [
    FormatRule(r"^[01]\.0*(e\+0+)?(?=\s|\Z)", "is {line!r}", "0 or 1"),
    FormatRule(r"True|False", "is {line!r}", "0 or 1"),
    FormatRule(r"[][,]|\d[ \t]+\d", "is {line!r}", "only one label per line"),
    FormatRule(r"0\.0*[1-9]\d*", "is {line!r}", "the label 0 or 1, not a probability"),
    FormatRule(r"\A[01]{2,}$", "is {line!r}", "a newline after each label"),
    FormatRule(r"-1", "is {line!r}", "0 or 1"),
]
LIST_PATTERN = re.compile(r".*|\w*\(?\[+[^][]*\]+.*")  # one line, or a printed array
METRICS_TEMPLATE = "error(train): #\nerror(test): #"  # each # is a number


class ReportedMetric(NamedTuple):
    """A number as the metrics file states it."""

    text: str
    decimal_count: int

    def is_close_to(self, value: float) -> bool:
        """Return whether `value` rounds to this number, at two to six decimals."""
        resolution = 10.0 ** -min(max(self.decimal_count, 2), 6)
        return abs(float(self.text) - value) <= 0.501 * resolution


def parse_labels(text: str) -> list[int]:
    """Return the labels in `text`, which may be floats, booleans or probabilities."""
    if re.fullmatch(r"[01]+\s*", text):  # no separators
        return list(map(int, text.strip()))
    numeric_text = text.replace("True", "1").replace("False", "0")
    numeric_text = re.sub(r"(int|float)\d+", "", numeric_text)  # as in np.int64(1)
    matches = NUMBER_PATTERN.finditer(numeric_text)
    return [int(float(match[0]) > 0.5) for match in matches]


def parse_metrics(text: str) -> list[ReportedMetric]:
    return [
        ReportedMetric(match[0], len(match[1] or ""))
        for match in NUMBER_PATTERN.finditer(text)
    ]


def find_invalid_line(text: str) -> Finding | None:
    """Report the first line without exactly one value, unless `text` is a list.

    In "[0.25]: 1", either value could be the label, so the labels cannot be counted.
    """
    if LIST_PATTERN.fullmatch(text.strip()):
        return None
    for line_number, line in enumerate(text.split("\n"), 1):
        if line.strip() and len(parse_labels(line)) != 1:
            message = f"line {line_number} is {line[:60]!r}; expected only 0 or 1"
            return build_format_finding("invalid label", message)
    return None


def check_label_format(text: str) -> Iterator[Finding]:
    if finding := find_invalid_line(text):
        yield finding
    yield from check_format(text, "labels", [] if finding else LABEL_FORMAT_RULES)


def check_labels(text: str, expected: list[int]) -> Iterator[Finding]:
    yield from check_label_format(text)
    actual = parse_labels(text)
    if len(actual) != len(expected):
        if find_invalid_line(text):
            observation = "its labels are not checked, as not every line has one"
            yield Finding(Code.UNCHECKED, observation, category=Category.NOTE)
            return
        observation = f"it has {len(actual):,} labels for {len(expected):,} examples"
        yield Finding(Code.LABEL_COUNT, observation)
    pairs = enumerate(zip(actual, expected, strict=False), 1)
    if wrong_rows := [row_number for row_number, (a, b) in pairs if a != b]:
        yield Finding(
            Code.WRONG_LABELS,
            f"{len(wrong_rows):,} of {len(expected):,} labels differ, "
            f"starting at review {wrong_rows[0]}",
        )


def check_metrics_format(text: str) -> Iterator[Finding]:
    yield from check_format(text, "metrics", [])
    lines = [line.rstrip() for line in text.removeprefix("\ufeff").split("\n")]
    stripped_text = "\n".join(filter(None, lines))
    if NUMBER_PATTERN.sub("#", stripped_text) != METRICS_TEMPLATE:
        yield build_format_finding(
            "metrics template",
            f"it contains {stripped_text[:80]!r}; expected two lines "
            "like 'error(train): 0.092500', for train and then test",
        )
    for metric in parse_metrics(text):
        if metric.decimal_count != 6:
            yield build_format_finding(
                "decimals",
                f"{metric.text[:30]!r} does not have six decimals; "
                "write f'{error:.6f}', not str(error) or round(error, 6)",
            )
            break


def check_metrics(
    text: str, predictions: list[list[int]], true_labels: list[list[int]]
) -> Iterator[Finding]:
    """Check the metrics file `text` against the script's own `predictions`.

    `predictions` and `true_labels` each hold the train and the test labels.
    """
    yield from check_metrics_format(text)
    metrics = parse_metrics(text)
    if len(metrics) == 2 and list(map(len, predictions)) == list(map(len, true_labels)):
        pairs = zip(predictions, true_labels, strict=True)
        error_rates = np.array([np.mean(np.not_equal(*pair)) for pair in pairs])
        yield from check_error_rates(metrics, error_rates)
    else:
        observation = "its error rates cannot be compared with its labels"
        yield Finding(Code.UNCHECKED_METRICS, observation, category=Category.NOTE)


def check_error_rates(
    metrics: list[ReportedMetric], error_rates: np.ndarray
) -> Iterator[Finding]:
    """Diagnose reported numbers that are not the train and test `error_rates`."""

    def matches_metrics(values: np.ndarray) -> bool:
        return all(map(ReportedMetric.is_close_to, metrics, values, strict=True))

    if matches_metrics(error_rates):
        return
    accuracies = 1 - error_rates
    hypotheses = {
        "it reports the accuracy; expected the error rate": accuracies,
        "it reports the error in percent; expected a fraction": 100 * error_rates,
        "it reports the accuracy in percent; expected the error rate": 100 * accuracies,
        "it reports the test error first; expected train first": error_rates[::-1],
    }
    diagnoses = (text for text, values in hypotheses.items() if matches_metrics(values))
    actual = " and ".join(metric.text[:30] for metric in metrics)
    expected = " and ".join(f"{error_rate:.6f}" for error_rate in error_rates)
    observation = f"it reports {actual}, but its own labels have error rates {expected}"
    yield Finding(
        Code.WRONG_METRICS, observation, next(diagnoses, ""), Category.METRICS
    )
