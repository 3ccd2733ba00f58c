"""Load labelled texts, and write them in each classifier's input format."""

import csv
import random
from collections.abc import Iterable
from pathlib import Path

import feature
from handout import corpus
from handout.rebuild import HANDOUT
from sentiment.model.serialization import FORMAT_VERSION
from sentiment.terms.words import split_words

Rows = list[tuple[str, str]]  # (label, text) pairs


def load_polarity_folds() -> list[Rows]:
    """Return the polarity corpus's ten standard folds, read from the course's files."""
    text_by_name: dict[str, str] = {}
    for path, names in corpus.get_split_review_ids().items():
        rows = feature.read_reviews(str(HANDOUT / path), lowercase=False)
        text_by_name |= {
            name: " ".join(words) for name, (_, words) in zip(names, rows, strict=True)
        }
    folds: list[Rows] = [[] for _ in range(10)]
    for name in sorted(text_by_name):  # for example, pos/cv312 is in fold 3
        folds[int(name[-3])].append(
            ("1" if name.startswith("pos") else "0", text_by_name[name])
        )
    return folds


def read_rows(path: Path) -> Rows:
    """Read a `label,text` CSV file, and normalize the white space of its texts."""
    with path.open(encoding="utf-8", newline="") as file:
        return [
            (row["label"], " ".join(row["text"].split()))
            for row in csv.DictReader(file)
        ]


def load_datasets(directory: Path) -> dict[str, tuple[Rows, Rows]]:
    """Return the rows of each NAME_train.csv and NAME_test.csv, by NAME."""
    datasets = {}
    for train_path in sorted(directory.glob("*_train.csv")):
        name = train_path.name.removesuffix("_train.csv")
        test_path = directory / f"{name}_test.csv"
        datasets[name] = read_rows(train_path), read_rows(test_path)
    return datasets


def load_public_datasets() -> dict[str, tuple[Rows, Rows]]:
    """Load the English and Chinese datasets, which the mean accuracy is taken over."""
    return load_datasets(HANDOUT / "texts")


def load_language_datasets() -> dict[str, tuple[Rows, Rows]]:
    """Load the Korean and Thai datasets."""
    return load_datasets(HANDOUT / "texts/languages")


def write_lines(path: Path, lines: Iterable[str]) -> None:
    """Write one line per string, creating the directory if necessary."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")


def write_classifier_inputs(
    stem: Path, train_rows: Rows, test_rows: Rows, is_tokenized: bool
) -> None:
    """Write the training rows and the test texts to `stem` plus four extensions.

    The .tsv and .txt files are for sentiment and scikit-learn, and the .ft and .words
    files for fastText. fastText neither shuffles nor separates punctuation, so its
    training rows are shuffled, and it gets sentiment's words unless `is_tokenized`.
    """

    def tokenize_text(text: str) -> str:
        return text if is_tokenized else " ".join(split_words(text, FORMAT_VERSION))

    shuffled_rows = random.Random(0).sample(train_rows, len(train_rows))
    write_lines(
        stem.with_suffix(".tsv"), (f"{label}\t{text}" for label, text in train_rows)
    )
    write_lines(stem.with_suffix(".txt"), (text for _, text in test_rows))
    write_lines(
        stem.with_suffix(".ft"),
        (f"__label__{label} {tokenize_text(text)}" for label, text in shuffled_rows),
    )
    write_lines(
        stem.with_suffix(".words"), (tokenize_text(text) for _, text in test_rows)
    )
