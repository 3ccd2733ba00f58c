"""Measure review's detection of injected label noise: python -m benchmarks.planted."""

import random
from statistics import mean

from benchmarks.processes import (
    BASELINES_MODULE,
    BENCHMARK_DIRECTORY,
    PROJECT_DIRECTORY,
    run_commands,
)
from benchmarks.texts import Rows, load_public_datasets, write_lines
from polarity_io.errors import run_program

DATASET_NAMES = ("cr", "mpqa", "sst2", "phrasebank", "trec6", "waimai")
ROW_COUNT = 2_000
MISLABELLED_ROW_COUNT = 100
SEEDS = range(5)
COMMANDS = [  # the project's, then the baseline's
    "sentiment review ../texts/label_noise.tsv --output reviewed.tsv --force",
    f"{BASELINES_MODULE} review-labelled ../texts/label_noise.tsv reviewed.tsv",
]


def inject_label_noise(rows: Rows, seed: int) -> set[int]:
    """Write a sample of the rows, with some labels changed at random.

    Return the indices of the mislabelled rows within the sample.
    """
    rng = random.Random(seed)
    sample = rng.sample(rows, ROW_COUNT)
    labels = {label for label, _ in sample}
    mislabelled_indices = rng.sample(range(ROW_COUNT), MISLABELLED_ROW_COUNT)
    for i in mislabelled_indices:
        label, text = sample[i]
        sample[i] = rng.choice(sorted(labels - {label})), text
    write_lines(BENCHMARK_DIRECTORY / "texts/label_noise.tsv", map("\t".join, sample))
    return set(mislabelled_indices)


def measure_detection(command: str, mislabelled_indices: set[int]) -> tuple[int, float]:
    """Run a review; return the number of mislabelled rows detected, and the seconds.

    A row is detected if its doubt is among the MISLABELLED_ROW_COUNT highest.
    """
    seconds = run_commands([command], PROJECT_DIRECTORY).seconds
    table = (PROJECT_DIRECTORY / "reviewed.tsv").read_text("utf-8")
    header, *rows = (line.split("\t") for line in table.split("\n")[:-1])
    doubts = [float(row[header.index("doubt")] or 0) for row in rows]
    ranked_indices = sorted(range(ROW_COUNT), key=lambda i: -doubts[i])
    flagged_indices = ranked_indices[:MISLABELLED_ROW_COUNT]
    return len(mislabelled_indices.intersection(flagged_indices)), seconds


def format_row(name: str, runs: list[list[tuple[int, float]]]) -> str:
    """Return a table row of the means over the runs.

    Each run has one result of measure_detection() per element of COMMANDS.
    """
    results_by_command = list(zip(*runs, strict=True))
    project_count, baseline_count = (
        mean(count for count, _ in results) for results in results_by_command
    )
    project_seconds, baseline_seconds = (
        mean(seconds for _, seconds in results) for results in results_by_command
    )
    return (
        f"| {name} | {project_count:.1f} in {project_seconds:.2f} s "
        f"| {baseline_count:.1f} in {baseline_seconds:.2f} s "
        f"| {baseline_seconds / project_seconds:.1f}× |"
    )


def main() -> None:
    """Print a table row for each of DATASET_NAMES, and one for their mean."""
    datasets = load_public_datasets()
    if not datasets.keys() >= set(DATASET_NAMES):
        names = ", ".join(DATASET_NAMES)
        print(f"The injected label noise benchmark needs {names} in handout/texts/.")
        return
    print("\n| Dataset | sentiment | scikit-learn | Speedup |")
    print("| --- |" + " ---: |" * 3)
    all_runs = []
    for name in DATASET_NAMES:
        train_rows, _ = datasets[name]
        runs = []
        for seed in SEEDS:
            mislabelled_indices = inject_label_noise(train_rows, seed)
            runs.append(
                [
                    measure_detection(command, mislabelled_indices)
                    for command in COMMANDS
                ]
            )
        print(format_row(name, runs), flush=True)
        all_runs += runs
    print(format_row("Mean", all_runs))


if __name__ == "__main__":
    run_program(main)
