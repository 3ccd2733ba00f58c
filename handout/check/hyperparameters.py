"""Infer lr.py's step size and epoch count from the labels that it predicts.

Each training example has its own words, which therefore share one weight. A long
example's residual soon approaches 0, so its weight stops growing. A short example's
weight grows by the same amount in every epoch. The ratios of the weights therefore
determine the step size and the epoch count. Each ratio is measured by a series of test
examples that combine some words of one positive example with more and more words of
the longest negative example: the predicted label changes where the two sums are equal.

A different bug can give the same labels in one run, so every diagnosis needs a control:
a second run with another num_epoch or another number of examples.
"""

from dataclasses import replace
from functools import cache
from itertools import count, islice

import numpy as np

from handout.check.expected import StepRule
from handout.check.findings import Code, Finding
from handout.check.probes import ProbeError
from handout.check.trainer import PROBE_EPOCHS, Examples, Trainer

CONTROL_EPOCHS = 6
MAX_LENGTH = 2_000
# For each example length: how many of its words a test example has, and the series of
# word counts from the longest negative example.
TEST_SERIES = {
    4: (4, [2, 6, 10, 14, 18, 22, 30, 45, 70, 110, 170, 260, 400]),
    30: (30, [20, 34, 37, 40, 43, 46, 50, 56, 64, 72, 80, 100, 130]),
    150: (100, [70, 103, 110, 125, 150, 170, 190, 210, 230, 260, 290]),
    600: (100, [70, 103, 108, 114, 120, 127, 135, 145, 160, 180, 210]),
}
CANDIDATE_STEP_SIZES = np.geomspace(1e-6, 10, 701)
MAX_EPOCHS = 100
RATIO_TOLERANCE = 0.015  # either label is accepted if the two sums are this close
# The simulation omits the bias, so a step size of 0.1 can measure as 0.105 or more.
UNDIVIDED_STEP_INFLATION = 1.1
# A wide range of estimates can include the other handout's step size by chance, so that
# rule is diagnosed only if the whole range is within this factor of it.
STEP_RULE_MAX_FACTOR = 1.5

STEP_RULE_DIAGNOSES = {  # by the rule that a script follows instead of the expected one
    StepRule.UNDIVIDED: (
        "it does not divide the step size by N, the number of training examples; this "
        "handout's step size is 0.1 / N. If yours is an earlier semester's, whose "
        "large Model 1 error rates are 0.074167 and 0.247500, add --undivided-step "
        "(make check UNDIVIDED_STEP=1)"
    ),
    StepRule.DIVIDED: (
        "it divides the step size by N, the number of training examples, as the "
        "Spring 2021 handout does; if that is yours, omit --undivided-step"
    ),
}
EPOCH_DIAGNOSES = {  # by the actual epoch count minus num_epoch
    -1: "it trains for one epoch too few",
    1: "it trains for one epoch too many",
}
FIXED_EPOCHS = Finding(
    Code.FIXED_EPOCHS,
    f"its labels are the same with num_epoch = 0, {PROBE_EPOCHS} and {CONTROL_EPOCHS}",
    "it does not train for num_epoch epochs",
)
WRONG_LATER_EPOCHS = Finding(
    Code.LATER_EPOCHS,
    "its labels match SGD with num_epoch = 1, but not with more epochs; check that an "
    "update does not modify the stored features (as `x *= g` does), that the loop over "
    "epochs is the outer one, and that neither theta nor the step size is reset or "
    "decayed",
)


def build_residual_finding(step_rule: StepRule) -> Finding:
    return Finding(
        Code.RESIDUAL,
        "its updates do not decrease as an example's probability approaches its label; "
        "check that each update is multiplied by y - sigmoid(theta . x), computed with "
        f"the current theta, and that the step size is not far below {step_rule.value}",
    )


def build_update_finding(step_rule: StepRule) -> Finding:
    return Finding(
        Code.UPDATE,
        "no step size and epoch count reproduce its labels; check that the update is "
        f"exactly theta += {step_rule.value} * (y - sigmoid(theta . x)) * x, once per "
        "example and epoch, with no regularization",
    )


def build_probe_examples() -> tuple[Examples, Examples]:
    """Return the training and the test examples."""
    indices = count(1)
    words = {
        (label, length): list(islice(indices, length))
        for length in (MAX_LENGTH, *TEST_SERIES)
        for label in (1, 0)  # balanced labels keep the bias near 0
    }
    train = [(label, example) for (label, _), example in words.items()]
    train += train[:2]  # so that skipping the first or last example has little effect
    test = [
        (1, words[1, length][:positive_count] + words[0, MAX_LENGTH][:negative_count])
        for length, (positive_count, series) in TEST_SERIES.items()
        for negative_count in series
    ]
    return train, test


