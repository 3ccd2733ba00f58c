"""Stack softmax regression with naive Bayes, and calibrate both on held-out logits."""

from typing import NamedTuple

import numpy as np

from sentiment.model.sgd import compute_balanced_class_weights
from sentiment.model.softmax import compute_log_softmax

L2_PENALTY = 4  # toward the uncalibrated fit; equal to about twenty held-out texts
MIN_MINORITY_COUNT = 30  # texts outside the majority label; fewer raise the penalty
MAX_ITERATIONS = 30
STEP_TOLERANCE = 1e-3  # for the largest change in a coefficient or an intercept
LOSS_TOLERANCE = 1e-9  # a smaller increase in the loss is rounding error
MIN_COEFFICIENT = 0.05  # a negative coefficient would flip the sign of every weight
NEW_TEXT_WEIGHT_RATIO = 4  # their total weight over that of the recurring texts
MIN_NEW_TEXT_COUNT = 100  # fewer new texts get proportionally less total weight
# Two decimals, so that the scaled weights are exact in a model file.
INVERSE_TEMPERATURES = np.arange(1, 21) / 20


class BaseLogits(NamedTuple):
    """The two uncalibrated models' logits for some texts."""

    base: np.ndarray  # (2, texts, labels): from softmax regression and naive Bayes
    positional: np.ndarray  # the same, with each term scaled by its position feature
    targets: np.ndarray  # (texts, labels)
    text_indices: np.ndarray  # (texts,): into the corpus's unique texts

    def select_texts(self, mask: np.ndarray) -> BaseLogits:
        base, positional, targets, text_indices = self
        return BaseLogits(
            base[:, mask], positional[:, mask], targets[mask], text_indices[mask]
        )


class Calibration(NamedTuple):
    coefficients: np.ndarray  # (2,): of softmax regression and naive Bayes
    position_weight: float
    intercepts: np.ndarray  # (labels,)
    inverse_temperature: float = 1  # a last factor on the logits, applied separately

    def compute_logits(self, sample: BaseLogits) -> np.ndarray:
        """Return the calibrated logits, shape (texts, labels)."""
        logits = sample.base + self.position_weight * sample.positional
        return np.tensordot(self.coefficients, logits, 1) + self.intercepts


def fit_calibration(sample: BaseLogits, balance: bool) -> Calibration:
    """Stack the two models, and then their base and positional logits.

    With `balance`, every label has the same total weight in the loss.
    """
    targets = sample.targets
    coefficients, _ = fit_stacking_weights(sample.base, targets, balance)
    coefficients = np.maximum(coefficients, [MIN_COEFFICIENT, 0])
    stacked_logits = np.array(
        [
            np.tensordot(coefficients, sample.base, 1),
            np.tensordot(coefficients, sample.positional, 1),
        ]
    )
    scales, intercepts = fit_stacking_weights(stacked_logits, targets, balance)
    base_scale = max(scales[0], MIN_COEFFICIENT)
    position_weight = max(scales[1] / base_scale, -1)  # -1 cancels a text's last terms
    return Calibration(base_scale * coefficients, position_weight, intercepts)


def fit_inverse_temperature(
    logits: np.ndarray, targets: np.ndarray, is_new: np.ndarray, balance: bool
) -> float:
    """Return the factor on all `logits` that suits both new and recurring texts.

    If many held-out texts have a near-duplicate in training, their calibration is
    overconfident for new texts. The factor minimizes a log-loss in which the new texts
    have most of the weight. It is 1 if they are already that large a majority.
    """
    total_weight = NEW_TEXT_WEIGHT_RATIO * np.sum(~is_new)
    new_text_weight = total_weight / max(is_new.sum(), MIN_NEW_TEXT_COUNT)
    if new_text_weight <= 1 or not is_new.any():
        return 1
    if balance:
        targets = targets * compute_balanced_class_weights(targets.sum(axis=0))
    targets = targets * np.where(is_new, new_text_weight, 1)[:, None]
    losses = [
        -np.sum(targets * compute_log_softmax(factor * logits))
        for factor in INVERSE_TEMPERATURES
    ]
    return INVERSE_TEMPERATURES[np.argmin(losses)]


def fit_stacking_weights(
    logits: np.ndarray, targets: np.ndarray, balance: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Fit a coefficient per source and an intercept per label, by Newton's method.

    `logits` has shape (sources, texts, labels) and `targets` (texts, labels). The fit
    minimizes the log-loss, class-weighted if `balance` is set, with an L2 penalty
    toward the first source alone. If that source predicts 0.99 for many texts and is
    correct for 90% of them, its coefficient is about logit(0.9) / logit(0.99).
    """
    source_count, text_count, label_count = logits.shape
    logits = logits - logits.mean(axis=2, keepdims=True)
    class_counts = targets.sum(axis=0)
    if balance:
        targets = targets * compute_balanced_class_weights(class_counts)

    prior = np.zeros(source_count + label_count)
    prior[0] = 1
    minority_count = max(text_count - class_counts.max(), 1)
    strength = L2_PENALTY * (1 + (MIN_MINORITY_COUNT / minority_count) ** 2)
    variances = np.maximum(logits.var(axis=(1, 2)), 1)  # for invariance to their scale
    penalties = strength * np.append(variances, np.ones(label_count))

    def evaluate_loss(theta: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the penalized loss at `theta`, and the log-probabilities."""
        coefficients, intercepts = np.split(theta, [source_count])
        log_p = compute_log_softmax(np.tensordot(coefficients, logits, 1) + intercepts)
        return penalties @ (theta - prior) ** 2 / 2 - np.sum(targets * log_p), log_p

    theta = np.zeros_like(prior)
    loss, log_p = evaluate_loss(theta)
    for _ in range(MAX_ITERATIONS):
        gradient, hessian = compute_derivatives(logits, targets, np.exp(log_p))
        gradient += penalties * (theta - prior)
        step = np.linalg.solve(hessian + np.diag(penalties), gradient)
        previous_loss = loss
        loss, log_p = evaluate_loss(theta - step)
        while loss > previous_loss + LOSS_TOLERANCE:
            step /= 2
            loss, log_p = evaluate_loss(theta - step)
        theta -= step
        if np.abs(step).max() < STEP_TOLERANCE:
            break
    return theta[:source_count], theta[source_count:]


def compute_derivatives(
    logits: np.ndarray, targets: np.ndarray, probabilities: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the log-loss's gradient and Hessian in the coefficients, then intercepts.

    `logits` has shape (sources, texts, labels); `targets` and `probabilities` have
    shape (texts, labels).
    """
    expected = probabilities * targets.sum(axis=1, keepdims=True)
    residuals = expected - targets
    gradient = np.append(np.tensordot(logits, residuals, 2), residuals.sum(axis=0))

    deviations = logits - np.sum(logits * probabilities, axis=2, keepdims=True)
    weighted = deviations * expected
    source_block = np.tensordot(weighted, deviations, ([1, 2], [1, 2]))
    cross_block = weighted.sum(axis=1)
    label_block = np.diag(expected.sum(axis=0)) - expected.T @ probabilities
    hessian = np.block([[source_block, cross_block], [cross_block.T, label_block]])
    return gradient, hessian
