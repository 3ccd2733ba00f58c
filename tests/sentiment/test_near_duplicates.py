"""Test that near-duplicates are grouped, and affect figures but never a label."""

import random
from collections import Counter
from string import ascii_lowercase

import numpy as np
import pytest

import sentiment
from benchmarks.duplicates import COPY_KINDS, run_trial
from benchmarks.recurring import RECURRING_DATASETS, add_closed_tickets, draw_words
from sentiment.model.calibration import fit_inverse_temperature
from sentiment.model.corpus import group_texts
from sentiment.model.folds import find_new_texts
from sentiment.model.intervals import compute_effective_sample_size
from sentiment.model.near_duplicates import (
    compare_signatures,
    find_connected_components,
)
from tests.helpers.commands import run_expecting_success, write_file
from tests.helpers.synthetic import build_noisy_rows, format_table, parse_report

DIGITS_TO_LETTERS = str.maketrans("0123456789", "qrstuvwxyz")


def build_alphabetic_rows(seed, counts_by_label, **options):
    """Return shuffled build_noisy_rows(), with letters in place of digits."""
    rows = build_noisy_rows(seed, counts_by_label, **options)
    random.Random(seed).shuffle(rows)
    return [(label, text.translate(DIGITS_TO_LETTERS)) for label, text in rows]


ROWS = build_alphabetic_rows(0, {"a": 300, "b": 300}, signal_rate=0.08)
TEST_ROWS = build_alphabetic_rows(1, {"a": 1500, "b": 1500}, signal_rate=0.08)


def run_on_rows(command, rows, *arguments):
    """Write `rows` to the file "data", run `command`, and return its parsed report."""
    write_file("data", format_table([["label", "text"], *rows]))
    return parse_report(run_expecting_success("sentiment", command, *arguments))


def count_text_groups(texts):
    return len(set(group_texts(texts)))


@pytest.mark.parametrize("kind", COPY_KINDS)
def test_accuracy_on_new_texts_matches_unseen_texts(kind):
    trials = [run_trial(ROWS, TEST_ROWS, kind, seed) for seed in range(4)]
    coverage, _, bias, overconfidence = np.mean(trials, axis=0)
    assert coverage >= 0.75
    assert max(abs(bias), abs(overconfidence)) < 0.06


def test_new_text_has_its_whole_group_in_one_fold():
    group_ids = np.array([0, 0, 2, 2, 4, 5, 5, 7])
    batches = [np.array(texts) for texts in ([0, 2], [3, 4, 5], [1], [6, 7])]
    is_new = find_new_texts(group_ids, batches, [range(0, 4, 2), range(1, 2)])
    assert np.flatnonzero(is_new).tolist() == [0, 1, 4]


@pytest.mark.parametrize("command", ["train", "review"])
def test_report_separates_new_texts_from_recurring_ones(command):
    rows = build_alphabetic_rows(0, {"a": 300, "b": 300}, signal_rate=0)
    rows = COPY_KINDS["Retweet"](rows, random.Random(0))
    output = ["model"] if command == "train" else ["--output", "output"]
    report = run_on_rows(command, rows, "data", *output)
    keys = list(report)
    next_keys = keys[keys.index("accuracy") + 1 :]
    assert next_keys[0] == "95% margin"
    assert "accuracy on new texts" in next_keys
    estimate, lower, upper, text_count = map(float, report["accuracy on new texts"])
    assert lower < 0.5 < upper < float(report["accuracy"][0])
    assert text_count == pytest.approx(1200 / 5, rel=0.25)
    # A text and its retweet are one observation, and the folds add their own error.
    variance = estimate * (1 - estimate) * (2 / text_count + 1 / 400)
    assert (upper - lower) / 2 == pytest.approx(1.96 * variance**0.5, rel=0.08)


@pytest.mark.parametrize(("copy_count", "has_line"), [(10, False), (40, True)])
def test_accuracy_on_new_texts_needs_five_percent_recurring_texts(copy_count, has_line):
    rows = ROWS + [(label, f"{text} 7") for label, text in ROWS[:copy_count]]
    report = run_on_rows("train", rows, "data", "model")
    assert ("accuracy on new texts" in report) == has_line


def test_report_of_form_letters_has_no_new_texts():
    rows, _ = RECURRING_DATASETS["Form letters"](random.Random(0))
    report = run_on_rows("train", rows, "data", "model")
    assert report["accuracy on new texts"] == ["n/a", "n/a", "n/a", "0"]
    assert report["95% margin"] == ["±0.0602", "0.9398", "1.0000"]  # 60 / (60 + z²)


def train_and_review(rows, test_rows):
    """Return the probabilities of `train` for `test_rows`, and those of `review`."""
    labels, texts = zip(*rows, strict=True)
    model = sentiment.train(texts, labels)
    probabilities = model.probabilities(text for _, text in test_rows)
    return model.labels, probabilities, sentiment.review(texts, labels).probabilities


def generate_retweets(rng):
    return COPY_KINDS["Retweet"](ROWS, rng), TEST_ROWS


