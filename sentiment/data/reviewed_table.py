"""Format the output of review."""

from polarity_io.errors import InputError
from polarity_io.lines import is_utf_8
from sentiment.data.formats import Format
from sentiment.data.json_lines import escape_non_ascii
from sentiment.data.labels import LabelledDataset
from sentiment.data.predictions import clear_textless_rows, format_predictions
from sentiment.data.previous_review import REVIEW_COLUMNS, PreviousReview
from sentiment.data.writer import OutputOptions, TableWriter
from sentiment.model.reviewing import Review


def format_reviewed_table(
    dataset: LabelledDataset,
    review: Review,
    previous: PreviousReview | None,
    output: OutputOptions,
) -> tuple[bytes, int]:
    """Return the input table with the review's columns, in place of any previous ones.

    A delimited table keeps the input's encoding, so that the same options read it
    again. The second value is the number of cells escaped against formula injection.
    """
    reader = dataset.source.table.reader
    encoding = "utf-8" if is_utf_8(reader.encoding) else reader.encoding
    names = [name + previous.suffix for name in REVIEW_COLUMNS] if previous else []
    writer = TableWriter(
        dataset.source,
        REVIEW_COLUMNS,
        dataset.label_type,
        output,
        is_review=True,
        previous_names=names,
    )
    columns = format_predictions(
        review.model.label_names,
        review.probabilities.argmax(axis=1),
        [review.probabilities.max(axis=1), review.doubt],
    )
    columns.append([f"{x:.0f}" if x >= 0 else "" for x in review.audit.tolist()])
    columns = clear_textless_rows(columns, dataset.texts)
    text = writer.format_header() + writer.format_rows(dataset.rows, columns)
    if writer.format is Format.JSON_LINES and encoding != "utf-8":
        # JSON is always UTF-8. As ASCII, it is also valid under --encoding cp1252.
        return escape_non_ascii(text).encode(), 0
    try:
        return text.encode(encoding), writer.escaped_count
    except UnicodeEncodeError as error:  # an escape sequence in JSON can cause this
        raise InputError(
            f"{output.path}: {encoding} cannot encode {error.object[error.start]!r}; "
            f"save {reader.path} as UTF-8"
        ) from None
