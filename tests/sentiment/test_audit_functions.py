"""Test the audit's order, samples and estimates directly, on small arrays."""

import numpy as np
import pytest

from sentiment.model.audit import (
    Audit,
    Estimate,
    PreviousColumns,
    audit_predictions,
    audit_table,
    count_errors,
    estimate_audited_accuracy,
    estimate_shares,
    find_renamed_labels,
    find_sample,
)
from sentiment.model.audit_order import compute_audit_order, list_unlabelled_rows
from sentiment.model.validation import EncodedLabels
from tests.helpers.synthetic import solve_wilson_interval

TEXTS = [f"text {i}" for i in range(1000)]


def sort_texts(texts, seed=0):
    order = compute_audit_order(texts, np.full(len(texts), -1), seed)
    return [texts[row].lower() for row in order.rows]


def test_order_depends_only_on_normalized_texts_and_seed():
    texts = TEXTS[:50] + ["ok"] * 20
    expected = sort_texts(texts)
    assert sort_texts([text.upper() for text in texts[::-1]]) == expected
    assert sort_texts(texts, seed=1) != expected
    larger = sort_texts(TEXTS[50:] + texts)
    assert [text for text in larger if text in texts] == expected


def test_order_is_the_same_in_every_release():
    """Users' audit samples would otherwise start again after an upgrade."""
    assert "".join(sort_texts(list("abcdefghaa"))) == "baahcadfge"


def test_copies_have_independent_positions():
    is_copy = np.array(sort_texts(TEXTS + ["ok"] * 1000)) == "ok"
    assert is_copy.reshape(4, -1).mean(axis=1) == pytest.approx([0.5] * 4, abs=0.06)
    assert np.mean(is_copy[1:] == is_copy[:-1]) == pytest.approx(0.5, abs=0.03)


def test_labelled_copies_come_first_in_no_order_of_label():
    y = np.repeat([-1, 0, 1], 200)
    expected = y[compute_audit_order(["ok"] * 600, y, 0).rows]
    assert set(expected[400:]) == {-1}
    assert expected[:100].mean() == pytest.approx(0.5, abs=0.12)
    reversed_order = compute_audit_order(["ok"] * 600, y[::-1], 0)
    assert np.array_equal(y[::-1][reversed_order.rows], expected)


def test_copies_of_a_labelled_text_keep_their_share_of_the_first_numbers():
    y = np.repeat([-1, -1, 0], 1000)
    order = compute_audit_order(TEXTS + ["ok"] * 2000, y, 0)
    rows = list_unlabelled_rows(order, y, sample_end=0)
    assert sorted(rows) == list(range(2000))
    rows = list_unlabelled_rows(order, y, sample_end=900)
    assert np.sum(rows[:100] >= 1000) == 50
    assert rows[rows < 1000].tolist() == order.rows[order.rows < 1000].tolist()


def test_sample_grows_with_each_round_on_a_table_of_duplicates():
    texts = [f"text {i % 600}" for i in range(3000)]
    labels = EncodedLabels(["a"], "str", np.full(3000, -1))
    for round_number in range(1, 9):
        audit = audit_table(texts, labels, {}, 0, None)
        labels.y[np.argsort(audit.numbers)[:100]] = 0
        shares = audit_table(texts, labels, {}, 0, None).shares
        assert shares.sample_size > 80 * round_number


def test_text_with_many_labelled_copies_is_not_listed_late():
    texts = ["ok"] * 1000 + ["fine"] * 501
    y = np.repeat([-1, 0, -1], [500, 501, 500])
    rows = list_unlabelled_rows(compute_audit_order(texts, y, 0), y, sample_end=0)
    assert np.mean(rows[:200] < 500) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(
    ("positions", "expected"),
    [([], (0, 0)), ([1, 2, 5, 9, 10], (3, 2)), ([3, 4], (2, 2)), ([4, 5], (0, 0))],
)
def test_sample_ends_at_three_consecutive_unlabelled_rows(positions, expected):
    assert find_sample(np.array(positions)) == expected


@pytest.mark.parametrize(("label_count", "expected"), [(30, (30, 5)), (29, (0, 0))])
def test_unlabelled_run_at_the_start_of_an_audit_is_skipped(label_count, expected):
    numbers = np.arange(label_count) + 6
    assert estimate_audited_accuracy(numbers, numbers > 10)[:2] == expected


def test_skipped_rows_count_against_lower_and_for_upper_bounds():
    y = np.array([0] * 20 + [-1, -1] + [1] * 10 + [-1] * 9968)
    sample_size, skipped_count, values = estimate_shares(y, 2)
    assert (sample_size, skipped_count) == (30, 2)
    for count, actual in zip([20, 10], values, strict=True):
        lower = solve_wilson_interval(count, 32)[1]
        upper = solve_wilson_interval(count + 2, 32)[2]
        assert actual == pytest.approx([count / 30, lower, upper])
    assert estimate_shares(y[1:], 2).values is None


