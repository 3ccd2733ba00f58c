"""Build the reports of `explain` and `words`, which list terms with their weights."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from sentiment.cli.formatting import format_fractions, quote_label
from sentiment.cli.layout import Line, Section, build_sentence
from sentiment.model.classifier import Model
from sentiment.model.softmax import expand_binary_logits
from sentiment.terms.keys import format_terms

MAX_LISTED_TERMS = 15


def describe_prefix(term: str) -> list[str]:
    """Return a cell that explains a prefix, or nothing for another term."""
    prefix = term.removesuffix("*")
    if prefix == term or not prefix or " " in prefix:  # "*" is also a word by itself
        return []
    return [f'(any word that starts with "{prefix}")']


def report_first_prefix(terms: Iterable[str]) -> Section:
    """Explain the asterisk once on a terminal, where no row does."""
    for term in islice(filter(describe_prefix, terms), 1):
        yield Line((), [f"A * marks a prefix: {term} {describe_prefix(term)[0]}."])


def report_explanation(model: Model, text: str) -> list[Section]:
    """Return the report of `sentiment explain`."""
    label, probability, rival, contributions, bias = model.explain(text)
    label, rival = (model.label_names[model.labels.index(x)] for x in (label, rival))
    sentence = (
        f"Predicted {quote_label(label)}, with a probability of {probability:.1%}."
    )
    prediction = [Line([label, f"{probability:.4f}"], [sentence])]
    if not contributions:
        sentence = "No term of this text is known, so the prediction is the bias alone."
        return [[*prediction, build_sentence(sentence)]]
    rows = list(islice(contributions.items(), MAX_LISTED_TERMS))
    if remaining := list(contributions.values())[MAX_LISTED_TERMS:]:
        rows.append((f"({len(remaining):,} weaker terms)", sum(remaining)))
    rows.append(("(the bias)", bias))
    heading = ["weight", f"toward {label}, against {rival}"]
    table = [Line(heading, ["Term", "Weight"], "<>")]
    for term, weight in rows:
        cell = f"{weight:+.4f}"
        table.append(Line([cell, term, *describe_prefix(term)], [term, cell]))
    sentence = (
        f"A positive weight favours {quote_label(label)}, and a negative one the "
        f"runner-up, {quote_label(rival)}. The weights sum to the log-odds."
    )
    notes = [Line((), [sentence]), *report_first_prefix(term for term, _ in rows)]
    return [prediction, table, notes]


def report_top_terms(model: Model, term_count: int) -> Iterator[Section]:
    """Yield the report of `sentiment words`, with a section for each label.

    A listed weight is the term's weight for the label minus its mean for the others.
    """
    weights = expand_binary_logits(model.weights.term_weights)
    totals = weights.sum(axis=1)
    listed_terms = []
    for label, column in zip(model.label_names, weights.T, strict=True):
        margins = column - (totals - column) / (len(model.label_names) - 1)
        count = min(term_count, np.sum(margins > 0))
        top_indices = np.argsort(-margins, kind="stable")[:count]
        terms = format_terms(model.vocabulary[top_indices], model.tokens, model.version)
        listed_terms += terms
        table = [Line((), [f"Terms for {label}", "Weight"], "<>")]
        for term, cell in zip(
            terms, format_fractions(margins[top_indices]), strict=True
        ):
            table.append(
                Line([label, cell, term, *describe_prefix(term)], [term, cell])
            )
        yield table if terms else ()
    yield report_first_prefix(listed_terms)
