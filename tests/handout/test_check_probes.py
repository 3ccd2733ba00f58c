"""The checker's probes, on solutions in several styles with up to three bugs."""

from itertools import product
from typing import NamedTuple

import pytest

from handout.check.expected import StepRule
from handout.check.findings import Code
from tests.helpers.solution import LR_STYLES, run_probes

pytestmark = pytest.mark.usefixtures("handout_directory")

LISTS, DICTS, DENSE, INDEX_ARRAYS = LR_STYLES
SWAPPED_LOOPS = {
    "outer_loop": "for y, x in $examples:",
    "inner_loop": "for epoch in $epochs:",
}
BATCH_UPDATE = {
    "before_inner_loop": "logits = {id(x): get_logit(x) for _, x in train}",
    "residual": "(y - sigmoid(logits[id(x)]))",
}
SHUFFLE = {
    "lr_setup": "import random",
    "examples": "random.Random(epoch).sample(train, len(train))",
}
RANDOM_WEIGHTS = "[math.sin(j * j) / 100 for j in range(size + 1)]"
PERCEPTRON_RESIDUAL = "(y - (get_logit(x) > 0))"


class Bug(NamedTuple):
    """The slots that inject a bug, and the single finding that it must cause."""

    slots: dict[str, str]
    code: Code
    diagnosis: str = ""  # part of the finding's diagnosis; empty if it must have none
    observation: str = ""  # part of its observation

    def matches_finding(self, finding):
        return (
            finding.code is self.code
            and bool(finding.diagnosis) == bool(self.diagnosis)
            and self.diagnosis in finding.diagnosis + "\n"
            and self.observation in finding.observation
        )


FEATURE_BUGS = {
    "threshold 5": Bug(
        {"is_infrequent": "counts[w] <= 4"}, Code.EXTRA_WORD, "at most four times"
    ),
    "no threshold": Bug(
        {"is_infrequent": "True"}, Code.EXTRA_WORD, "more than four times"
    ),
    "threshold 3": Bug(
        {"is_infrequent": "counts[w] < 3"}, Code.MISSING_WORD, "occur three times"
    ),
    "sorted by index": Bug(
        {"kept": "sorted(kept, key=lambda w: int(index[w]))"},
        Code.FEATURE_ORDER,
        "sorts the features by index\n",
    ),
    "sorted by index string": Bug(
        {"kept": "sorted(kept, key=index.get)"}, Code.FEATURE_ORDER, "index as a string"
    ),
    "sorted by word": Bug({"kept": "sorted(kept)"}, Code.FEATURE_ORDER, "by word"),
    "counts as values": Bug({"value": "counts[w]"}, Code.FEATURE_VALUE, "count as its"),
    "duplicates": Bug(
        {"candidates": "words"}, Code.DUPLICATE_FEATURE, "every occurrence"
    ),
    "drops punctuation": Bug(
        {"is_known": "w in index and w.strip('-.')"},
        Code.MISSING_WORD,
        "drops punctuation",
        "omits the word `--`",
    ),
    "skips first review": Bug(
        {"review_lines": "list(open(source))[1:]"}, Code.ROW_COUNT, "skips the first"
    ),
    "swaps input files": Bug(
        {"sources": "sys.argv[1:2] + sys.argv[3:1:-1]"},
        Code.ROW_COUNT,
        observation="9 rows for 6",
    ),
    "one-based indices": Bug(
        {"index": "int(index[w]) + 1"}, Code.INDEX_OFFSET, "from 1"
    ),
    "hard-coded size": Bug(
        {"dictionary_lines": "[*open(sys.argv[4])][:39176]"},
        Code.DICTIONARY_SIZE,
        "or its size;",
    ),
    "float values": Bug({"value": "1.0"}, Code.FORMAT, observation="the value ':1.0'"),
    "float labels": Bug(
        {"row_label": "label + '.0'"}, Code.FORMAT, observation="the label '1.0'"
    ),
    "spaces": Bug({"delimiter": "' '"}, Code.FORMAT, observation="spaces between"),
    "space after label": Bug(
        {"label_delimiter": "' '"}, Code.FORMAT, observation="a space after the label"
    ),
    "trailing tab": Bug(
        {"feature_text": r"'\t\n'.join(rows) + '\t\n'"},
        Code.FORMAT,
        observation="ends in a tab",
    ),
    "no final newline": Bug(
        {"feature_text": r"'\n'.join(rows)"},
        Code.FORMAT,
        observation="no final newline",
    ),
}
FEATURE_COMBINATIONS = [
    ["float labels", "hard-coded size"],
    ["drops punctuation", "no final newline", "float labels"],
    ["skips first review", "duplicates"],
    ["counts as values", "sorted by index string", "spaces"],
    ["sorted by index string", "space after label"],
    ["space after label", "float labels", "hard-coded size"],
    ["drops punctuation", "spaces"],
    ["sorted by word", "float labels", "no threshold"],
    ["duplicates", "space after label"],
    ["skips first review", "duplicates", "hard-coded size"],
]

