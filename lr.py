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
from typing import Callable, List, Tuple

import numpy as np

import feature

# (y, indices, x): a label and a sparse vector, whose feature indices[k] has value x[k].
Example = Tuple[float, np.ndarray, np.ndarray]
Theta = np.ndarray  # shape (vocabulary_size + 1,): one weight per word, then the bias
BIAS_INDEX = -1  # every example has the value 1 at this index


def compute_sigmoid(logit: float) -> float:
    try:
        return 1.0 / (1.0 + math.exp(-logit))
    except OverflowError:  # logit < -709
        return 0.0


def take_sgd_step(theta: Theta, example: Example, alpha: float, n: int) -> None:
    """Update `theta` in place on one of the `n` training examples.

    The update is 0 wherever x is 0, so only the example's own weights are touched.
    """
    y, indices, x = example
    weights = theta[indices]
    logit = weights.dot(x)
    residual = y - compute_sigmoid(logit)
    theta[indices] = weights + alpha / n * residual * x


def train_model(
    examples: List[Example],
    vocabulary_size: int,
    alpha: float,
    epoch_count: int,
    on_epoch: Callable[[int, Theta], None],
) -> Theta:
    """Run SGD from theta = 0, on the examples in file order."""
    n = len(examples)
    theta = np.zeros(vocabulary_size + 1)
    on_epoch(0, theta)
    for epoch in range(1, epoch_count + 1):
        for example in examples:
            take_sgd_step(theta, example, alpha, n)
        on_epoch(epoch, theta)
    return theta


def compute_logits(theta: Theta, examples: List[Example]) -> np.ndarray:
    logits = np.array([theta[indices].dot(x) for _, indices, x in examples])
    check_overflow(logits)
    return logits


def get_labels(examples: List[Example]) -> np.ndarray:
    return np.array([y for y, _, _ in examples])


def compute_nll(theta: Theta, examples: List[Example]) -> float:
    """Return J(theta), the average negative log-likelihood."""
    logits = compute_logits(theta, examples)
    losses = np.logaddexp(0, logits) - get_labels(examples) * logits
    return float(np.sum(losses / len(examples)))


def predict_labels(theta: Theta, examples: List[Example]) -> np.ndarray:
    """Predict 1 where p > 0.5, which is where theta . x > 0."""
    return (compute_logits(theta, examples) > 0).astype(int)


def compute_error_rate(predictions: np.ndarray, examples: List[Example]) -> float:
    return float(np.mean(predictions != get_labels(examples)))


def main() -> None:
    args = parse_arguments()
    vocabulary_size = max(feature.read_dictionary(args.dict_input).values()) + 1
    train = read_examples(args.formatted_train_input, vocabulary_size)
    valid = read_examples(args.formatted_validation_input, vocabulary_size)
    test = read_examples(args.formatted_test_input, vocabulary_size)

    monitor = TrainingMonitor(args, train, valid)  # the epoch counter and --history
    theta = train_model(
        train, vocabulary_size, args.learning_rate, args.num_epoch, monitor.record_epoch
    )

    train_predictions = predict_labels(theta, train)
    test_predictions = predict_labels(theta, test)
    metrics = [
        f"error(train): {compute_error_rate(train_predictions, train):.6f}",
        f"error(test): {compute_error_rate(test_predictions, test):.6f}",
    ]

    outputs = [
        (args.train_out, train_predictions.tolist()),
        (args.test_out, test_predictions.tolist()),
        (args.metrics_out, metrics),
    ]
    feature.write_files([*outputs, *monitor.get_optional_outputs()])


# --------------------------------------------------------------------------------------
# Above is the algorithm. Below are the assignment's arguments and feature parsing, and
# the additions: input validation, --learning-rate, --history and the epoch counter.
# --------------------------------------------------------------------------------------

FEATURE_PATTERN = (
    r"[0-9]{1,15}:[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
)
INVALID_FIELD_PATTERN = re.compile(rf"(?<!\S)(?!{FEATURE_PATTERN}(?!\S))\S+", re.ASCII)
BINARY_FEATURES_PATTERN = re.compile(r"(?:[0-9]{1,15}:1\t)*")
# Examples of equal length share one array of ones, which halves the memory.
get_shared_ones = lru_cache(maxsize=None)(np.ones)


def parse_arguments() -> argparse.Namespace:
    parser = feature.CommandParser(description="Train logistic regression by SGD.")
    add = parser.add_argument
    add("formatted_train_input", help="training features, from feature.py")
    add("formatted_validation_input", help="validation features")
    add("formatted_test_input", help="test features")
    add("dict_input", help="the dictionary that feature.py used")
    add("train_out", help="output file for the predicted training labels")
    add("test_out", help="output file for the predicted test labels")
    add("metrics_out", help="output file for the two error rates")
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
    inputs = [
        args.formatted_train_input,
        args.formatted_validation_input,
        args.formatted_test_input,
        args.dict_input,
    ]
    outputs = [args.train_out, args.test_out, args.metrics_out]
    if args.history:
        outputs.append(args.history)
    feature.check_outputs(inputs, outputs, data_pattern="\t")
    return args


class TrainingMonitor:
    """Shows an epoch counter on a terminal, and records the losses for --history."""

    def __init__(
        self, args: argparse.Namespace, train: List[Example], valid: List[Example]
    ) -> None:
        self.epoch_count = args.num_epoch
        self.history_path = args.history
        self.train = train
        self.valid = valid
        self.history = ["epoch,train_nll,valid_nll"]

    def record_epoch(self, epoch: int, theta: Theta) -> None:
        if sys.stderr.isatty():
            end = "\r" if epoch < self.epoch_count else "\n"
            print(f"epoch {epoch}/{self.epoch_count}", end=end, file=sys.stderr)
        if self.history_path:
            train_nll = compute_nll(theta, self.train)
            valid_nll = compute_nll(theta, self.valid)
            self.history.append(f"{epoch},{train_nll:.6f},{valid_nll:.6f}")

    def get_optional_outputs(self) -> List[feature.Output]:
        return [(self.history_path, self.history)] if self.history_path else []


def check_overflow(logits: np.ndarray) -> None:
    if not np.isfinite(logits).all():
        hint = "reduce --learning-rate or the feature values"
        raise OverflowError(f"the weights overflow; {hint}")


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
    """Raise ValueError for a duplicate index, or one beyond the dictionary."""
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
    examples = []
    for line_number, label, text in feature.read_rows(path):
        try:
            indices, x = parse_features(text)
            check_indices(indices, vocabulary_size)
        except ValueError as error:
            raise feature.InputError(f"{path}:{line_number}: {error}") from None
        examples.append((float(label), indices, x))
    return examples


if __name__ == "__main__":
    with np.errstate(all="ignore"):  # check_overflow() reports an overflow
        feature.run_program(main)
