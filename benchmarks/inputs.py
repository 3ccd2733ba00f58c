"""Write the speed benchmark's inputs: python -m benchmarks.inputs OUTPUT_DIRECTORY."""

import csv
import random
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from benchmarks.texts import (
    Rows,
    load_polarity_folds,
    load_public_datasets,
    write_classifier_inputs,
    write_lines,
)
from cs229.experiments import synthetic
from cs229.safeguards.arrays import compute_sigmoid
from handout.rebuild import HANDOUT, SPLITS

BULK_TEXT_COUNT = 300_000
REVIEW_ROW_COUNT = 50_000
REVIEW_LABELLED_ROW_COUNT = 2_000


def read_handout_lines(relative_path: str) -> list[str]:
    return (HANDOUT / relative_path).read_text("utf-8").split("\n")[:-1]


def split_sentences(lines: list[str]) -> list[str]:
    """Split each `label<TAB>review` line into one such line per sentence."""
    return [
        f"{line[0]}\t{sentence}"
        for line in lines
        for sentence in line[2:].split(" . ")
        if sentence.strip()
    ]


def write_homework_inputs(output_directory: Path) -> None:
    """Write the inputs of feature.py and lr.py, with a copy for Vowpal Wabbit."""
    shutil.copy(HANDOUT / "dict.txt", output_directory)
    rng = random.Random(0)
    for split in SPLITS:
        large_lines = read_handout_lines(f"largedata/{split}_data.tsv")
        write_lines(
            output_directory / f"small/{split}",
            read_handout_lines(f"smalldata/{split}_data.tsv"),
        )
        write_lines(output_directory / f"large/{split}", large_lines)
        write_lines(output_directory / f"tenfold/{split}", large_lines * 10)
        write_lines(
            output_directory / f"sentences/{split}", split_sentences(large_lines)
        )
        rows = [
            row.split()
            for row in read_handout_lines(f"largeoutput/model1_formatted_{split}.tsv")
        ]
        write_lines(output_directory / f"binary/{split}", map("\t".join, rows))
        write_lines(
            output_directory / f"vw/{split}",
            (f"{2 * int(y) - 1} | {' '.join(x)}" for y, *x in rows),
        )
        sorted_rows = (
            (y, sorted(int(cell[:-2]) for cell in cells)) for y, *cells in rows
        )
        real_valued_rows = (
            [y, *(f"{j}:{rng.random():.4f}" for j in indices)]
            for y, indices in sorted_rows
        )
        write_lines(
            output_directory / f"real_valued/{split}", map("\t".join, real_valued_rows)
        )


def rotate_words(text: str, offset: int) -> str:
    """'a b c' with an `offset` of 1  ->  'b c a'"""
    words = text.split()
    return " ".join(words[offset:] + words[:offset])


def add_channel_labels(rows: Rows) -> Rows:
    """Return each row twice, with a random channel added to its label and text.

    There are three channels, so the number of distinct labels triples.
    """
    rng = random.Random(0)
    return [
        (f"{label}@{channel}", f"{text} (sent from the {channel})")
        for label, text in rows
        for channel in rng.sample(["app", "website", "branch"], 2)
    ]


def generate_distinct_texts(texts: list[str]) -> list[str]:
    """Return BULK_TEXT_COUNT distinct texts, each a sample with two words swapped."""
    rng = random.Random(0)
    distinct_texts: dict[str, None] = {}
    while len(distinct_texts) < BULK_TEXT_COUNT:
        words = rng.choice(texts).split()
        i, j = rng.choices(range(len(words)), k=2)
        words[i], words[j] = words[j], words[i]
        distinct_texts[" ".join(words)] = None
    return list(distinct_texts)


def write_table(
    path: Path, header: list[str], rows: Iterable[Iterable[object]]
) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def write_bulk_inputs(stem: Path, rows: Rows, is_tokenized: bool) -> None:
    """Write the training rows, and BULK_TEXT_COUNT texts as lines and as a table."""
    texts = generate_distinct_texts([text for _, text in rows])
    write_classifier_inputs(stem, rows, [("", text) for text in texts], is_tokenized)
    write_table(stem.with_suffix(".csv"), ["id", "text"], enumerate(texts, 1))