LR_BUGS = {
    "undivided step": Bug({"step": "0.1"}, Code.STEP_RULE, "does not divide the step"),
    "step 1 / N": Bug({"step": "1 / len(train)"}, Code.STEP_SIZE, "is not 0.1 / N;"),
    "step 0.01": Bug({"step": "0.01"}, Code.STEP_SIZE, "is not 0.1 / N;"),
    "decaying step": Bug(
        {"step": "0.1 / len(train) / 3**epoch"},
        Code.LATER_EPOCHS,
        observation="decayed",
    ),
    "modifies features": Bug(
        {"copy": ""}, Code.LATER_EPOCHS, observation="modify the stored features"
    ),
    "too few epochs": Bug(
        {"epochs": "range(1, num_epoch)"}, Code.EPOCH_COUNT, "too few"
    ),
    "too many epochs": Bug(
        {"epochs": "range(num_epoch + 1)"}, Code.EPOCH_COUNT, "too many"
    ),
    "30 epochs": Bug({"epochs": "range(30)"}, Code.FIXED_EPOCHS, "for num_epoch"),
    "no epoch loop": Bug({"epochs": "[0]"}, Code.FIXED_EPOCHS, "for num_epoch"),
    "no bias": Bug({"bias_scale": "0"}, Code.BIAS, "no bias feature"),
    "bias is first word": Bug({"bias_index": "0"}, Code.BIAS, "first word shares"),
    "bias is last word": Bug({"bias_index": "size - 1"}, Code.BIAS, "last word shares"),
    "drops first feature": Bug(
        {"fields": "fields[1:]"}, Code.DROPPED_FEATURE, "the first feature"
    ),
    "drops last feature": Bug(
        {"fields": "fields[:-1]"}, Code.DROPPED_FEATURE, "the last feature"
    ),
    "skips first example": Bug(
        {"examples": "train[1:]"}, Code.SKIPPED_EXAMPLE, "the first training"
    ),
    "skips last example": Bug(
        {"examples": "train[:-1]"}, Code.SKIPPED_EXAMPLE, "the last training"
    ),
    "reversed": Bug({"examples": "train[::-1]"}, Code.EXAMPLE_ORDER, "in file order"),
    "shuffles": Bug(SHUFFLE, Code.EXAMPLE_ORDER, "in file order"),
    "swapped loops": Bug(SWAPPED_LOOPS, Code.EXAMPLE_ORDER, "it swaps the loops"),
    "perceptron": Bug(
        {"residual": PERCEPTRON_RESIDUAL},
        Code.UPDATE,
        observation="exactly theta += 0.1 / N *",
    ),
    "hard-coded size": Bug({"size": "39176"}, Code.DICTIONARY_SIZE, "or its size;"),
    "float labels": Bug({"label_type": "float"}, Code.FORMAT, observation="is '1.0'"),
    "list of numpy labels": Bug(
        {"label_text": r"str([f'np.int64({label})' for label in labels]) + '\n'"},
        Code.FORMAT,
        observation="line 1 is \"['np.int64(1)', 'np.int64(0)',",
    ),
    "header above labels": Bug(
        {"label_text": r"'\n'.join(map(str, ['label', *labels])) + '\n'"},
        Code.FORMAT,
        observation="line 1 is 'label';",
    ),
    "str(error)": Bug(
        {"error_text": "str(error)"}, Code.FORMAT, observation="not str(error)"
    ),
    "metric name": Bug(
        {"metric_name": "'error (%s)'"},
        Code.FORMAT,
        observation="contains 'error (train)",
    ),
    "no newline after labels": Bug(
        {"label_text": r"'\n'.join(map(str, labels))"},
        Code.FORMAT,
        observation="label file: format error: line 6 has no final newline",
    ),
    "no newline after metrics": Bug(
        {"metrics_text": r"'\n'.join(lines)"},
        Code.FORMAT,
        observation="metrics file: format error: line 2 has no final newline",
    ),
}
# After one of these, the report must list the probes that were skipped.
BLOCKING_LR_BUGS = {
    "wrong sign": Bug({"step": "-0.1 / len(train)"}, Code.LEARNING, "is a sign wrong?"),
    "predicts validation set": Bug(
        {"test_path": "sys.argv[2]"}, Code.LABEL_COUNT, "the validation examples"
    ),
    "ten labels": Bug(
        {"label_text": r"'\n'.join(map(str, (labels * 10)[:10])) + '\n'"},
        Code.LABEL_COUNT,
        observation="10 labels for 12",
    ),
    "first 5 examples": Bug(
        {"examples": "train[:5]"},
        Code.LEARNING,
        observation="35, starting at example 6",
    ),
    "first 39 examples": Bug(
        {"examples": "train[:39]"}, Code.LEARNING, observation="starting at example 40"
    ),
    "skips last 2 examples": Bug(
        {"examples": "train[:-2]"}, Code.LEARNING, observation="not learn 2,"
    ),
    "constant residual": Bug(
        {"residual": "(y - 0.5)"}, Code.RESIDUAL, observation="do not decrease"
    ),
    "logit threshold 0.5": Bug(
        {"is_positive": "get_logit(x) > 0.5"},
        Code.LEARNING,
        observation="labels 0 and 0",
    ),
    "initial weights of 1": Bug(
        {"initial_weights": "([1.0] * (size + 1))"},
        Code.LEARNING,
        observation="labels 1 and 1; check that theta starts at 0",
    ),
    "probability threshold 0": Bug(
        {"is_positive": "sigmoid(get_logit(x)) > 0"},
        Code.LEARNING,
        observation="compares the probability with 0.5",
    ),
    "words as labels": Bug(
        {"label_text": r"''.join(['no\n', 'yes\n'][label] for label in labels)"},
        Code.FORMAT,
        observation="line 1 is 'yes'; expected only 0 or 1",
    ),
    "random start": Bug(
        {"initial_weights": RANDOM_WEIGHTS},
        Code.LEARNING,
        observation="theta starts at 0",
    ),
    "bias step 4 times": Bug(
        {"bias_scale": "4"}, Code.LEARNING, observation="out of proportion"
    ),
    "bias step per word": Bug(
        {"bias_scale": "len(words)"}, Code.LEARNING, observation="out of proportion"
    ),
}
LR_COMBINATIONS = [
    *product(
        [DICTS, DENSE, LISTS],
        [
            ["modifies features", "undivided step"],
            ["drops last feature", "undivided step"],
        ],
    ),
    (LISTS, ["no newline after labels", "no newline after metrics"]),
    (LISTS, ["bias is last word", "float labels"]),
    (LISTS, ["header above labels", "no bias"]),
    (LISTS, ["header above labels", "predicts validation set"]),
    (LISTS, ["list of numpy labels", "predicts validation set"]),
    (LISTS, ["bias is first word", "hard-coded size", "str(error)"]),
    (LISTS, ["metric name", "skips first example"]),
    (LISTS, ["bias is last word", "no newline after labels", "too many epochs"]),
    (LISTS, ["too few epochs", "skips last example"]),
    (LISTS, ["hard-coded size", "str(error)", "undivided step"]),
    (INDEX_ARRAYS, ["step 0.01", "bias is last word"]),
    (LISTS, ["metric name", "hard-coded size", "str(error)"]),
    (LISTS, ["no bias", "float labels", "hard-coded size"]),
    (LISTS, ["swapped loops", "no bias", "skips first example"]),
    (LISTS, ["random start", "str(error)"]),
    (LISTS, ["decaying step", "skips last example"]),
    (DICTS, ["perceptron", "drops first feature"]),
    (LISTS, ["bias step 4 times", "drops first feature"]),
    (LISTS, ["no epoch loop", "undivided step"]),
    (DICTS, ["constant residual", "no bias", "str(error)"]),
    (LISTS, ["drops first feature", "too few epochs", "no bias"]),
    (DENSE, ["too many epochs", "step 1 / N", "shuffles"]),
    (DICTS, ["no epoch loop", "skips first example", "hard-coded size"]),
    (LISTS, ["step 0.01", "modifies features", "hard-coded size"]),
]
ALL_LR_BUGS = LR_BUGS | BLOCKING_LR_BUGS