def generate_closed_tickets(rng):
    return add_closed_tickets(rng, (TEST_ROWS[:1000], TEST_ROWS[1000:]))


@pytest.mark.parametrize(
    ("generate", "min_accuracy"),
    [
        *zip(RECURRING_DATASETS.values(), [1, 0.89, 1, 1, 1, 0.995], strict=True),
        (generate_closed_tickets, 0.7),
        (generate_retweets, 0.7),
    ],
    ids=[*RECURRING_DATASETS, "Closed tickets", "Retweets"],
)
def test_grouping_changes_no_predicted_label(monkeypatch, generate, min_accuracy):
    rows, test_rows = generate(random.Random(0))
    rows = rows[:3000]
    names, *grouped = train_and_review(rows, test_rows)
    monkeypatch.setattr(
        "sentiment.model.corpus.group_near_duplicates",
        lambda texts, _: np.arange(len(texts.word_counts)),
    )
    _, *ungrouped = train_and_review(rows, test_rows)
    for actual, expected in zip(grouped, ungrouped, strict=True):
        assert np.array_equal(actual.argmax(axis=1), expected.argmax(axis=1))
    for probabilities, table in zip(grouped, [test_rows, rows], strict=True):
        predictions = np.array(names)[probabilities.argmax(axis=1)]
        accuracy = np.mean(predictions == [label for label, _ in table])
        assert accuracy >= min_accuracy - 0.02 * (table is rows)
    if generate is generate_retweets:
        for actual, expected in zip(grouped, ungrouped, strict=True):
            assert actual.max(axis=1).mean() < expected.max(axis=1).mean() - 0.01


@pytest.mark.parametrize(
    ("new_count", "recurring_count", "expected_accuracy"),
    [(100, 900, 0.68), (800, 200, None), (0, 100, None), (5, 25, None), (25, 900, 0.8)],
)
def test_temperature_gives_new_texts_four_fifths_of_the_weight(
    new_count, recurring_count, expected_accuracy
):
    """Every logit is 5. All recurring texts are correct, and 60% of the new ones."""
    is_new = np.arange(new_count + recurring_count) < new_count
    is_correct = ~is_new | (np.arange(len(is_new)) % 5 < 3)
    logits = np.tile([0.0, 5.0], (len(is_new), 1))
    targets = np.eye(2)[is_correct.astype(int)]
    factor = fit_inverse_temperature(logits, targets, is_new, balance=False)
    if expected_accuracy is None:
        assert factor == 1
    else:
        assert 1 / (1 + np.exp(-5 * factor)) == pytest.approx(
            expected_accuracy, abs=0.025
        )


def test_temperature_is_balanced_like_the_stacking():
    """Every logit favours the majority label, which is no evidence after balancing."""
    targets = np.eye(2)[[0] + [1] * 9].repeat(100, axis=0)
    arguments = np.tile([0, np.log(9)], (1000, 1)), targets, np.arange(1000) % 10 == 0
    assert fit_inverse_temperature(*arguments, balance=False) == 1
    assert fit_inverse_temperature(*arguments, balance=True) == 0.05


def test_effective_sample_size_of_copies_and_of_independent_rows():
    values = np.array([1.0, 1, 1, 0] * 25)
    assert compute_effective_sample_size(values, np.arange(100)) == pytest.approx(100)
    group_ids = np.arange(100).repeat(10)
    size = compute_effective_sample_size(values.repeat(10), group_ids)
    assert size == pytest.approx(100)
    assert compute_effective_sample_size(values, np.zeros(100, int)) == 100
    assert compute_effective_sample_size(np.ones(1000), group_ids) == 100


def test_copies_of_one_misclassified_text_widen_the_interval():
    run_on_rows("train", TEST_ROWS[:600], "data", "model")
    accuracy = float(run_on_rows("evaluate", ROWS, "model", "data")["accuracy"][0])
    wrong_label = "a" if sentiment.load("model").predict(["xq"]) == ["b"] else "b"
    report = run_on_rows(
        "evaluate", ROWS + [(wrong_label, "xq")] * 300, "model", "data"
    )
    assert float(report["accuracy"][0]) == pytest.approx(accuracy * 2 / 3, abs=1e-4)
    _, lower, upper = report["95% margin"]
    assert float(lower) < 0.25 < accuracy < float(upper)


@pytest.mark.parametrize(
    ("lower_count", "higher_count", "expected"),
    [(13, 12, True), (13, 13, False), (44, 0, True), (0, 44, True), (45, 0, False)],
)
def test_nested_texts_need_less_similarity(lower_count, higher_count, expected):
    equal_count = 64 - lower_count - higher_count
    signature = np.array([[0] * lower_count + [2] * higher_count + [1] * equal_count])
    assert compare_signatures(signature, np.ones((1, 64))).tolist() == [expected]


