"""Train logistic regression by SGD: the second program of CMU 10-601 Homework 4.

    p(y = 1 | x) = sigmoid(theta . x)
    J(theta)     = 1/N sum_i [ log(1 + exp(theta . x_i)) - y_i theta . x_i ]
    theta       <- theta + alpha / N * (y_i - sigmoid(theta . x_i)) x_i

Reads the output of feature.py, and imports that file. Runs on Python 3.6.
"""

import argparse
import math
import re
import sys
from functools import lru_cache
from typing import Iterator, List, Tuple

import numpy as np

import feature

# (y, indices, x): a label and a sparse vector, whose feature indices[k] has value x[k].
Example = Tuple[float, np.ndarray, np.ndarray]
Theta = np.ndarray  # shape (vocabulary_size + 1,): one weight per word, then the bias
BIAS_INDEX = -1  # every example has the value 1 at this index


def compute_sigmoid(logit: float) -> float:
    """Return 1 / (1 + exp(-`logit`))."""
    try:
        return 1.0 / (1.0 + math.exp(-logit))
    except OverflowError:  # logit < -709
        return 0.0


def take_sgd_step(theta: Theta, example: Example, alpha: float, n: int) -> None:
    """Update `theta` in place on `example`, one of `n`, at the learning rate `alpha`.

    The update is 0 wherever x is 0, so only the example's own weights are touched.
    """
    y, indices, x = example
    weights = theta[indices]
    theta[indices] = weights + alpha / n * (y - compute_sigmoid(weights.dot(x))) * x


def run_sgd(
    examples: List[Example], vocabulary_size: int, alpha: float, epoch_count: int
) -> Iterator[Theta]:
    """Yield theta = 0, then theta after each of `epoch_count` epochs on `examples`.

    Each item is the same array of `vocabulary_size` + 1 weights, updated in place.
    """
    theta = np.zeros(vocabulary_size + 1)
    yield theta
    for _ in range(epoch_count):
        with np.errstate(all="ignore"):  # compute_logits() reports an overflow
            for example in examples:
                take_sgd_step(theta, example, alpha, len(examples))
        yield theta


@np.errstate(all="ignore")
def compute_logits(theta: Theta, examples: List[Example]) -> np.ndarray:
    """Return `theta` . x for each of the N `examples`, with shape (N,)."""
    logits = np.array([theta[indices].dot(x) for _, indices, x in examples])
    if not np.isfinite(logits).all():
        hint = "reduce --learning-rate or the feature values"
        raise OverflowError(f"the weights overflow; {hint}")
    return logits


def get_labels(examples: List[Example]) -> np.ndarray:
    """Return y for each of the N `examples`, with shape (N,)."""
    return np.array([y for y, _, _ in examples])


def compute_nll(theta: Theta, examples: List[Example]) -> float:
    """Return J(`theta`), the average negative log-likelihood of `examples`."""
    logits = compute_logits(theta, examples)
    losses = np.logaddexp(0, logits) - get_labels(examples) * logits
    return float(np.sum(losses / len(examples)))


def predict_labels(theta: Theta, examples: List[Example]) -> np.ndarray:
    """Return 1 for the `examples` with `theta` . x > 0, or p > 0.5, and otherwise 0."""
    return (compute_logits(theta, examples) > 0).astype(int)


def compute_error_rate(predictions: np.ndarray, examples: List[Example]) -> float:
    """Return the fraction of `predictions` that differ from the `examples`' labels."""
    return float(np.mean(predictions != get_labels(examples)))


def main() -> None:
    args = parse_arguments()
    vocabulary_size = max(feature.read_dictionary(args.dict_input).values()) + 1
    train, valid, test = (read_examples(path, vocabulary_size) for path in args.inputs)

    history = ["epoch,train_nll,valid_nll"]
    thetas = run_sgd(train, vocabulary_size, args.learning_rate, args.num_epoch)
    for epoch, theta in enumerate(thetas):
        show_progress(epoch, args.num_epoch)
        if args.history:
            train_nll, valid_nll = compute_nll(theta, train), compute_nll(theta, valid)
            history.append(f"{epoch},{train_nll:.6f},{valid_nll:.6f}")

    train_predictions = predict_labels(theta, train)
    test_predictions = predict_labels(theta, test)
    metrics = [
        f"error(train): {compute_error_rate(train_predictions, train):.6f}",
        f"error(test): {compute_error_rate(test_predictions, test):.6f}",
    ]
    contents = [train_predictions.tolist(), test_predictions.tolist(), metrics, history]
    feature.write_files(zip(args.outputs, contents))  # --history adds the fourth path


