"""Test that texts which repeat exactly are learnt, measured and reviewed."""

import csv
import random
from collections import Counter

import numpy as np
import pytest

import sentiment
from benchmarks.recurring import REPEATED_DATASETS, draw_words
from sentiment.model.metrics import build_outcomes, estimate_accuracy
from tests.helpers.commands import run_expecting_success, write_file
from tests.helpers.synthetic import (
    build_noisy_rows,
    format_table,
    parse_report,
    solve_wilson_interval,
)

generate_uniform_payments, generate_zipf_payments = REPEATED_DATASETS.values()


def run_on_rows(command, rows, *arguments):
    """Write `rows` to the file "data", run `command`, and return its report."""
    write_file("data", format_table([["label", "text"], *rows]))
    return run_expecting_success("sentiment", command, *arguments)


def review_rows(rows, *options):
    """Return the report and the output records."""
    report = run_on_rows("review", rows, "data", "--output", "out.tsv", *options)
    with open("out.tsv") as file:
        return report, list(csv.DictReader(file, delimiter="\t"))


def compute_accuracy(model, rows):
    labels, texts = zip(*rows, strict=True)
    return np.mean(np.array(model.predict(texts)) == labels)


@pytest.mark.parametrize("balance", [False, True])
@pytest.mark.parametrize(
    ("generate", "min_accuracy"),
    [(generate_uniform_payments, 1), (generate_zipf_payments, 0.95)],
    ids=REPEATED_DATASETS,
)
def test_repeated_texts_are_learnt_with_every_seed(generate, min_accuracy, balance):
    for seed in range(6):
        rows, further_rows = generate(random.Random(seed))
        labels, texts = zip(*rows, strict=True)
        model = sentiment.train(texts, labels, balance)
        assert compute_accuracy(model, further_rows) >= min_accuracy


@pytest.mark.parametrize("options", [[], ["--balance"]])
def test_commands_report_accuracy_per_text_and_per_row(options):
    rows, further_rows = generate_zipf_payments(random.Random(0))
    train_report = run_on_rows("train", rows, "data", "model", *options)
    model = sentiment.load("model")
    expected = compute_accuracy(model, further_rows)
    assert expected > 0.95
    seen_texts = {text for _, text in rows}
    new_rows = [row for row in set(further_rows) if row[1] not in seen_texts]
    review_report, records = review_rows(
        rows + [("", text) for _, text in further_rows], *options
    )
    for report in map(parse_report, [train_report, review_report]):
        (actual,) = report["accuracy with repeats"]
        assert float(actual) == pytest.approx(expected, abs=0.015)
        assert float(report["accuracy"][0]) == pytest.approx(
            compute_accuracy(model, new_rows), abs=0.12
        )
    predictions = np.array([record["predicted"] for record in records[len(rows) :]])
    assert np.mean(predictions == [label for label, _ in further_rows]) > 0.95


def test_accuracy_with_repeats_scores_single_texts_held_out():
    # The texts have no signal, so only a model that was trained on one knows its label.
    rows = build_noisy_rows(0, {"a": 150, "b": 150}, signal_rate=0, word_count=30)
    repeated_rows = rows[::3] * 4 + [["b", rows[0][1]]]
    single_rows = rows[1::3] + rows[2::3]
    labels, texts = zip(*repeated_rows, *single_rows, strict=True)
    review = sentiment.review(texts, labels)
    correct_count = 401 * compute_accuracy(review.model, repeated_rows)
    assert correct_count == pytest.approx(400)
    correct_count += np.sum(review.doubt[401:] < 0.5)
    assert review.model.summary.accuracy_with_repeats == pytest.approx(
        correct_count / 601
    )


@pytest.mark.parametrize(("repeat_count", "has_line"), [(9, False), (10, True)])
def test_accuracy_with_repeats_needs_five_percent_of_the_rows(repeat_count, has_line):
    rows = build_noisy_rows(0, {"a": 95, "b": 95})
    report = run_on_rows("train", rows + rows[:repeat_count], "data", "model")
    assert ("accuracy with repeats" in parse_report(report)) == has_line


def test_oversampling_does_not_inflate_the_accuracy():
    rows = build_noisy_rows(0, {"a": 300, "b": 300}, signal_rate=0)
    report = parse_report(run_on_rows("train", rows * 5, "data", "model"))
    assert float(report["accuracy"][0]) < 0.56
    assert float(report["accuracy with repeats"][0]) > 0.8


