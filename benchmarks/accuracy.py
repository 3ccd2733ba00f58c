"""Compare the classifier's accuracy and run time with those of its baselines."""

import random
from collections import Counter
from functools import partial
from statistics import mean
from typing import NamedTuple

from benchmarks.cases import build_classifier_commands
from benchmarks.processes import BENCHMARK_DIRECTORY, PROJECT_DIRECTORY, run_commands
from benchmarks.recurring import (
    RECURRING_DATASETS,
    REPEATED_DATASETS,
    Split,
    add_closed_tickets,
)
from benchmarks.texts import (
    Rows,
    load_language_datasets,
    load_polarity_folds,
    load_public_datasets,
    write_classifier_inputs,
)
from polarity_io.errors import run_program

IMPLEMENTATIONS = ("sentiment", "scikit-learn", "fastText")
IMBALANCED_TASK = "9 positive to 1 negative"
RECURRING_SEEDS = range(5)


class Metrics(NamedTuple):
    """The results of one implementation on one task."""

    accuracy: float
    minority_recall: float  # of the least frequent label
    mean_confidence: float  # of the predictions; 0 if no probability is printed
    mean_seconds: float  # to train and predict, per split


def build_cross_validation_splits(folds: list[Rows]) -> list[Split]:
    """Return a split for each fold, in which it is the test set."""
    return [([*other for other in folds if other is not fold], fold) for fold in folds]


def build_task_variants(folds: list[Rows]) -> dict[str, list[Split]]:
    """Return, by name, tasks with short texts, few rows or imbalance."""

    def sample_balanced_rows(rows: Rows, seed: int) -> Rows:
        classes = ([row for row in rows if row[0] == label] for label in "01")
        return [*random.Random(seed).sample(class_rows, 20) for class_rows in classes]

    truncated_folds = [
        [(label, " ".join(text.split()[-25:])) for label, text in fold]
        for fold in folds
    ]
    imbalanced_folds = [
        [row for i, row in enumerate(fold) if row[0] == "1" or i % 9 == 4]
        for fold in folds
    ]
    return {
        "Each review's last 25 words": build_cross_validation_splits(truncated_folds),
        "40 training reviews": [
            (sample_balanced_rows(train_rows, seed), test_rows)
            for seed, (train_rows, test_rows) in enumerate(
                build_cross_validation_splits(folds)
            )
        ],
        IMBALANCED_TASK: build_cross_validation_splits(imbalanced_folds),
    }


def build_recurring_tasks(sst2: Split | None) -> dict[str, list[Split]]:
    """Return, by name, each generated dataset with each of RECURRING_SEEDS."""
    generators = REPEATED_DATASETS | RECURRING_DATASETS
    if sst2:
        generators["sst2 with one template"] = partial(add_closed_tickets, sst2=sst2)
    return {
        name: [generate(random.Random(seed)) for seed in RECURRING_SEEDS]
        for name, generate in generators.items()
    }


def evaluate_implementation(
    implementation: str, splits: list[Split], is_tokenized: bool, options: str = ""
) -> Metrics:
    """Train and predict as whole processes, and pool the results over the splits.

    `is_tokenized` is whether spaces already separate the tokens of the texts.
    """
    true_labels = []
    predictions: list[list[str]] = []  # each is [label] or [label, probability]
    seconds = []
    for train_rows, test_rows in splits:
        write_classifier_inputs(
            BENCHMARK_DIRECTORY / "texts/accuracy", train_rows, test_rows, is_tokenized
        )
        train_command, predict_command = build_classifier_commands(
            implementation, "accuracy", fasttext_epoch_count=25
        )
        commands = [f"{train_command} {options}", predict_command]
        seconds.append(run_commands(commands, PROJECT_DIRECTORY).seconds)
        output = (PROJECT_DIRECTORY / "stdout").read_text("utf-8")
        predictions += map(str.split, output.replace("__label__", "").splitlines())
        true_labels += [label for label, _ in test_rows]
    correctness = [
        prediction[0] == label
        for prediction, label in zip(predictions, true_labels, strict=True)
    ]
    minority_label = Counter(true_labels).most_common()[-1][0]
    has_probabilities = len(predictions[0]) > 1
    return Metrics(
        accuracy=mean(correctness),
        minority_recall=mean(
            is_correct
            for is_correct, label in zip(correctness, true_labels, strict=True)
            if label == minority_label
        ),
        mean_confidence=mean(float(prediction[1]) for prediction in predictions)
        if has_probabilities
        else 0,
        mean_seconds=mean(seconds),
    )


def compare_implementations(
    tasks: dict[str, list[Split]], is_tokenized: bool
) -> list[list[Metrics]]:
    """Print a table, and return each task's metrics in IMPLEMENTATIONS order."""
    print(f"\n| Dataset | {' | '.join(IMPLEMENTATIONS)} | Mean confidence, sentiment |")
    print("| --- |" + " ---: |" * 4)
    results_by_task = []
    for name, splits in tasks.items():
        results = [
            evaluate_implementation(implementation, splits, is_tokenized)
            for implementation in IMPLEMENTATIONS
        ]
        cells = [
            f"{metrics.accuracy:.2%} in {metrics.mean_seconds:.1f} s"
            for metrics in results
        ]
        cells.append(f"{results[0].mean_confidence:.1%}")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
        results_by_task.append(results)
    return results_by_task


def print_minority_recalls(results: list[Metrics]) -> None:
    recalls = (f"{metrics.minority_recall:.0%}" for metrics in results)
    print("\nRecall of the rarest label:", *recalls)


def main() -> None:
    if datasets := load_public_datasets():
        tasks = {name: [split] for name, split in datasets.items()}
        results_by_task = compare_implementations(tasks, is_tokenized=False)
        mean_accuracies = [
            mean(metrics.accuracy for metrics in results)
            for results in zip(*results_by_task, strict=True)
        ]
        print("| Mean |", *(f"{accuracy:.2%} |" for accuracy in mean_accuracies), "|")
    if languages := load_language_datasets():
        tasks = {name: [split] for name, split in languages.items()}
        compare_implementations(tasks, is_tokenized=False)
    tasks = build_recurring_tasks(datasets.get("sst2"))
    results_by_task = compare_implementations(tasks, is_tokenized=False)
    print_minority_recalls(results_by_task[list(tasks).index("System log")])

    folds = load_polarity_folds()
    tasks = {
        "All 2,000 reviews": build_cross_validation_splits(folds),
        **build_task_variants(folds),
    }
    print_minority_recalls(compare_implementations(tasks, is_tokenized=True)[-1])
    balanced_metrics = evaluate_implementation(
        "sentiment", tasks[IMBALANCED_TASK], is_tokenized=True, options="--balance"
    )
    print(
        f"With --balance: {balanced_metrics.minority_recall:.0%}, "
        f"at an accuracy of {balanced_metrics.accuracy:.2%}"
    )


if __name__ == "__main__":
    run_program(main)