def merge_slots(bugs):
    return {slot: source for bug in bugs for slot, source in bug.slots.items()}


def assert_one_finding_per_bug(findings, bugs, has_skipped_probes=False):
    errors = [finding for finding in findings if finding.code is not Code.UNCHECKED]
    assert len(errors) == len(bugs)
    for bug in bugs:
        assert sum(map(bug.matches_finding, errors)) == 1, bug
    assert len(findings) - len(errors) == has_skipped_probes


@pytest.mark.parametrize(
    "names", [[], *([name] for name in FEATURE_BUGS), *FEATURE_COMBINATIONS], ids=str
)
def test_feature_probes_report_each_bug_and_no_other(names):
    bugs = [FEATURE_BUGS[name] for name in names]
    assert_one_finding_per_bug(run_probes("feature.py", **merge_slots(bugs)), bugs)


@pytest.mark.parametrize(
    ("style", "names"),
    [*((LISTS, [name]) for name in ALL_LR_BUGS), *LR_COMBINATIONS],
    ids=str,
)
def test_lr_probes_report_each_bug_and_no_other(style, names):
    bugs = [ALL_LR_BUGS[name] for name in names]
    findings = run_probes("lr.py", style, **merge_slots(bugs))
    is_blocked = any(name in BLOCKING_LR_BUGS for name in names)
    assert_one_finding_per_bug(findings, bugs, has_skipped_probes=is_blocked)