@pytest.mark.parametrize("options", [[], ["--balance"]])
def test_outvoted_labels_have_the_highest_doubt(options):
    rows, _ = generate_uniform_payments(random.Random(0))
    true_labels = [label for label, _ in rows[:20]]
    for i in range(20):
        rows[i] = "b" if rows[i][0] == "a" else "a", rows[i][1].lower()
    rows += [("a", "a tie"), ("b", "a tie"), rows[0]]
    report, records = review_rows(rows, *options)
    certain_rows = [i for i, x in enumerate(records) if x["doubt"] == "1.0000"]
    assert certain_rows == [*range(20), len(rows) - 1]
    assert [record["predicted"] for record in records[:20]] == true_labels

    listed_rows = [rows[int(key) - 2] for key in parse_report(report) if key.isdigit()]
    assert listed_rows == list(dict.fromkeys(rows))[:10]


def test_doubtful_rows_list_each_text_and_label_once():
    rows = build_noisy_rows(0, {"a": 100, "b": 100}, signal_rate=0.5)
    rows[0][0] = "b"
    report, _ = review_rows(rows + [["b", rows[0][1].upper()]] * 30)
    lines = [int(key) for key in parse_report(report) if key.isdigit()]
    assert (lines[0], len(lines), max(lines) < 202) == (2, 10, True)


def test_unlabelled_duplicate_gets_the_votes_of_its_labelled_duplicates():
    rows = [("su", f"session opened for user {i}") for i in range(200)]
    rows += [("sshd", f"authentication failure {i}") for i in range(200)]
    rows += [("sshd", "session opened for user")] * 8 + [("su", "?!")] * 2
    rows += [("sshd", "?!"), ("", "Session opened  for user"), ("", "?!"), ("", "!?")]
    labels, texts = zip(*rows, strict=True)
    review = sentiment.review(texts, labels)
    votes = np.array([[8, 0], [1, 2], [0, 0]])
    probabilities = review.model.probabilities(texts[-3:])
    assert probabilities[0, 0] < 0.5
    expected = (probabilities + votes) / [[9], [4], [1]]
    assert review.probabilities[-3:] == pytest.approx(expected)
    # The outvoted "?!" has the held-out probabilities of its duplicates, and two votes.
    assert review.probabilities[-4] == pytest.approx(
        (review.probabilities[-5] + [0, 2]) / 3
    )
    assert review.doubt[-3:] == pytest.approx([*expected[:2].min(axis=1), 1])


@pytest.mark.parametrize("error_count", [0, 1])
def test_evaluate_counts_three_form_letters_as_three_rows(error_count):
    words = draw_words(random.Random(0), 45)
    rows = [
        ["abc"[i % 3], f"Ticket {i}: {' '.join(words[i % 3 :: 3])}"] for i in range(300)
    ]
    run_on_rows("train", rows, "data", "model")
    rows[0][0] = "ab"[error_count]
    report = parse_report(run_on_rows("evaluate", rows, "model", "data"))
    _, *expected = solve_wilson_interval(3 - error_count / 100, 3)
    assert list(map(float, report["95% margin"][1:])) == pytest.approx(
        expected, abs=1e-4
    )


@pytest.mark.parametrize("seed", range(20))
def test_one_more_error_does_not_raise_the_lower_bound(seed):
    rng = np.random.default_rng(seed)
    group_ids = np.arange(rng.integers(2, 12)).repeat(rng.integers(1, 40))
    y = np.zeros(len(group_ids), int)
    probabilities = np.tile([0.9, 0.1], (len(y), 1))
    lower_bounds = []
    for row in np.argsort(group_ids * (seed % 2) + rng.random(len(y))):
        outcomes = build_outcomes(np.eye(2)[y], probabilities, group_ids)
        lower_bounds.append(estimate_accuracy(outcomes)[1])
        y[row] = 1
    assert lower_bounds == sorted(lower_bounds, reverse=True)


def test_fraction_of_an_error_is_not_taken_for_no_errors():
    words = draw_words(random.Random(0), 45)
    rows = [
        ("abc"[i % 3], f"Ticket {i}: {' '.join(words[i % 3 :: 3])}") for i in range(90)
    ]
    rows = rows * 2 + [("b", text) for label, text in rows if label == "a"]
    labels, texts = zip(*rows, strict=True)
    outcomes = sentiment.train(texts, labels).summary.held_out
    assert Counter(outcomes.targets.max(axis=1).round(2).tolist())[1] == 60
    assert (outcomes.group_count, outcomes.sample_size < 90) == (3, True)
