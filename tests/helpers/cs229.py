"""Tables and helpers that the CS229 tests share."""

import re

import numpy as np

NON_SEPARABLE_TABLE = "x_1,y\n1,0\n2,1\n3,0\n4,1\n"


def load_csv(path):
    return np.loadtxt(path, delimiter=",", skiprows=1)


def get_split_paths(directory, prefix, splits=("train", "valid")):
    """Return paths such as `directory`/poisson/train.csv for the `prefix` poisson/."""
    return [directory / f"{prefix}{split}.csv" for split in splits]


def get_posonly_paths(directory):
    return get_split_paths(directory, "posonly/", ("train", "valid", "test"))


def parse_report_values(report, name):
    """Return the numbers after "=" on the line of `report` that starts with `name`."""
    values = re.search(rf"^{name}[^=\n]*= (.*)", report, re.MULTILINE)[1]
    return np.array([float(value) for value in values.strip("()").split(",")])
