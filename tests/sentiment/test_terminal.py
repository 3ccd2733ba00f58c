"""Test the reports on a pseudo-terminal, and against their tab-separated form."""

import csv
import pickle
import random
import re
import subprocess
import unicodedata
from pathlib import Path

import numpy as np
import pytest

import sentiment
from sentiment.cli.layout import measure_text, truncate_text
from sentiment.cli.next_step import choose_new_path
from tests.helpers.commands import (
    ENVIRONMENT,
    TEST_DATA,
    read_file,
    run_expecting_success,
    run_on_pseudo_terminal,
    write_file,
)
from tests.helpers.synthetic import build_noisy_rows, format_table, parse_report

pytestmark = pytest.mark.usefixtures("few_batches")

LABEL_SETS = {
    "2 labels": ["liked", "disliked"],
    "77 labels": [f"card_payment_topic_{k}" for k in range(77)],
    "long": [f"{'a very long name ' * 7}{end}" for end in ("one", "two", "three")],
    "wide": ["非常好", "배송 지연", "q\u0303uo", "ดีมาก", "很差" * 30],
}


def expand_columns(line):
    """Return `line` with one character for each terminal column."""
    return "".join(
        "#" * 2 if unicodedata.east_asian_width(x) == "W" else x
        for x in line
        if unicodedata.category(x) != "Mn"
    )


def assert_layout_fits(report, width):
    """Each number in a table must end in the column where a heading ends."""
    assert "\t" not in report
    for section in report.split("\n\n"):
        heading = ""
        for line in map(expand_columns, section.splitlines()):
            assert len(line) <= width
            if not line.startswith(" "):
                heading = line
            elif not section.startswith("Next:"):
                ends = {x.end() for x in re.finditer(r"\S(?=  |$)", heading)}
                numbers = re.finditer(r"(?<=\S) {2,}[-+\d.,%]+(?=  |$)", line)
                assert {x.end() for x in numbers} <= ends, line


def assert_same_numbers(displayed, piped):
    """Every number in a displayed table must be in the tab-separated report."""
    cells = [x for x in re.split("[\t\n]", piped) if re.fullmatch(r"[-+]?[\d.]+", x)]
    values = np.array(cells, float)
    percentages = re.findall(r"([\d.]+)%(?! interval)", displayed)
    for percentage in percentages:
        assert np.abs(100 * values - float(percentage)).min() < 0.056
    decimals = re.findall(r"\d\.\d{4}", displayed)
    assert set(map(float, decimals)) <= set(np.abs(values))
    assert percentages or decimals


def write_table(name, rows):
    return write_file(name, format_table([["label", "text"], *rows]))


