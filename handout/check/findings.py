"""The checker's findings, and the format rules that apply to every output file."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple


class Code(Enum):
    """The kind of a finding."""

    # Execution
    MISSING_SCRIPT = auto()
    SYNTAX = auto()
    THIRD_PARTY_IMPORT = auto()
    CRASH = auto()
    TIMEOUT = auto()
    INCONCLUSIVE_TIMEOUT = auto()  # the script mostly waited, as on a busy machine
    MISSING_OUTPUT = auto()
    DICTIONARY_SIZE = auto()

    # Any output file
    FORMAT = auto()

    # Features
    ROW_COUNT = auto()
    UNRELATED_ROWS = auto()
    INDEX_OFFSET = auto()
    ROW_LABEL = auto()
    EXTRA_WORD = auto()
    MISSING_WORD = auto()
    DUPLICATE_FEATURE = auto()
    FEATURE_VALUE = auto()
    FEATURE_ORDER = auto()

    # Learning
    LABEL_COUNT = auto()
    WRONG_LABELS = auto()
    LEARNING = auto()  # a probe's basic assumption about training fails
    DROPPED_FEATURE = auto()
    SKIPPED_EXAMPLE = auto()
    BIAS = auto()
    EXAMPLE_ORDER = auto()
    FIXED_EPOCHS = auto()
    EPOCH_COUNT = auto()
    LATER_EPOCHS = auto()
    RESIDUAL = auto()
    UPDATE = auto()
    STEP_RULE = auto()  # the step size of another semester's handout
    STEP_SIZE = auto()

    # Error rates
    WRONG_METRICS = auto()
    METRICS_OF_WRONG_LABELS = auto()

    # A probe or a comparison was skipped
    UNCHECKED = auto()
    UNCHECKED_METRICS = auto()


class Category(Enum):
    """The line of the summary that a finding counts toward."""

    CONTENT = auto()  # wrong features from feature.py, or wrong learning in lr.py
    METRICS = auto()  # wrong error rates for the script's own labels
    FORMAT = auto()
    EXECUTION = auto()  # the script fails here, or would fail on the autograder
    NOTE = auto()  # not an error


class Finding(NamedTuple):
    """One way in which a script's behaviour differs from the assignment's."""

    code: Code
    observation: str
    diagnosis: str = ""  # empty unless the evidence identifies the bug
    category: Category = Category.CONTENT
    missing_name: str = ""  # the word that a row omits, or a module that is not found
    variant: str = ""  # distinguishes findings of one code, such as two format rules

    @property
    def key(self) -> tuple[Code, str, str]:
        """The report prints only the first of a script's findings with equal keys."""
        return self.code, self.variant, self.diagnosis

    def add_context(self, context: str) -> Finding:
        """Return a copy with a prefix, such as a file name, on its observation."""
        return self._replace(observation=f"{context}: {self.observation}")


class FormatRule(NamedTuple):
    """A regular expression that matches a format error, and the text to report."""

    pattern: str
    problem: str  # follows "line N"; {!r} is the matched text, {line!r} its line
    expected: str


COMMON_FORMAT_RULES = [
    FormatRule(r"\A\ufeff", "starts with a byte-order mark", "UTF-8 without one"),
    FormatRule(r"\r", "ends in a carriage return", "only '\\n'"),
    FormatRule(r"\t\r?$(?!\Z)|\t\Z", "ends in a tab", "no trailing whitespace"),
    FormatRule(r" \r?$", "ends in a space", "no trailing whitespace"),
    FormatRule(r"^\r?\n", "is empty", "no empty lines"),
    FormatRule(r"[^\n]\Z", "has no final newline", "'\\n' after every line"),
]


def build_format_finding(variant: str, message: str) -> Finding:
    observation = f"format error: {message}"
    return Finding(Code.FORMAT, observation, category=Category.FORMAT, variant=variant)


def check_format(
    text: str, file_kind: str, rules: list[FormatRule]
) -> Iterator[Finding]:
    """Yield the first violation of each of `rules` and of the common rules.

    Each `file_kind` has its own findings, since different code writes each kind.
    """
    for rule in rules + COMMON_FORMAT_RULES:
        if match := re.search(rule.pattern, text, re.MULTILINE):
            line_number = text.count("\n", 0, match.start()) + 1
            line = text.split("\n")[line_number - 1][:60]
            problem = rule.problem.format(match[0].strip()[:30], line=line)
            message = f"line {line_number} {problem}; expected {rule.expected}"
            yield build_format_finding(f"{file_kind} {rule.pattern}", message)