def write_partly_labelled_table(path: Path, rows: Rows) -> None:
    """Write a sample of the rows, with labels on only the first of them."""
    sample = enumerate(random.Random(0).sample(rows, REVIEW_ROW_COUNT))
    records = (
        [i + 1, text, label if i < REVIEW_LABELLED_ROW_COUNT else ""]
        for i, (label, text) in sample
    )
    write_table(path, ["id", "text", "label"], records)


def write_text_inputs(output_directory: Path) -> None:
    """Write the inputs of the classifier's commands, from banking77 too if present."""
    rows = [*fold for fold in load_polarity_folds()]
    sentence_rows = [
        (row[0], row[2:])
        for row in split_sentences([f"{label}\t{text}" for label, text in rows])
    ]
    rows_by_dataset = {"forty": rows[::50], "corpus": rows, "sentences": sentence_rows}
    # The classifier deduplicates its training texts, so each repetition is rotated.
    rows_by_dataset["tenfold"] = [
        (label, rotate_words(text, offset))
        for offset in range(10)
        for label, text in rows
    ]
    for name, dataset_rows in rows_by_dataset.items():
        write_classifier_inputs(
            output_directory / f"texts/{name}",
            dataset_rows,
            dataset_rows,
            is_tokenized=True,
        )
    write_bulk_inputs(output_directory / "texts/bulk", sentence_rows, is_tokenized=True)
    write_partly_labelled_table(
        output_directory / "texts/partly_labelled.csv", sentence_rows
    )
    if "banking77" in (datasets := load_public_datasets()):
        write_bulk_inputs(
            output_directory / "texts/bulk77",
            datasets["banking77"][0],
            is_tokenized=False,
        )
        write_classifier_inputs(
            output_directory / "texts/banking77",
            *datasets["banking77"],
            is_tokenized=False,
        )
        train_rows, test_rows = map(add_channel_labels, datasets["banking77"])
        write_classifier_inputs(
            output_directory / "texts/banking231",
            train_rows,
            test_rows,
            is_tokenized=False,
        )


def write_cs229_inputs(output_directory: Path) -> None:
    """Copy the course's tables, and generate large ones in several CSV dialects."""
    if (HANDOUT / "cs229").exists():
        shutil.copytree(
            HANDOUT / "cs229", output_directory / "course", dirs_exist_ok=True
        )
    else:
        print(
            "handout/cs229/ is missing, so the 'course data' cases use synthetic data."
        )
        synthetic.write_datasets(output_directory / "course")

    def write_numeric_table(
        name: str,
        header: list[str],
        columns: list[np.ndarray],
        significant_digits: int = 6,
    ) -> Path:
        """Write the table `name` of the current split, and return its path."""
        path = output_directory / f"{name}_{split}.csv"
        np.savetxt(
            path,
            np.column_stack(columns),
            f"%.{significant_digits}g",
            ",",
            header=",".join(header),
            comments="",
        )
        return path

    rng = np.random.default_rng(0)
    theta = rng.normal(0, 0.3, 20)
    feature_names = [f"x_{j}" for j in range(1, 21)]
    for split, row_count in {"train": 200_000, "valid": 20_000}.items():
        x = rng.normal(size=(row_count, 20))
        t = rng.random(row_count) < compute_sigmoid(x @ theta)
        csv_text = write_numeric_table(
            "classes", [*feature_names, "y"], [x, t]
        ).read_text()
        (output_directory / f"semicolons_{split}.csv").write_text(
            csv_text.replace(",", ";").replace(".", ",")
        )
        yes_no_text = csv_text.replace(",0\n", ",no\n").replace(",1\n", ",yes\n")
        (output_directory / f"yes_no_{split}.csv").write_text(yes_no_text)
        write_numeric_table(
            "digits", [*feature_names, "y"], [x, t], significant_digits=17
        )
        write_numeric_table(
            "posonly",
            [*feature_names, "t", "y"],
            [x, t, t * (rng.random(row_count) < 0.2)],
        )
        write_numeric_table(
            "counts", [*feature_names, "y"], [x, rng.poisson(np.exp(1 + x @ theta / 2))]
        )
        write_numeric_table(
            "sine", ["x", "y"], [*synthetic.generate_sine_data(rng, row_count).values()]
        )


if __name__ == "__main__":
    for write_inputs in (write_homework_inputs, write_text_inputs, write_cs229_inputs):
        write_inputs(Path(sys.argv[1]))
