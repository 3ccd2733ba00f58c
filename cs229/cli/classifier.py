"""The outputs that logreg and gda share."""

from argparse import Namespace
from collections.abc import Sequence

from cs229.cli import reports
from cs229.cli.outputs import Outputs
from cs229.data.dataset import Dataset
from cs229.safeguards.arrays import compute_log_loss, compute_logits
lazy from cs229.cli import plots
lazy from cs229.gda import GDA
lazy from cs229.logreg import LogisticRegression


def evaluate_classifier(
    model: LogisticRegression | GDA,
    train: Dataset,
    valid: Dataset,
    args: Namespace,
    title: str,
    parameter_lines: Sequence[str],
) -> Outputs:
    """Predict the validation file, and build the report and the figure.

    The report has the model's own `parameter_lines` before theta.
    """
    probabilities = model.predict(valid.x)
    report_lines = [
        *reports.format_input_notes(train, valid),
        *parameter_lines,
        reports.format_theta(model.theta, valid),
    ]
    if (has_label := valid.has_label).any():
        y = valid.y[has_label]
        accuracy = reports.compute_accuracy(probabilities[has_label], y)
        loss = compute_log_loss(compute_logits(model.theta, valid.x)[has_label], y)
        report_lines.append(f"validation accuracy = {accuracy:.4f}")
        report_lines.append(f"validation log-loss = {loss:.4f}")
    figures = {}
    if path := args.figure_path:
        figures[path] = plots.plot_boundary(title, model.theta, train, valid, path)
    return Outputs({args.prediction_path: probabilities}, figures, report_lines)
