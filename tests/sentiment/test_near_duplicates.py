"""Test that near-duplicates are grouped, and do not inflate the held-out figures."""

import random
from collections import Counter
from string import ascii_lowercase

import numpy as np
import pytest

import sentiment
from benchmarks.duplicates import COPY_KINDS, measure_accuracies
from sentiment.metrics import compute_correctness
from sentiment.model.corpus import count_text_groups
from sentiment.model.near_duplicates import find_connected_components
from tests.helpers.commands import run_expecting_success, write_file
from tests.helpers.synthetic import format_table, make_noisy_rows, parse_report

DIGITS_TO_LETTERS = str.maketrans("0123456789", "qrstuvwxyz")


def make_alphabetic_rows(seed, counts_by_label, **options):
    """Return shuffled make_noisy_rows(), with letters in place of digits."""
    rows = make_noisy_rows(seed, counts_by_label, **options)
    random.Random(seed).shuffle(rows)
    return [(label, text.translate(DIGITS_TO_LETTERS)) for label, text in rows]


ROWS = make_alphabetic_rows(0, {"a": 300, "b": 300}, signal_rate=0.08)
TEST_ROWS = make_alphabetic_rows(1, {"a": 1500, "b": 1500}, signal_rate=0.08)


def run_on_rows(command, rows, *arguments):
    """Write `rows` to the file "data", run `command`, and return its parsed report."""
    write_file("data", format_table([["label", "text"], *rows]))
    return parse_report(run_expecting_success("sentiment", command, *arguments))


@pytest.mark.parametrize("kind", COPY_KINDS)
def test_held_out_accuracy_with_copies_matches_unseen_texts(kind):
    held_out_accuracy, true_accuracy = measure_accuracies(ROWS, TEST_ROWS, kind)
    assert held_out_accuracy == pytest.approx(true_accuracy, abs=0.05)
    assert true_accuracy < 0.85  # a leak would therefore be visible


def test_partial_fold_holds_out_whole_groups(monkeypatch):
    monkeypatch.setattr("sentiment.model.training.CALIBRATION_TEXT_COUNT", 300)
    rows = make_alphabetic_rows(0, {"a": 800, "b": 800}, signal_rate=0)
    held_out_accuracy, _ = measure_accuracies(rows, rows, "Ticket number")
    assert held_out_accuracy < 0.62


def test_groups_are_held_out_if_every_text_has_many_copies():
    labels = [f"label {i // 2}" for i in range(40)]  # unrelated to the texts
    texts = [f"Ticket #{i}: {text}" for i, (_, text) in enumerate(ROWS[:40] * 12)]
    held_out = sentiment.train(texts, labels * 12).summary.held_out
    assert compute_correctness(held_out).mean() < 0.3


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


def test_model_trained_with_copies_is_calibrated():
    rows = ROWS + [(label, f"RT @user: {text}") for label, text in ROWS]
    model = sentiment.train(*zip(*(row[::-1] for row in rows), strict=True))
    labels, texts = zip(*TEST_ROWS, strict=True)
    accuracy = np.mean(np.array(model.predict(texts)) == labels)
    assert model.probabilities(texts).max(axis=1).mean() == pytest.approx(
        accuracy, abs=0.05
    )


@pytest.mark.parametrize(
    "arguments",
    [
        ["train", "data", "other"],
        ["review", "data", "--output", "/dev/null"],
        ["evaluate", "model", "data"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_margin_counts_groups(arguments):
    run_on_rows("train", TEST_ROWS[:600], "data", "model")
    rows = [(y, f"Ticket #{i}: {x}") for i, (y, x) in enumerate(ROWS * 3)]
    report = run_on_rows(arguments[0], rows, *arguments[1:])
    accuracy = float(report["accuracy"][0])
    margin = float(report["95% margin"][0].removeprefix("±"))
    assert accuracy < 0.85
    assert margin == pytest.approx(
        1.96 * (accuracy * (1 - accuracy) / 600) ** 0.5, rel=0.02
    )
    if arguments[0] != "evaluate":
        assert report["near-duplicate texts, grouped"] == ["1800"]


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
        [f"Order number {i}" for i in range(500)],
        [
            f"{text} {' '.join(ascii_lowercase) * (i % 2)}"
            for i, (_, text) in enumerate(make_alphabetic_rows(0, {"a": 500}))
        ],
    ],
    ids=["no alphabetic word", "common prefix", "long signature"],
)
def test_distinct_texts_are_not_grouped(texts):
    assert count_text_groups(texts) == 500


@pytest.mark.parametrize("template_count", [1, 2, 4])
@pytest.mark.parametrize("copy_count", [4, 12, 100])
@pytest.mark.parametrize("other_labels", ["a", "ab"])
def test_label_of_few_groups_is_learnt(template_count, copy_count, other_labels):
    rows = [row for row in TEST_ROWS[:1500] if row[0] in other_labels]
    templates = [
        " ".join(f"spam{letter}{word}" for word in "abcdefgh")
        for letter in ascii_lowercase[:template_count]
    ]
    rows += [("spam", f"{x} {i}") for x in templates for i in range(copy_count)]
    model = sentiment.train(*zip(*(row[::-1] for row in rows), strict=True))
    assert set(model.predict(f"{text} 999" for text in templates)) == {"spam"}
    assert "spam" not in model.predict(text for _, text in ROWS)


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


def test_group_larger_than_one_batch_is_held_out_whole(monkeypatch):
    monkeypatch.setattr("sentiment.model.corpus.MAX_BATCH_SIZE", 8)
    copies = [("a", f"some very rare words {i}") for i in range(50)]
    labels, texts = zip(*ROWS, *copies, strict=True)
    doubt = sentiment.review(texts, labels).doubt[-50:]
    assert doubt.min() > 0.1  # a model that had seen one copy would be certain


def test_review_of_one_small_group_is_rejected():
    texts = [f"same words {'!' * i}" for i in range(1, 7)]
    with pytest.raises(ValueError, match="not all of them near-duplicates"):
        sentiment.review(texts, list("aaabbb"))


@pytest.mark.parametrize("seed", range(5))
def test_connected_components_match_repeated_merging(seed):
    pairs = np.random.default_rng(seed).integers(200, size=(2, 150))
    expected = list(range(200))
    for first, second in pairs.T:
        low, high = sorted([expected[first], expected[second]])
        expected = [low if root == high else root for root in expected]
    assert find_connected_components(pairs, 200).tolist() == expected
    assert max(Counter(expected).values()) > 10