@cache
def compute_weight_ratios() -> np.ndarray:
    """Simulate SGD, and return each test example's positive sum over its negative sum.

    The shape is (MAX_EPOCHS, test examples, len(CANDIDATE_STEP_SIZES)).
    """
    step_sizes = CANDIDATE_STEP_SIZES
    weights = {
        length: np.zeros_like(step_sizes) for length in (*TEST_SERIES, MAX_LENGTH)
    }
    ratios_by_epoch = []
    for _ in range(MAX_EPOCHS):
        for length in (MAX_LENGTH, *TEST_SERIES, MAX_LENGTH):
            residual = np.exp(-np.logaddexp(0, length * weights[length]))  # 1 - sigmoid
            weights[length] += step_sizes * residual
        ratios = [
            positive_count * weights[length] / (negative_count * weights[MAX_LENGTH])
            for length, (positive_count, series) in TEST_SERIES.items()
            for negative_count in series
        ]
        ratios_by_epoch.append(ratios)
    return np.array(ratios_by_epoch)


def find_consistent_hyperparameters(labels: list[int]) -> np.ndarray:
    """Return a mask of the hyperparameters that predict the test `labels`.

    Its shape is (MAX_EPOCHS, len(CANDIDATE_STEP_SIZES)); row i is for i + 1 epochs.
    """
    ratios = compute_weight_ratios()
    is_positive = np.array(labels, bool)
    predicts_positives = (ratios[:, is_positive] > 1 - RATIO_TOLERANCE).all(axis=1)
    predicts_negatives = (ratios[:, ~is_positive] < 1 + RATIO_TOLERANCE).all(axis=1)
    return predicts_positives & predicts_negatives


def is_step_size_consistent(mask: np.ndarray, step_size: float) -> bool:
    """Return whether `mask` over CANDIDATE_STEP_SIZES includes `step_size`."""
    return bool(mask[np.abs(np.log(CANDIDATE_STEP_SIZES / step_size)).argmin()])


def probe_hyperparameters(trainer: Trainer) -> list[Finding]:
    """Check the step size and the epoch count, with control runs if one is wrong."""
    if trainer.is_unrolled:
        return probe_first_epoch(trainer)
    train, test = build_probe_examples()
    labels = trainer.predict(train, test)
    mask = find_consistent_hyperparameters(labels)
    step_size = trainer.step_rule.compute_step_size(len(train))
    if is_step_size_consistent(mask[PROBE_EPOCHS - 1], step_size):
        return []
    if mask[:, 0].any():  # the smallest step size leaves every residual at 1/2
        raise ProbeError(build_residual_finding(trainer.step_rule))

    # If the largest step size is consistent, the weights stopped changing after their
    # first update. Many bugs have that effect, so these labels measure nothing.
    is_saturated = mask[:, -1].any()
    control_labels = trainer.predict(train, test, CONTROL_EPOCHS)
    offsets = find_epoch_offsets(mask, find_consistent_hyperparameters(control_labels))
    if control_labels == labels and is_trained_at_zero_epochs(trainer, labels):
        if is_saturated:
            step_findings = [f for f in probe_first_epoch(trainer) if f.diagnosis]
            return [FIXED_EPOCHS, *step_findings]
        findings = [FIXED_EPOCHS]
        epoch_counts = (np.flatnonzero(mask.any(axis=1)) + 1).tolist()
    elif offsets and not is_saturated:
        findings = build_offset_findings(offsets)
        epoch_counts = [PROBE_EPOCHS + offset for offset in offsets]
    else:
        return probe_first_epoch(trainer)
    step_mask = mask[[epoch_count - 1 for epoch_count in epoch_counts]].any(axis=0)
    findings += check_step_size(trainer, len(train), step_mask, epoch_counts)
    return findings or [build_update_finding(trainer.step_rule)]


def find_epoch_offsets(mask: np.ndarray, control_mask: np.ndarray) -> list[int]:
    """Return the values of (actual epochs - num_epoch) that explain two runs.

    `mask` is from PROBE_EPOCHS and `control_mask` from CONTROL_EPOCHS. One step size
    must be consistent with both.
    """
    return [
        offset
        for offset in (0, *EPOCH_DIAGNOSES)
        if any(
            mask[PROBE_EPOCHS + offset - 1] & control_mask[CONTROL_EPOCHS + offset - 1]
        )
    ]


