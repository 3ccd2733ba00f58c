"""Call a student's lr.py as a function from examples to predicted labels."""

from dataclasses import dataclass, field

from handout.check.expected import StepRule
from handout.check.findings import Code, Finding
from handout.check.predictions import (
    check_label_format,
    check_metrics_format,
    find_invalid_line,
    parse_labels,
)
from handout.check.probes import ProbeError, run_probe
from handout.check.runner import Script

Examples = list[tuple[int, list[int]]]  # (label, word indices)

PROBE_EPOCHS = 3  # with one epoch too few, the step size is still measurable
VALIDATION_EXAMPLES: Examples = [
    (i % 2, [20_000 + i, 20_100 + i, 20_200 + i]) for i in range(10)
]


@dataclass
class Trainer:
    """An lr.py script, with the dictionary and the input format to run it with."""

    script: Script
    dictionary: dict[str, int]
    step_rule: StepRule  # the one that the script should follow
    # Dummy words around every example, for a script that drops a first or last feature.
    prefix: list[int] = field(default_factory=list)
    suffix: list[int] = field(default_factory=list)
    # Whether to replace k epochs with one epoch over k copies of the training examples,
    # for a script that is correct only in its first epoch.
    is_unrolled: bool = False
    format_findings: list[Finding] = field(default_factory=list)

    def predict(
        self, train: Examples, test: Examples, epoch_count: int = PROBE_EPOCHS
    ) -> list[int]:
        """Train on `train` and return the labels of `test`, or raise ProbeError."""
        if self.is_unrolled:
            train, epoch_count = epoch_count * train, 1
        splits = [train, VALIDATION_EXAMPLES, test]
        *label_texts, metrics_text = self.run_script(splits, epoch_count)
        if epoch_count:  # the assignment does not define the output for 0 epochs
            for finding in [*check_label_format(text) for text in label_texts]:
                self.format_findings.append(finding.add_context("label file"))
            for finding in check_metrics_format(metrics_text):
                self.format_findings.append(finding.add_context("metrics file"))
        predictions = parse_labels(label_texts[1])
        label_count = len(predictions)
        if label_count != len(test):
            observation = (
                f"it writes {label_count} labels for {len(test)} test examples"
            )
            diagnosis = ""
            if label_count == len(VALIDATION_EXAMPLES):  # control: double their number
                splits[1] = 2 * VALIDATION_EXAMPLES
                _, text, _ = self.run_script(splits, epoch_count)
                if len(parse_labels(text)) == 2 * label_count:
                    diagnosis = "it predicts the validation examples"
            if not diagnosis and (line_error := find_invalid_line(label_texts[1])):
                raise ProbeError(line_error.add_context("label file"))
            raise ProbeError(Finding(Code.LABEL_COUNT, observation, diagnosis))
        return predictions

    def run_script(self, splits: list[Examples], epoch_count: int) -> list[str]:
        inputs = list(map(self.format_examples, splits))
        return run_probe(self.script, inputs, self.dictionary, epoch_count)

    def format_examples(self, examples: Examples) -> str:
        """Format as feature.py does, with the dummy words around each example."""
        lines = []
        for label, words in examples:
            features = [f"{index}:1" for index in self.prefix + words + self.suffix]
            lines.append("\t".join([str(label), *features]) + "\n")
        return "".join(lines)