def build_rows(seed, labels, row_count=900):
    counts = {f"k{k}x": row_count // len(labels) for k in range(len(labels))}
    rows = build_noisy_rows(seed, counts, signal_rate=0.12, word_count=20)
    random.Random(seed).shuffle(rows)
    return [[labels[int(key[1:-1])], f"{text} 好吃"] for key, text in rows]


@pytest.mark.parametrize("width", [80, 130])
@pytest.mark.parametrize("name", LABEL_SETS)
def test_every_report_fits_and_has_the_piped_numbers(name, width):
    rows = build_rows(0, LABEL_SETS[name], row_count=400)
    write_table("train.csv", rows + rows[:40])
    write_table("test.csv", build_rows(1, LABEL_SETS[name], row_count=200))
    for command in [
        ["train", "train.csv", "model"],
        ["review", "train.csv", "--output", "out.csv", "--force"],
        ["evaluate", "model", "test.csv"],
        ["explain", "model", rows[0][1]],
        ["words", "model"],
    ]:
        displayed = run_on_pseudo_terminal(*command, width=width)
        assert_layout_fits(displayed, width)
        assert_same_numbers(displayed, run_expecting_success("sentiment", *command))
        if command[0] == "evaluate":
            has_matrix = name == "2 labels"
            assert ("(across)" in displayed) == has_matrix
            assert ("Most confused" in displayed) != has_matrix
        if command[0] == "words":
            assert displayed.count("Terms for") == len(LABEL_SETS[name])
            assert displayed.count("any word that starts") == ("*" in displayed)
        if command[0] == "train" and name == "long":
            assert re.search(r"\n  a very.*\.\.\..* three  ", displayed)


def test_evaluation_has_each_figure_below_its_heading():
    table = "avis,note\ngood,bon\nnot,bon\nso,bon\n" + "not,mauvais\n" * 1000
    arguments = TEST_DATA / "version1.model", write_file("data", table + "x,neuf\n")
    piped = parse_report(run_expecting_success("sentiment", "evaluate", *arguments))
    displayed = run_on_pseudo_terminal("evaluate", *arguments)
    rows = [re.split(" {2,}", line.strip()) for line in displayed.splitlines()]
    lower, upper = (f"{float(x):.1%}" for x in piped["95% margin"][1:])
    assert rows[:2] == [
        ["Evaluation", "Estimate", "95% interval", "Rows"],
        ["Accuracy", "99.8%", f"{lower} to {upper}", "1,004"],
    ]
    assert ["Baseline: always 'mauvais'", "99.6%"] in rows
    assert ["bon", "66.7%", "66.7%", "66.7%", "3"] in rows
    assert ["mauvais", "1,000", "0"] in rows
    assert "lacks the label 'neuf': 1 row counted as errors" in displayed
    assert "The texts form 4 groups" in displayed


@pytest.mark.parametrize(
    ("text", "width", "keeps_end", "expected"),
    [
        ("abcdefghij", 10, True, "abcdefghij"),
        ("abcdefghij", 8, False, "abcde..."),
        ("abcdefghij", 8, True, "abc...ij"),
        ("一二三四五", 8, False, "一二..."),
        ("q\u0303" * 9, 7, True, "q\u0303q\u0303...q\u0303q\u0303"),
    ],
)
def test_text_is_shortened_between_clusters(text, width, keeps_end, expected):
    assert truncate_text(text, width, keeps_end) == expected


def test_decomposed_hangul_is_as_wide_as_its_syllables():
    assert measure_text(unicodedata.normalize("NFD", "한글")) == 4


def test_left_out_rows_are_shown_with_their_cause():
    rows = build_rows(0, ["a", "b"], 200)
    rows += [["", "x"], ["a", ""], ["b", ""], ["t\x1b[2J", "\x1b[2J y"]]
    write_file("in.csv", format_table([["My export"], ["label", "text"], *rows]))
    report = run_on_pseudo_terminal("train", "in.csv", "model")
    assert report.split("\n\n")[0].splitlines()[1:] == [
        "Read the texts from column 'text' and the labels from column 'label'.",
        "Skipped line 1, above the header.",
        "Left out 1 row with no label.",
        "Left out 2 rows with no text.",
        "Left out line 206: the label 't[2J' is probably a typo or a repeated header."
        " If",
        "not, label more such rows.",
    ]
    assert "\x1b" not in run_on_pseudo_terminal("review", "in.csv", "--output", "a.csv")


def test_report_follows_its_own_stream(capfd):
    write_table("in.csv", build_rows(0, ["a", "b"], 100))
    report = run_on_pseudo_terminal("review", "in.csv", "--output", "-", descriptor=2)
    assert "95% interval" in report
    assert capfd.readouterr().out.startswith("label,text,predicted")


@pytest.mark.parametrize(("row_count", "has_hint"), [(9, False), (10, True)])
def test_balance_hint_needs_ten_rows(row_count, has_hint):
    rows = build_noisy_rows(0, {"a": 200, "b": row_count}, signal_rate=0)
    report = run_expecting_success("sentiment", "train", write_table("in", rows), "m")
    assert ("--balance finds" in report) == has_hint
    assert ("lowers the accuracy" in report) == has_hint


def test_escaped_cells_are_counted_in_both_forms():
    rows = [*build_rows(0, ["a", "b"], 40), ["", "@bob hello"], ["", "=1+1"]]
    command = ["review", write_table("in.csv", rows), "--force", "--output", "out.csv"]
    report = parse_report(run_expecting_success("sentiment", *command))
    count, note = report["cells escaped with an apostrophe"]
    assert (count, "--no-escape" in note) == ("2", True)
    assert re.search(
        "Escaped 2 cells(.|\n)*--no-escape", run_on_pseudo_terminal(*command)
    )
    assert "Escaped" not in run_on_pseudo_terminal(*command, "--no-escape")


AUDIT_ROWS = build_rows(0, ["a", "b", "c"], 1200)
TRUE_LABELS = {text: label for label, text in AUDIT_ROWS}


def update_records(path, edit_record, appended_rows=()):
    with open(path, encoding="utf-8-sig") as file:
        records = list(csv.DictReader(file))
    rows = [(record | edit_record(record)).values() for record in records]
    rows += [["", text, "", "", "", ""] for _, text in appended_rows]
    write_file(path, format_table([records[0], *rows]))


def label_record(record, count=100):
    is_next = 0 < int(record["audit"] or 0) <= count
    return {"label": TRUE_LABELS[record["text"]]} if is_next else {}


def rename_label(record):
    return {"label": (record | label_record(record))["label"].replace("b", "d")}


# By state: the edit, the number of appended rows, and what the report must say.
AUDIT_STATES = {
    "no labels": (lambda _: {}, 0, ["not measured yet", "Next: in round2.csv, hide"]),
    "measured": (label_record, 0, ["Accuracy of predictions", "Next: stop if the"]),
    "doubled": (label_record, 600, ["The shares need", "with number 0 to restore"]),
    "renamed": (rename_label, 0, ["renamed or merged: 'b'", "review round1.csv"]),
    "copied": (
        lambda record: {"label": record["label"] or record["predicted"]},
        0,
        ["as if they were copied", "0 found", "copied labels from round1.csv"],
    ),
    "emptied": (
        lambda record: label_record(record) | {"predicted": ""},
        0,
        ["have no prediction", "(do not empty it)"],
    ),
    "almost finished": (
        lambda record: label_record(record, 530),
        0,
        ["finish the 10 unlabelled rows of round2.csv"],
    ),
    "finished": (
        lambda record: label_record(record, 540),
        0,
        ["fully labelled", "train round2.csv round2.model"],
    ),
}


@pytest.mark.parametrize("state", AUDIT_STATES)
def test_review_ends_with_one_next_step_for_the_state_of_the_audit(state):
    edit_record, appended_count, expected_phrases = AUDIT_STATES[state]
    rows = [[y * (i < 60), x] for i, (y, x) in enumerate(AUDIT_ROWS[:600])]
    write_table("in.csv", rows)
    run_expecting_success("sentiment", "review", "in.csv", "--output", "round1.csv")
    update_records("round1.csv", edit_record, AUDIT_ROWS[600:][:appended_count])
    command = ["review", "round1.csv", "--output", "round2.csv", "--force"]
    report = run_on_pseudo_terminal(*command)
    assert_layout_fits(report, 80)
    assert_same_numbers(report, run_expecting_success("sentiment", *command))
    for phrase in expected_phrases:
        assert phrase in " ".join(report.replace("\\\n", "").split())
    assert report.count("Next:") == report.split("\n\n")[-1].count("Next:") == 1
    assert "Missing" not in report
    shares = re.findall(r"Share of \w +([\d.]+)%", report)
    assert bool(shares) == (state not in ("no labels", "doubled", "copied"))
    assert shares == sorted(shares, key=float, reverse=True)


def run_suggested_command(report):
    """Run the command at the end of `report` in a shell, and return its report."""
    command = report.rpartition("run:\n")[2]
    result = subprocess.run(
        command, shell=True, env=ENVIRONMENT, capture_output=True, text=True
    )
    assert (result.returncode, result.stderr) == (0, "")
    return parse_report(result.stdout)


@pytest.mark.parametrize("extension", ["csv", "jsonl"])
def test_pasted_command_keeps_the_options(monkeypatch, extension):
    # The pasted command runs in another process, which has the default.
    monkeypatch.setattr("sentiment.model.folds.MIN_BATCH_COUNT", 100)
    rows = [
        [f"é {text}", "more words here", label if i < 40 else ["NA", "-n/a"][i % 2]]
        for i, (label, text) in enumerate(AUDIT_ROWS[:90])
    ]
    write_file("in.csv", format_table(rows).encode("utf-16"))
    stem = "-my $HOME  'round' "
    report = run_on_pseudo_terminal(
        *["review", "in.csv", "--no-header", "--text", 1, "--label", 3, "--balance"],
        *["--encoding", "utf-16", "--seed", 7, "--unlabelled", "NA", "--no-escape"],
        *["--unlabelled=-n/a", f"--output={stem}1.{extension}", "--plot", "a b.svg"],
    )
    assert_layout_fits(report, 80)
    assert "--no-escape" in report
    Path("a b.svg").unlink()
    assert run_suggested_command(report)["unlabelled rows predicted"] == ["50"]
    first, second = (Path(f"{stem}{n}.{extension}").read_bytes() for n in (1, 2))
    assert (first, Path("a b.svg").exists()) == (second, True)


def test_pasted_command_trains_on_a_finished_table():
    write_file("in.csv", format_table([["label", "Your\ncomment"], *AUDIT_ROWS[:60]]))
    report = run_on_pseudo_terminal(
        "review", "in.csv", "--text", "Your\ncomment", "--output", "done.csv"
    )
    assert "accuracy" in run_suggested_command(report)
    assert read_file("done.model").startswith("sentiment model")


@pytest.mark.parametrize(
    ("stem", "expected"), [("a", "a3.csv"), ("r09", "r10.csv"), ("new", "new.csv")]
)
def test_suggested_output_is_a_new_file(stem, expected):
    for name in ("a.csv", "a2.csv", "r09.csv"):
        write_file(name, "")
    assert choose_new_path(stem, ".csv") == expected


def test_python_review_has_predicted_labels_and_a_short_repr():
    texts = [text for _, text in AUDIT_ROWS[:300]]
    true_labels = [1 if label == "a" else 2 for label, _ in AUDIT_ROWS[:300]]
    labels = true_labels[:50] + [None] * 250
    first = sentiment.review(texts, labels)
    assert first.predicted[50:] == first.model.predict(texts[50:])
    assert repr(first).splitlines() == [
        "Review of 300 rows with 2 labels",
        "  Accuracy of the previous predictions: not measured",
    ]
    for row in np.argsort(first.audit)[:60]:
        labels[row] = true_labels[row]
    second = sentiment.review(texts, labels, previous=pickle.loads(pickle.dumps(first)))
    _, accuracy, *shares = repr(second).splitlines()
    lower, upper = second.accuracy_interval
    assert accuracy.endswith(
        f": {second.expected_accuracy:.1%} (95% interval {lower:.1%} to {upper:.1%}), "
        "from 60 labels"
    )
    assert [line.split(" (")[0] for line in shares] == [
        f"  Share of {k + 1}: {second.shares[k]:.1%}" for k in (1, 0)
    ]


def test_explain_prints_a_json_number_as_in_its_file():
    lines = [f'{{"text": "{x}", "label": {y}}}\n' for x, y in [("a", 4), ("b", 2.5)]]
    run_expecting_success(
        "sentiment", "train", write_file("in.jsonl", "".join(lines)), "m"
    )
    report = parse_report(run_expecting_success("sentiment", "explain", "m", "a"))
    assert ("4" in report, report["weight"]) == (True, ["toward 4, against 2.5"])