def test_shares_are_clipped_to_what_the_table_proves():
    # The sample has only the labels 0 and 1, but the table has 50 rows of label 2.
    y = np.array([0] * 15 + [1] * 15 + [-1] * 20 + [2] * 50)
    expected = [[0.25, 0.25, 0.35], [0.25, 0.25, 0.35], [0.5, 0.5, 0.5]]
    assert estimate_shares(y, 3).values == pytest.approx(np.array(expected))


def test_accuracy_counts_a_repeated_number_once_and_stops_at_a_run():
    numbers = np.array([50, 51, *range(40, 0, -1), 1, 1])
    is_correct = (numbers <= 10) | (numbers > 40)
    estimate = estimate_audited_accuracy(numbers, is_correct)
    assert estimate[:2] == (40, 0)
    assert estimate.values == pytest.approx(solve_wilson_interval(10, 40))


def build_copied_audit(probability, error_count, earlier_error_count=50):
    """Return columns and labels for 100 newly and 100 previously labelled rows."""
    numbers = np.append(np.arange(100) + 1, np.full(100, np.nan))
    predicted = np.full(200, "a", object)
    previous = PreviousColumns(
        predicted, np.full(200, probability), np.ones(200), numbers
    )
    labels = predicted.copy()
    labels[:error_count] = labels[100 : 100 + earlier_error_count] = "b"
    return previous, labels


@pytest.mark.parametrize(
    ("probability", "error_count", "is_withheld"),
    [
        (0.75, 4, True),
        (0.75, 5, False),
        (0.79, 0, True),
        (0.81, 0, False),
        (np.nan, 0, False),
    ],
)
def test_too_few_errors_are_taken_for_copied_predictions(
    probability, error_count, is_withheld
):
    previous, labels = build_copied_audit(probability, error_count)
    audit = Audit(np.full(200, np.nan), Estimate(200, 0, np.ones((2, 3))))
    audit = audit_predictions(audit, previous, labels, np.arange(200))
    assert [audit.accuracy.values is None, audit.shares.values is None] == [
        is_withheld
    ] * 2
    if is_withheld:
        assert audit.copied_error_counts == (
            round(100 - 100 * probability),
            error_count,
        )


def test_errors_are_expected_only_of_texts_that_were_not_labelled_before():
    previous, labels = build_copied_audit(0.5, error_count=4)
    text_hashes = np.arange(200)
    text_hashes[:50] = text_hashes[100:150]
    text_hashes[50:60] = 50
    assert count_errors(previous, labels, text_hashes) == (41 * 0.5, 0)


@pytest.mark.parametrize(
    ("earlier_error_count", "expected"), [(25, 50), (2, 50 * 3 / 51)]
)
def test_fewer_errors_are_expected_of_an_underconfident_model(
    earlier_error_count, expected
):
    previous, labels = build_copied_audit(0.5, 4, earlier_error_count)
    assert count_errors(previous, labels, np.arange(200)) == pytest.approx(
        (expected, 4)
    )


@pytest.mark.parametrize(
    ("b_count", "retained_count", "doubt", "is_in_table", "expected"),
    [
        (10, 4, 0.4, True, ["b"]),
        (10, 1, np.nan, True, ["b"]),
        (10, 5, 0.4, True, []),
        (10, 2, np.nan, True, []),
        (10, 0, 0.6, True, []),  # these rows had another label before
        (3, 0, 0.6, False, ["b"]),
        (2, 0, 0.6, False, []),  # 2% of the predictions
    ],
)
def test_renamed_label_is_absent_or_retained_by_few_rows(
    b_count, retained_count, doubt, is_in_table, expected
):
    predicted = np.array(["b"] * b_count + ["a"] * (100 - b_count) + [""] * 100, object)
    missing = np.full(200, np.nan)
    previous = PreviousColumns(predicted, missing, np.full(200, doubt), missing)
    labels = np.array(["b"] * retained_count + ["a"] * (200 - retained_count), object)
    labels[-1] = "b" if is_in_table else "a"
    assert find_renamed_labels(previous, labels) == expected


@pytest.mark.parametrize(("earlier_count", "expected"), [(2, []), (3, ["b"])])
def test_two_corrected_labels_are_no_rename(earlier_count, expected):
    numbers = np.where(np.arange(50) < earlier_count, np.nan, 1)
    previous = PreviousColumns(np.full(50, "b", object), numbers, np.zeros(50), numbers)
    labels = np.array(["a"] * 49 + ["b"], object)
    assert find_renamed_labels(previous, labels) == expected