# The rest of this file is input and argument parsing.

FEATURE_PATTERN = (
    r"[0-9]{1,15}:[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
)
INVALID_FIELD_PATTERN = re.compile(rf"(?<!\S)(?!{FEATURE_PATTERN}(?!\S))\S+", re.ASCII)
BINARY_FEATURES_PATTERN = re.compile(r"(?:[0-9]{1,15}:1\t)*")
# Examples of equal length share one array of ones, which halves the memory.
get_shared_ones = lru_cache(maxsize=None)(np.ones)


def parse_features(text: str) -> Tuple[np.ndarray, np.ndarray]:
    """Return the indices and the values of the features in `text`, after the bias.

    "7:1<TAB>2:0.5"  ->  [BIAS_INDEX, 7, 2], [1, 1, 0.5]
    """
    if BINARY_FEATURES_PATTERN.fullmatch(text + "\t"):  # as feature.py writes them
        # np.fromstring reads the numbers between separators, here ":1" and whitespace,
        # so "7:1<TAB>2:1" gives [7, 2], five times as fast as split() and int().
        indices = np.fromstring(f"{BIAS_INDEX}:1 {text}", dtype=np.intp, sep=":1")
        return indices, get_shared_ones(len(indices))
    text = text.replace('"', " ")  # a spreadsheet may quote every field
    invalid = INVALID_FIELD_PATTERN.search(text)
    if invalid:
        hint = "" if ":" in invalid[0] else "; convert reviews with feature.py first"
        raise ValueError(f"expected index:value, found {invalid[0][:30]!r}{hint}")
    numbers = np.fromstring(f"{BIAS_INDEX}:1 {text}".replace(":", " "), sep=" ")
    if np.isinf(numbers).any():
        raise ValueError("a feature value is too large for a float")
    return numbers[0::2].astype(np.intp), numbers[1::2].copy()


def check_indices(indices: np.ndarray, vocabulary_size: int) -> None:
    """Raise ValueError unless `indices` are unique and below `vocabulary_size`."""
    sorted_indices = np.sort(indices)
    duplicates = sorted_indices[1:][sorted_indices[1:] == sorted_indices[:-1]]
    if duplicates.size:
        raise ValueError(f"duplicate index {duplicates[0]}")
    if sorted_indices[-1] >= vocabulary_size:
        raise ValueError(
            f"index {sorted_indices[-1]} exceeds the dictionary's largest index, "
            f"{vocabulary_size - 1}"
        )


def read_examples(path: str, vocabulary_size: int) -> List[Example]:
    """Read the feature file at `path`, whose indices are below `vocabulary_size`."""
    examples = []
    for line_number, label, text in feature.read_rows(path):
        try:
            indices, x = parse_features(text)
            check_indices(indices, vocabulary_size)
        except ValueError as error:
            raise feature.InputError(f"{path}:{line_number}: {error}") from None
        examples.append((float(label), indices, x))
    return examples


def parse_arguments() -> argparse.Namespace:
    """Parse and validate the command line."""
    parser = feature.CommandParser(description="Train logistic regression by SGD.")
    add = parser.add_argument
    for name in (f"formatted_{split}_input" for split in feature.SPLITS):
        add("inputs", action="append", metavar=name, help="features from feature.py")
    add("dict_input", help="the dictionary that feature.py used")
    for name in ("train_out", "test_out"):
        add("outputs", action="append", metavar=name, help="output file for labels")
    add("outputs", action="append", metavar="metrics_out", help="file for error rates")
    add("num_epoch", type=int, help="number of passes over the training examples")
    rate_help = "the step size is A/N for N training examples (default: 0.1)"
    add("--learning-rate", type=float, default=0.1, metavar="A", help=rate_help)
    add("--history", metavar="FILE", help="write the losses after each epoch as CSV")
    args = parser.parse_args()
    if args.num_epoch < 0:
        parser.error(f"num_epoch must be 0 or more, found {args.num_epoch}")
    if not 0 < args.learning_rate < math.inf:
        message = f"must be positive and finite, found {args.learning_rate:g}"
        parser.error(f"--learning-rate {message}")
    if args.history:
        args.outputs.append(args.history)
    feature.check_outputs([*args.inputs, args.dict_input], args.outputs, "\t")
    return args


def show_progress(epoch: int, epoch_count: int) -> None:
    """Print `epoch` of `epoch_count` to stderr, if stderr is a terminal."""
    if sys.stderr.isatty():
        end = "\r" if epoch < epoch_count else "\n"
        print(f"epoch {epoch}/{epoch_count}", end=end, file=sys.stderr)


if __name__ == "__main__":
    feature.run_program(main)
