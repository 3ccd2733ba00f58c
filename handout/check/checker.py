"""Check one script with the probes and the course's data, and print the findings."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from textwrap import indent

from handout.check.expected import StepRule, load_expected_outputs
from handout.check.features import check_features
from handout.check.findings import Category, Code, Finding, build_format_finding
from handout.check.imports import probe_imports
from handout.check.predictions import check_labels, check_metrics, parse_labels
from handout.check.probes import MISSING_OUTPUT, probe_feature_script
from handout.check.runner import Script
from handout.check.source import check_syntax
from handout.check.training import probe_lr_script
from handout.compare import describe_first_difference, read_course_file
from handout.rebuild import HANDOUT, get_file_names, get_final_argument

TIMEOUT_STATUSES = {Code.TIMEOUT: "timed out", Code.INCONCLUSIVE_TIMEOUT: "not checked"}
METRICS_OF_WRONG_LABELS = Finding(
    Code.METRICS_OF_WRONG_LABELS,
    "its error rates are correct for its own labels, so fix the labels first",
    category=Category.NOTE,
)
UNKNOWN_CAUSE = (
    "not known; the probes found no error in training. Compare your first three "
    "updates, at a step size of 0.1 / 3, with 'Values to debug against' in "
    "docs/homework4-answers.md"
)


def print_line(line: str = "") -> None:
    """Print immediately, even if stdout is a pipe."""
    print(line, flush=True)


def read_course_text(name: str) -> str:
    return read_course_file(HANDOUT, name).decode()


class ScriptChecker:
    """Checks one script, and prints each result as soon as it is available."""

    def __init__(
        self, script: Script, dictionary: dict[str, int], step_rule: StepRule
    ) -> None:
        self.script = script
        self.name = script.path.name
        self.dictionary = dictionary
        self.step_rule = step_rule
        self.probe_findings: list[Finding] = []
        self.findings: list[Finding] = []  # as printed, from probes and course data
        self.file_count = 0
        self.match_count = 0
        self.is_complete = True  # whether every run on the course data wrote its files
        self.has_timed_out = False
        self.always_crashes = True  # on the course data

    def print_findings(self, findings: Iterable[Finding]) -> None:
        """Print and record each finding that has not been printed yet."""
        for finding in findings:
            if finding.key not in {item.key for item in self.findings}:
                self.findings.append(finding)
                print_line(indent(finding.observation, "  "))
                for line in finding.diagnosis.splitlines():
                    print_line(f"    cause: {line}")

    def run_probes(self) -> None:
        """Check the script's syntax and imports, and run it on synthetic inputs."""
        print_line(f"{self.name}, on synthetic inputs:")
        is_newer = self.script.interpreter.is_newer_than_autograder
        syntax_findings = check_syntax(self.script.path) if is_newer else []
        self.script, import_findings = probe_imports(self.script, self.dictionary)
        if self.name == "feature.py":
            run_findings = probe_feature_script(self.script, self.dictionary)
        else:
            run_findings = probe_lr_script(self.script, self.dictionary, self.step_rule)
        self.print_findings(chain(syntax_findings, import_findings, run_findings))
        self.probe_findings = self.findings.copy()
        if not self.probe_findings:
            print_line("  ok")

    def run_case(self, dataset: str, model: int) -> float | None:
        """Run the script on the course's data, and compare its three outputs.

        Return its CPU time in seconds, or None if it did not write all of them.
        """
        case_name = f"{self.name}, {dataset} data, model {model}"
        inputs, outputs = get_file_names(dataset, model)[self.name]
        self.file_count += len(outputs)
        if self.has_timed_out:
            print_line(f"{case_name}: not run, because an earlier run timed out")
            return None
        files, cpu_seconds, failure = self.script.run_with_files(
            {name: read_course_file(HANDOUT, name) for name in inputs},
            outputs,
            get_final_argument(self.name, dataset, model),
        )
        self.always_crashes &= failure is not None and failure.code is Code.CRASH
        if failure:
            self.has_timed_out = failure.code in TIMEOUT_STATUSES
            print_line(f"{case_name}: {TIMEOUT_STATUSES.get(failure.code, 'failed')}")
            self.is_complete = False
            self.print_findings([failure])
            return None

        references = load_expected_outputs(self.name, dataset, model, self.step_rule)
        statuses = []
        for name, content, reference in zip(outputs, files, references, strict=True):
            is_match = content == reference
            status = "ok" if is_match else "missing" if content is None else "differs"
            statuses.append(f"{name.partition('_')[2]} {status}")
            self.match_count += is_match
        print_line(f"{case_name}: {', '.join(statuses)}")
        self.print_findings(self.check_outputs(files, references, dataset, model))
        if None in files:
            self.is_complete = False
            self.print_findings([MISSING_OUTPUT])
            return None
        return cpu_seconds

    def check_outputs(
        self,
        files: list[bytes | None],
        references: list[bytes],
        dataset: str,
        model: int,
    ) -> Iterator[Finding]:
        """Explain how each of the three `files` differs from its reference."""
        inputs, outputs = get_file_names(dataset, model)[self.name]
        texts = [(content or b"").decode(errors="replace") for content in files]
        for i, name in enumerate(outputs):
            content, reference = files[i], references[i]
            if content is None or content == reference:
                continue
            if self.name == "feature.py":
                reviews = read_course_text(inputs[i])
                findings = [*check_features(texts[i], reviews, self.dictionary, model)]
            elif name.endswith(".labels"):
                expected = parse_labels(reference.decode())
                findings = [*map(self.add_diagnoses, check_labels(texts[i], expected))]
            else:
                labels = list(map(parse_labels, texts[:2]))
                findings = [*check_metrics(texts[i], labels, read_true_labels(inputs))]
                expected_labels = [parse_labels(r.decode()) for r in references[:2]]
                has_only_format_errors = all(
                    finding.category is Category.FORMAT for finding in findings
                )
                if has_only_format_errors and labels != expected_labels:
                    findings.append(METRICS_OF_WRONG_LABELS)
            if not findings:
                difference = describe_first_difference(content, reference)
                findings = [build_format_finding(Path(name).suffix, difference)]
            yield from (finding.add_context(Path(name).name) for finding in findings)

    def add_diagnoses(self, finding: Finding) -> Finding:
        """Explain wrong labels with the errors that the probes found in training."""
        if finding.code is not Code.WRONG_LABELS:
            return finding
        errors = [f for f in self.probe_findings if f.category is Category.CONTENT]
        diagnoses = [error.diagnosis for error in errors if error.diagnosis]
        has_skipped_probes = any(f.code is Code.UNCHECKED for f in self.probe_findings)
        if has_skipped_probes:
            suffix = "; some probes were skipped, so there may be other errors"
        elif len(diagnoses) < len(errors):
            suffix = "; see also what the probes reported above"
        elif errors:
            suffix = "; the probes found these errors in training"
        else:
            return finding._replace(diagnosis=UNKNOWN_CAUSE)
        return finding._replace(
            observation=finding.observation + suffix, diagnosis="\n".join(diagnoses)
        )


def read_true_labels(inputs: list[str]) -> list[list[int]]:
    """Return the labels in the train and test files among lr.py's four `inputs`."""
    train, _, test, _ = inputs
    return [
        [int(row[0]) for row in read_course_text(name).splitlines()]
        for name in (train, test)
    ]