def test_rare_names_do_not_outweigh_shared_words():
    rng = random.Random(0)
    words, names = draw_words(rng, 40), draw_words(rng, 300)
    texts = [" ".join(rng.sample(words, 8)) for _ in range(300)]
    pairs = zip(names + names[::-1], texts * 2, strict=True)
    group_ids = group_texts([*map(" ".join, pairs), *draw_words(rng, 1400)])
    assert np.mean(group_ids[:300] == group_ids[300:600]) > 0.9


def test_held_out_probabilities_have_the_models_temperature():
    rows, test_rows = generate_retweets(random.Random(0))
    labels, texts = zip(*rows, strict=True)
    model = sentiment.train(texts, labels)
    expected = model.probabilities(text for _, text in test_rows).max(axis=1).mean()
    actual = model.summary.held_out_new.probabilities.max(axis=1).mean()
    assert actual == pytest.approx(expected, abs=0.03)


def test_text_is_grouped_with_copy_that_has_more_words():
    words = draw_words(random.Random(0), 1000)
    texts = [" ".join(words[i : i + 2]) for i in range(0, 1000, 4)]
    texts += [" ".join(words[i : i + 4]) for i in range(0, 1000, 4)]
    assert count_text_groups(texts) < 330


def test_retweets_of_emoji_are_grouped():
    rng = random.Random(0)
    emoji = list(map(chr, range(0x1F400, 0x1F500)))
    rows = [("", "".join(rng.sample(emoji, 6))) for _ in range(300)]
    texts = [text for _, text in COPY_KINDS["Retweet"](rows, rng)]
    assert 300 <= count_text_groups(texts) < 320


def test_duplicates_of_one_text_do_not_decide_review_accuracy():
    rows = ROWS + [("a", "no comment")] * 2000
    train_report = run_on_rows("train", rows, "data", "model")
    review_report = run_on_rows("review", rows, "data", "--output", "output")
    assert float(review_report["accuracy"][0]) == pytest.approx(
        float(train_report["accuracy"][0]), abs=0.03
    )
    key = "copies of a text, counted once in that margin"
    assert review_report[key] == ["1999"]


def test_evaluate_counts_a_group_of_copies_once():
    run_on_rows("train", TEST_ROWS[:600], "data", "model")
    expected = run_on_rows("evaluate", ROWS, "model", "data")["95% margin"]
    rows = [(y, f"Ticket #{i}: {x}") for i, (y, x) in enumerate(ROWS * 3)]
    report = run_on_rows("evaluate", rows, "model", "data")
    assert list(map(float, report["95% margin"][1:])) == pytest.approx(
        list(map(float, expected[1:])), abs=0.008
    )
    assert report["copies of a text, counted once in that margin"] == ["1200"]


def test_grouped_texts_keep_their_own_labels():
    texts = [text for _, text in ROWS[:200]]
    negated_texts = [f"not {text}" for text in texts]
    model = sentiment.train(texts + negated_texts, ["yes"] * 200 + ["no"] * 200)
    assert model.summary.grouped_text_count == 400
    assert model.predict(texts + negated_texts) == ["yes"] * 200 + ["no"] * 200


@pytest.mark.parametrize(
    "texts",
    [
        [f"{i} {i * 7919}" for i in range(1000, 1500)],
        [f"Order for {word}" for word in draw_words(random.Random(0), 500)],
        [
            f"{text} {' '.join(ascii_lowercase) * (i % 2)}"
            for i, (_, text) in enumerate(build_alphabetic_rows(0, {"a": 500}))
        ],
    ],
    ids=["no alphabetic word", "common prefix", "long signature"],
)
def test_distinct_texts_are_not_grouped(texts):
    assert count_text_groups(texts) == 500


def test_template_that_dominates_its_label_is_not_doubtful():
    template = [("spam", f"claim your free prize now {i}") for i in range(100)]
    labels, texts = zip(*ROWS, *template, strict=True)
    review = sentiment.review(texts, labels)
    assert review.model.summary.grouped_text_count > 90
    assert review.doubt[-100:].max() < 0.1


def test_word_that_occurs_once_has_less_weight():
    rng = random.Random(0)
    words = ["".join(rng.choices(ascii_lowercase, k=8)) for _ in range(1500)]
    texts = [f"{words[i]} {words[i + 500]}" for i in range(500)]
    texts += [f"{words[i + 1000]} {text}" for i, text in enumerate(texts)]
    assert count_text_groups(texts) < 520


def test_review_accepts_one_small_group():
    texts = [f"same words {'!' * i}" for i in range(1, 7)]
    assert sentiment.review(texts, list("aaabbb")).model.summary.held_out_new is None


@pytest.mark.parametrize("seed", range(5))
def test_connected_components_match_repeated_merging(seed):
    pairs = np.random.default_rng(seed).integers(200, size=(2, 150))
    expected = list(range(200))
    for first, second in pairs.T:
        low, high = sorted([expected[first], expected[second]])
        expected = [low if root == high else root for root in expected]
    assert find_connected_components(pairs, 200).tolist() == expected
    assert max(Counter(expected).values()) > 10