def build_offset_findings(offsets: list[int]) -> list[Finding]:
    """Diagnose the epoch count if `offsets` has one value, and it is not 0."""
    if len(offsets) > 1 or offsets == [0]:
        return []
    (offset,) = offsets
    observation = (
        f"with num_epoch = {PROBE_EPOCHS} and {CONTROL_EPOCHS}, its labels are those "
        f"of {PROBE_EPOCHS + offset} and {CONTROL_EPOCHS + offset} epochs"
    )
    return [Finding(Code.EPOCH_COUNT, observation, EPOCH_DIAGNOSES[offset])]


def is_trained_at_zero_epochs(trainer: Trainer, labels: list[int]) -> bool:
    """Return whether the script still predicts `labels` with num_epoch = 0."""
    try:
        return trainer.predict(*build_probe_examples(), 0) == labels
    except ProbeError as error:
        if error.args[0].code is Code.INCONCLUSIVE_TIMEOUT:
            raise
        return False  # a script that uses num_epoch may fail at 0


def probe_first_epoch(trainer: Trainer) -> list[Finding]:
    """Check the step size with the epochs unrolled into one.

    If that gives the labels of SGD, `trainer` stays unrolled for the later probes.
    """
    train, test = build_probe_examples()
    unrolled = replace(trainer, is_unrolled=True)
    mask = find_consistent_hyperparameters(unrolled.predict(train, test))
    step_mask = mask[PROBE_EPOCHS - 1]
    if step_mask[0] or step_mask[-1] or not step_mask.any():
        return [build_update_finding(trainer.step_rule)]
    example_count = PROBE_EPOCHS * len(train)
    findings = check_step_size(unrolled, example_count, step_mask, [PROBE_EPOCHS])
    if any(finding.code is Code.UPDATE for finding in findings):
        return findings
    trainer.is_unrolled = True
    return [WRONG_LATER_EPOCHS, *findings]


def check_step_size(
    trainer: Trainer, example_count: int, step_mask: np.ndarray, epoch_counts: list[int]
) -> list[Finding]:
    """Diagnose the step size if `step_mask` excludes the expected one.

    The mask holds the candidates that explain a run on `example_count` examples with
    one of `epoch_counts`. The control repeats that run with twice as many examples.
    """
    expected = trainer.step_rule.compute_step_size(example_count)
    if not step_mask.any() or is_step_size_consistent(step_mask, expected):
        return []
    is_undivided = trainer.step_rule is StepRule.UNDIVIDED
    inflated = UNDIVIDED_STEP_INFLATION * expected
    if is_undivided and is_step_size_consistent(step_mask, inflated):
        return []
    train, test = build_probe_examples()
    padding = [(i % 2, list(range(10_000, 10_010))) for i in range(len(train))]
    labels = trainer.predict(train[:2] + padding + train[2:], test)
    rows = [epoch_count - 1 for epoch_count in epoch_counts]
    control_mask = find_consistent_hyperparameters(labels)[rows].any(axis=0)
    control_expected = trainer.step_rule.compute_step_size(2 * example_count)
    if not control_mask.any() or is_step_size_consistent(
        control_mask, control_expected
    ):
        return [build_update_finding(trainer.step_rule)]

    low, high = CANDIDATE_STEP_SIZES[step_mask][[0, -1]]
    actual = f"at least {low:.2g}" if step_mask[-1] else f"{low:.2g} to {high:.2g}"
    observation = (
        f"on {example_count} examples its step size is {actual}; "
        f"expected {expected:.2g}"
    )
    (other_rule,) = set(StepRule) - {trainer.step_rule}
    other_step_size = other_rule.compute_step_size(example_count)
    other_control_size = other_rule.compute_step_size(2 * example_count)
    if (
        is_step_size_consistent(step_mask, other_step_size)
        and is_step_size_consistent(control_mask, other_control_size)
        and max(other_step_size / low, high / other_step_size) < STEP_RULE_MAX_FACTOR
    ):
        return [Finding(Code.STEP_RULE, observation, STEP_RULE_DIAGNOSES[other_rule])]
    diagnosis = (
        f"its effective step size on N training examples is not "
        f"{trainer.step_rule.value}; check every factor in the update"
    )
    return [Finding(Code.STEP_SIZE, observation, diagnosis)]
