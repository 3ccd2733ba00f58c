"""Summarize the two scripts' results by category of error, and their running time."""

from handout.check.checker import ScriptChecker
from handout.check.expected import StepRule
from handout.check.findings import Category, Code
from handout.check.runner import CPU_TIME_NOTE, SPEED_HINTS

RUNTIME_BUDGET_SECONDS = 60  # the assignment's limit per model on the large data
SCOPE_NOTE = (
    "This checker covers the sparse bag-of-words task of Spring 2021 and earlier "
    "semesters, not a later semester's word2vec, GloVe or dense features."
)


def format_runtime(seconds_by_script: dict[str, float]) -> str:
    """Compare the scripts' total CPU time with the assignment's limit."""
    total = sum(seconds_by_script.values())
    allowed = f"{RUNTIME_BUDGET_SECONDS} s allowed{CPU_TIME_NOTE}"
    line = f"  both scripts took {total:.1f} s of the {allowed}"
    if total <= RUNTIME_BUDGET_SECONDS:
        return line
    slowest = max(seconds_by_script, key=seconds_by_script.__getitem__)
    return f"{line}, which is too slow; in {slowest}, {SPEED_HINTS[slowest]}"


def format_status(category: Category, *checkers: ScriptChecker) -> str:
    """Return "no errors" only if every check in `category` ran and passed."""
    names = [
        checker.name
        for checker in checkers
        if any(finding.category is category for finding in checker.findings)
    ]
    if names:
        return f"errors in {' and '.join(names)}"
    unchecked_code = {
        Category.CONTENT: Code.UNCHECKED,
        Category.METRICS: Code.UNCHECKED_METRICS,
    }.get(category)
    for checker in checkers:
        codes = {finding.code for finding in checker.findings}
        if (
            codes & {unchecked_code, Code.INCONCLUSIVE_TIMEOUT}
            or not checker.is_complete
        ):
            return "not fully checked"
    return "no errors"


def format_summary(feature_checker: ScriptChecker, lr_checker: ScriptChecker) -> str:
    """Return the number of matching files and, after a finding, each category."""
    checkers = feature_checker, lr_checker
    match_count = sum(checker.match_count for checker in checkers)
    file_count = sum(checker.file_count for checker in checkers)
    reference = "the course's"
    if lr_checker.step_rule is StepRule.UNDIVIDED:
        reference = "those expected with a step size of 0.1"
    lines = [f"{match_count} of {file_count} files match {reference}."]
    findings = feature_checker.findings + lr_checker.findings
    if not findings:
        return lines[0]
    statuses = {
        "Execution": format_status(Category.EXECUTION, *checkers),
        "Features": format_status(Category.CONTENT, feature_checker),
        "Learning": format_status(Category.CONTENT, lr_checker),
        "Error rates": format_status(Category.METRICS, lr_checker),
        "Output format": format_status(Category.FORMAT, *checkers),
    }
    lines += [f"  {name + ':':15}{status}" for name, status in statuses.items()]
    failed_names = [name for name, status in statuses.items() if status != "no errors"]
    has_errors = any(finding.category is not Category.NOTE for finding in findings)
    always_crashes = any(checker.always_crashes for checker in checkers)
    if match_count == file_count and has_errors:
        lines.append("The files match, but the errors at the top still need fixing.")
    elif failed_names == ["Output format"]:
        lines.append("The results are correct; the files differ only in format.")
    elif always_crashes and not match_count and "Features" in failed_names:
        lines.append(SCOPE_NOTE)
    return "\n".join(lines)
