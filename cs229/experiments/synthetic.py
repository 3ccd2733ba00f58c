"""Seeded synthetic datasets, with the file names and columns of the course's data."""

from pathlib import Path

import numpy as np

from polarity_io.writing import write_files

Columns = dict[str, np.ndarray]


def generate_gaussian_data(rng: np.random.Generator, row_count: int) -> Columns:
    """Return two Gaussian classes with a shared covariance."""
    y = rng.integers(2, size=row_count)
    x_1 = rng.normal(size=row_count) + y
    x_2 = 0.6 * x_1 + rng.normal(3, 0.7, size=row_count) - 1.6 * y
    return {"x_1": x_1, "x_2": x_2, "y": y}


def generate_skewed_data(rng: np.random.Generator, row_count: int) -> Columns:
    """Return two classes in which x_2 is log-normal."""
    columns = generate_gaussian_data(rng, row_count)
    return columns | {"x_2": np.exp(columns["x_2"])}


def generate_positive_only_data(rng: np.random.Generator, row_count: int) -> Columns:
    """Return two classes t, where y = 1 for about a fifth of the positives."""
    t = rng.integers(2, size=row_count)
    x_1, x_2 = rng.normal(size=(2, row_count)) + 2.8 * t
    return {"t": t, "x_1": x_1, "x_2": x_2, "y": t * (rng.random(row_count) < 0.2)}


def generate_count_data(rng: np.random.Generator, row_count: int) -> Columns:
    """Return Poisson counts. As in the course's data, x_1 + x_2 = 1."""
    x_1 = rng.integers(2, size=row_count)
    x_3, x_4 = rng.random((2, row_count))
    y = rng.poisson(np.exp(1 + 0.4 * x_1 + 1.5 * x_3 + 0.8 * x_4))
    return {"x_1": x_1, "x_2": 1 - x_1, "x_3": x_3, "x_4": x_4, "y": y}


def generate_sine_data(rng: np.random.Generator, row_count: int) -> Columns:
    """Return y = sin(x) plus Gaussian noise."""
    x = rng.uniform(-6, 6, size=row_count)
    return {"x": x, "y": np.sin(x) + rng.normal(0, 0.25, size=row_count)}


# Each file's generator and row count. They share one seed, so the order matters.
DATASETS = {
    "linearclass/ds1_train.csv": (generate_skewed_data, 800),
    "linearclass/ds1_valid.csv": (generate_skewed_data, 100),
    "linearclass/ds2_train.csv": (generate_gaussian_data, 800),
    "linearclass/ds2_valid.csv": (generate_gaussian_data, 100),
    "posonly/train.csv": (generate_positive_only_data, 1200),
    "posonly/valid.csv": (generate_positive_only_data, 150),
    "posonly/test.csv": (generate_positive_only_data, 150),
    "poisson/train.csv": (generate_count_data, 2500),
    "poisson/valid.csv": (generate_count_data, 250),
    "featuremaps/train.csv": (generate_sine_data, 70),
    "featuremaps/valid.csv": (generate_sine_data, 15),
    "featuremaps/small.csv": (generate_sine_data, 6),
    "linearclass/ds1_test.csv": (generate_skewed_data, 100),
}


def write_datasets(output_directory: Path) -> None:
    """Write every file of DATASETS, in the course's subdirectories."""
    rng = np.random.default_rng(0)
    files = {}
    for name, (generate_data, row_count) in DATASETS.items():
        columns = generate_data(rng, row_count)
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        path = output_directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        files[str(path)] = [",".join(map(str, row)) + "\n" for row in [columns, *rows]]
    write_files(files)