def test_blocking_bug_hides_the_bugs_of_later_probes():
    bug = BLOCKING_LR_BUGS["first 5 examples"]
    findings = run_probes("lr.py", **bug.slots, step="0.1", bias_scale="0")
    assert_one_finding_per_bug(findings, [bug], has_skipped_probes=True)


@pytest.mark.parametrize(
    "bugs",
    [
        [
            Bug(BATCH_UPDATE, Code.EXAMPLE_ORDER, "after each example"),
            Bug({}, Code.UPDATE),
        ],
        [
            LR_BUGS["swapped loops"],
            LR_BUGS["undivided step"],
            Bug({}, Code.LATER_EPOCHS),
        ],
    ],
)
def test_side_effect_of_a_bug_is_reported_without_diagnosis(bugs):
    assert_one_finding_per_bug(run_probes("lr.py", **merge_slots(bugs)), bugs)


def test_weight_decay_is_reported_without_diagnosis():
    bug = Bug(
        {"before_step": "theta *= 0.99"}, Code.LATER_EPOCHS, observation="decayed"
    )
    assert_one_finding_per_bug(run_probes("lr.py", INDEX_ARRAYS, **bug.slots), [bug])


@pytest.mark.parametrize(
    "bugs",
    [
        [],
        [Bug({"step": "0.1 / len(train)"}, Code.STEP_RULE, "omit --undivided-step")],
        [Bug({"step": "0.01"}, Code.STEP_SIZE, "is not 0.1;", "expected 0.1")],
        [LR_BUGS["too few epochs"]],
        [LR_BUGS["modifies features"]],
        [LR_BUGS["perceptron"]._replace(observation="exactly theta += 0.1 * (y")],
    ],
)
def test_undivided_rule_expects_a_step_size_of_one_tenth(bugs):
    slots = {"step": "0.1"} | merge_slots(bugs)
    findings = run_probes("lr.py", step_rule=StepRule.UNDIVIDED, **slots)
    assert_one_finding_per_bug(findings, bugs)


@pytest.mark.parametrize(
    ("style", "slots"),
    [
        (LISTS, {}),
        (DICTS, {}),
        (DENSE, {}),
        (INDEX_ARRAYS, {"dtype": "'float32'"}),
        (LISTS, {"is_positive": "get_logit(x) >= 0"}),
        (LISTS, {"sigmoid": "1 - 1 / (1 + math.exp(z))"}),
    ],
    ids=str,
)
def test_correct_lr_has_no_findings(style, slots):
    assert run_probes("lr.py", style, **slots) == []


@pytest.mark.parametrize(
    "slots",
    [
        {"is_infrequent": "open(source).read().split().count(w) < 4"},
        {"kept": "kept + kept[:1]"},
        {"kept": "kept[:1]", "index": "int(index[w]) + 1"},
        {"kept": "kept[2:]"},
    ],
    ids=str,
)
def test_unrecognized_feature_bug_is_reported_without_diagnosis(slots):
    findings = run_probes("feature.py", **slots)
    assert {finding.diagnosis for finding in findings} == {""}


# Each of these gives one probe the same labels as the bug that the text diagnoses.
LOOKALIKES = {
    "one epoch too few": {"step": "0.1", "copy": ""},
    "does not train for num_epoch": {"copy": ""},
    "shares its weight": {"bias_scale": "2.2"},
    "is a sign wrong?": {"initial_weights": RANDOM_WEIGHTS, "step": "0.1 / size"},
    "skips the first": {"epochs": "[0]", "residual": PERCEPTRON_RESIDUAL},
    "drops the first": {"fields": "[field for field in fields if field[1:] != '1']"},
    "in file order": {
        "step": "0.1",
        "residual": "(y - p) * p * (1 - p)",
        "before_step": "p = sigmoid(get_logit(x))",
    },
}


@pytest.mark.parametrize("text", LOOKALIKES)
def test_control_run_rejects_a_lookalike_diagnosis(text):
    findings = run_probes("lr.py", **LOOKALIKES[text])
    assert findings
    assert not any(text in finding.diagnosis for finding in findings)
