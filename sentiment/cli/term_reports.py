"""Build the reports of `explain` and `words`, which list terms with their weights."""

from itertools import islice

import numpy as np

from sentiment.cli.reports import Rows
from sentiment.model.classifier import Model
from sentiment.model.softmax import expand_binary_logits
from sentiment.terms.keys import format_terms

MAX_LISTED_TERMS = 15


def format_term(term: str) -> list[str]:
    """Return the term's cell and, for a prefix, a cell that explains it."""
    prefix = term.removesuffix("*")
    if prefix == term or not prefix or " " in prefix:  # "*" is also a word by itself
        return [term]
    return [term, f'(any word that starts with "{prefix}")']


def report_explanation(model: Model, text: str) -> Rows:
    """Yield the report of `sentiment explain`."""
    label, probability, runner_up, contributions, bias = model.explain(text)
    yield [label, f"{probability:.4f}"]
    if not contributions:
        yield ["No term of this text is known, so the prediction is the bias alone."]
        return
    yield ["weight", f"toward {label}, against {runner_up}"]
    for term, weight in islice(contributions.items(), MAX_LISTED_TERMS):
        yield [f"{weight:+.4f}", *format_term(term)]
    if remaining := list(contributions.values())[MAX_LISTED_TERMS:]:
        yield [f"{sum(remaining):+.4f}", f"({len(remaining):,} weaker terms)"]
    yield [f"{bias:+.4f}", "(the bias)"]


def report_top_terms(model: Model, term_count: int) -> Rows:
    """Yield the report of `sentiment words`.

    A listed weight is the term's weight for the label minus its mean for the others.
    """
    weights = expand_binary_logits(model.weights.term_weights)
    totals = weights.sum(axis=1)
    for label, column in zip(model.label_names, weights.T, strict=True):
        margins = column - (totals - column) / (len(model.label_names) - 1)
        count = min(term_count, np.sum(margins > 0))
        top_indices = np.argsort(-margins, kind="stable")[:count]
        terms = format_terms(model.vocabulary[top_indices], model.tokens, model.version)
        for term, margin in zip(terms, margins[top_indices], strict=True):
            yield [label, f"{margin:.4f}", *format_term(term)]
