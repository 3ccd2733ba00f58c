"""Report the columns that were read, and the rows that were not used."""

from itertools import islice

from polarity_io.names import format_name_list
from sentiment.cli.formatting import format_count, format_excerpt, quote_label
from sentiment.cli.layout import Line, Section
from sentiment.data.labels import LabelledDataset

MAX_LISTED_LABELS = 50


def report_input(dataset: LabelledDataset, is_review: bool = False) -> Section:
    source = dataset.source
    descriptions = []
    columns = zip(source.column_names, source.column_indices, strict=True)
    for role, (name, index) in zip(["text", "label"], columns, strict=True):
        yield Line([f"{role} column", name or index + 1])
        descriptions.append(
            f"{role}s from column {quote_label(name) if name else index + 1}"
        )
    yield Line((), [f"Read the {' and the '.join(descriptions)}."])
    if lines := source.table.format_preamble():
        yield Line(
            ["skipped above the header", lines], [f"Skipped {lines}, above the header."]
        )
    if count := dataset.unlabelled_count:
        cells = ["rows with no label, left out", count]
        if is_review:
            yield Line([*cells, "from training only; they were predicted"])
        else:
            yield Line(cells, [f"Left out {format_count(count, 'row')} with no label."])
    if count := dataset.textless_count:
        sentence = f"Left out {format_count(count, 'row')} with no text."
        yield Line(["rows with no text, left out", count], [sentence])

    lines_by_label = list_lines_by_label(dataset, dataset.excluded_labels)
    for label, lines in islice(lines_by_label.items(), MAX_LISTED_LABELS):
        sentence = (
            f"Left out {format_excerpt(lines)}: the label {quote_label(label)} is "
            "probably a typo or a repeated header. If not, label more such rows."
        )
        yield Line(
            ["a stray label, left out", format_excerpt(label), lines], [sentence]
        )
    if (count := len(lines_by_label) - MAX_LISTED_LABELS) > 0:
        sentence = f"Left out the rows of {format_count(count, 'more such label')}."
        yield Line(["more stray labels, left out", count], [sentence])

    lines_by_label = list_lines_by_label(dataset, dataset.long_tail_labels)
    for label, lines in islice(lines_by_label.items(), MAX_LISTED_LABELS):
        yield Line(["a rare label, learnt", format_excerpt(label), lines])
    if (count := len(lines_by_label) - MAX_LISTED_LABELS) > 0:
        yield Line(["more rare labels, learnt", count])
    if lines_by_label:
        names = format_name_list(list(lines_by_label))
        yield Line((), [f"Learnt from only one or two rows each: {names}."])


def list_lines_by_label(
    dataset: LabelledDataset, label_by_row: dict[int, str]
) -> dict[str, str]:
    """{0: 'a', 3: 'a'} below a header  ->  {'a': 'line 2, line 5'}"""
    lines_by_label: dict[str, list[str]] = {}
    for row, label in label_by_row.items():
        line = f"line {dataset.get_line_number(row)}"
        lines_by_label.setdefault(label, []).append(line)
    return {label: ", ".join(lines) for label, lines in lines_by_label.items()}
