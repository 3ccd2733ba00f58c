"""Test the audit's order, samples and estimates directly, on small arrays."""

from fractions import Fraction

import numpy as np
import pytest

from sentiment.model.audit import Audit, audit_predictions, audit_table
from sentiment.model.audit_checks import (
    PreviousColumns,
    count_errors,
    find_renamed_labels,
)
from sentiment.model.audit_estimates import (
    Estimate,
    estimate_audited_accuracy,
    estimate_shares,
    find_accuracy_sample,
    find_late_labels,
    find_share_sample,
)
from sentiment.model.audit_order import (
    compute_audit_order,
    compute_text_hashes,
    list_unlabelled_rows,
)
from sentiment.model.validation import EncodedLabels
from tests.helpers.synthetic import solve_wilson_interval

TEXTS = [f"text {i}" for i in range(1000)]


def build_order(texts, y, seed=0):
    is_carried = np.zeros(len(y), bool)
    return compute_audit_order(compute_text_hashes(texts, seed), y, is_carried)


def list_rows(texts, y, sample_end):
    is_carried = np.zeros(len(y), bool)
    return list_unlabelled_rows(build_order(texts, y), y, is_carried, sample_end)


def audit_texts(texts, y, previous_numbers=None, probability=np.nan):
    """Audit the labels a, b and c, after a review that predicted a for every row."""
    previous = None
    if previous_numbers is not None:
        previous = PreviousColumns(
            np.full(len(y), "a", object),
            np.full(len(y), probability),
            np.ones(len(y)),
            previous_numbers,
        )
    labels = EncodedLabels(list("abc"), "str", y)
    return audit_table(texts, compute_text_hashes(texts, 0), labels, {}, previous)


def estimate_ordered_shares(y, label_count):
    sample, _ = find_share_sample(y, np.zeros(len(y), bool), label_count)
    return estimate_shares(y, sample, label_count)


def sort_texts(texts, seed=0):
    order = build_order(texts, np.full(len(texts), -1), seed)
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


def test_duplicates_have_independent_positions():
    is_duplicate = np.array(sort_texts(TEXTS + ["ok"] * 1000)) == "ok"
    assert is_duplicate.reshape(4, -1).mean(axis=1) == pytest.approx(
        [0.5] * 4, abs=0.06
    )
    assert np.mean(is_duplicate[1:] == is_duplicate[:-1]) == pytest.approx(
        0.5, abs=0.03
    )


def test_labelled_duplicates_come_first_in_no_order_of_label():
    y = np.repeat([-1, 0, 1], 200)
    expected = y[build_order(["ok"] * 600, y).rows]
    assert set(expected[400:]) == {-1}
    assert expected[:100].mean() == pytest.approx(0.5, abs=0.12)
    reversed_order = build_order(["ok"] * 600, y[::-1])
    assert np.array_equal(y[::-1][reversed_order.rows], expected)


def test_duplicates_of_a_labelled_text_keep_their_share_of_the_first_numbers():
    y = np.repeat([-1, -1, 0], 1000)
    texts = TEXTS + ["ok"] * 2000
    order = build_order(texts, y)
    rows = list_rows(texts, y, sample_end=0)
    assert sorted(rows) == list(range(2000))
    rows = list_rows(texts, y, sample_end=900)
    assert np.sum(rows[:100] >= 1000) == 50
    assert rows[rows < 1000].tolist() == order.rows[order.rows < 1000].tolist()


def test_sample_grows_with_each_round_on_a_table_of_duplicates():
    texts = [f"text {i % 600}" for i in range(3000)]
    labels = EncodedLabels(["a"], "str", np.full(3000, -1))
    for round_number in range(1, 9):
        audit = audit_texts(texts, labels.y)
        labels.y[np.argsort(audit.numbers)[:100]] = 0
        shares = audit_texts(texts, labels.y).shares
        assert shares.sample_size > 60 * round_number


def test_text_with_many_labelled_duplicates_is_not_listed_late():
    texts = ["ok"] * 1000 + ["fine"] * 501
    y = np.repeat([-1, 0, -1], [500, 501, 500])
    rows = list_rows(texts, y, sample_end=0)
    assert np.mean(rows[:200] < 500) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("seed", range(30))
def test_samples_match_their_definitions(seed):
    rng = np.random.default_rng(seed)
    rates = np.where(np.arange(300) < rng.integers(120), 0.85, rng.uniform(0, 0.4))
    is_labelled = rng.random(300) < rates
    counts = [0, *np.cumsum(is_labelled).tolist()]

    rate = Fraction(counts[300] - counts[150], 150)
    threshold = rate + (1 - rate) / 3
    expected = max(range(301), key=lambda n: (counts[n] - threshold * n, n))
    assert find_accuracy_sample(np.flatnonzero(is_labelled) + 1, 300) == expected

    ends = [n for n in range(301) if counts[n] >= max(30, 0.6 * n)]
    sample, _ = find_share_sample(is_labelled - 1, np.zeros(300, bool), 1)
    if ends:
        expected = min(ends, key=lambda n: 1 - counts[n] / n + 1.96 / n**0.5)
        assert sample == slice(0, expected)
    else:
        assert counts[sample.stop] < 30


@pytest.mark.parametrize(
    ("positions", "last_position", "expected"),
    [
        ([], 0, 0),
        ([1, 2, 5, 9], 100, 5),
        ([3], 100, 3),  # a tie with the empty sample
        ([4], 100, 0),
        ([1, 2, *range(4, 101)], 100, 100),
        ([*range(1, 101), *range(102, 200, 3)], 200, 100),
    ],
)
def test_accuracy_sample_on_examples(positions, last_position, expected):
    assert find_accuracy_sample(np.array(positions, int), last_position) == expected


@pytest.mark.parametrize(("first_index", "expected"), [(73, {}), (74, {1: 74})])
def test_label_is_late_below_one_percent_over_the_labels(first_index, expected):
    """0.27 ** 4 > 0.01 / 2 > 0.26 ** 4"""
    labels = np.zeros(100, int)
    labels[[first_index, 80, 90, 99]] = 1
    assert find_late_labels(labels, 2) == expected


def test_labels_before_a_restart_do_not_bound_the_shares():
    y = np.array([0] * 300 + [1, 0] * 50)
    sample, late_labels = find_share_sample(y, np.zeros(400, bool), 2)
    assert (sample, late_labels) == (slice(301, 400), [1])
    _, lower, upper = estimate_shares(y, sample, 2).values[1]
    assert lower < 0.5 < upper


def test_duplicates_with_the_old_label_do_not_hide_a_late_one():
    texts = [f"text {i // 4}" for i in range(3000)]
    y = np.full(3000, -1)
    rows = build_order(texts, y).rows
    y[rows[:400]] = 0
    late_rows = rows[300:400]
    y[late_rows[late_rows // 4 % 2 == 0]] = 1
    assert set(y[build_order(texts, y).rows[:100]]) == {0, 1}
    audit = audit_texts(texts, y)
    assert (audit.late_labels, audit.shares.skipped_count > 3) == (("b",), True)
    _, lower, upper = audit.shares.values[1]
    assert lower < 0.5 < upper


def test_duplicate_of_a_skipped_row_does_not_take_its_early_position():
    texts = [f"text {i // 3}" for i in range(3000)]
    y = np.full(3000, -1)
    numbers = audit_texts(texts, y).numbers
    is_hard = np.arange(3000) // 3 % 4 == 0
    first_fractions = []
    for _ in range(3):
        y[(numbers > 0) & (numbers <= 200) & ~is_hard] = 0
        # The rows of a text change places, as when the user sorts the table.
        y, numbers = (x.reshape(-1, 3)[:, ::-1].ravel() for x in (y, numbers))
        numbers = audit_texts(texts, y, numbers).numbers
        first_fractions.append(is_hard[(numbers > 0) & (numbers <= 60)].mean())
    assert np.mean(first_fractions) == pytest.approx(0.25, abs=0.05)


def test_appended_duplicate_takes_the_position_that_the_audit_has_passed():
    y = np.full(1000, -1)
    numbers = audit_texts(TEXTS, y).numbers
    y[numbers <= 200] = 0
    texts, y = TEXTS + TEXTS[:700], np.append(y, np.full(700, -1))
    numbers = audit_texts(texts, y, np.append(numbers, np.full(700, np.nan))).numbers
    y[numbers == 0] = 0
    shares = audit_texts(texts, y).shares
    assert (shares.sample_size > 320, shares.skipped_count) == (True, 0)


def test_duplicates_of_carried_rows_do_not_come_first():
    y = np.full(1000, -1)
    numbers = audit_texts(TEXTS, y).numbers
    y[numbers <= 200] = 0
    texts = TEXTS + [f"appended {i % 20}" for i in range(1000)]
    y, numbers = np.append(y, np.full(1000, -1)), np.append(numbers, [np.nan] * 1000)
    numbers = audit_texts(texts, y, numbers).numbers
    assert np.sum((numbers[1000:] > 0) & (numbers[1000:] <= 100)) == pytest.approx(
        50, abs=15
    )


def test_emptied_predictions_do_not_hide_copied_labels():
    previous, labels = build_copied_audit(0.5, error_count=0)
    previous.predicted[:40] = ""
    assert count_errors(previous, labels, np.arange(200)) == (30, 0)


def test_numbers_after_the_sample_follow_the_order_despite_skipped_rows():
    """Up to the sample's last row, the labelled duplicates keep their positions."""
    texts = [f"text {i // 2}" for i in range(1000)]
    y = np.full(1000, -1)
    rows = build_order(texts, y).rows
    y[rows[:600]] = np.where(rows[:600] // 2 % 4 == 0, -1, 0)
    audit = audit_texts(texts, y)
    end = audit.shares.sample_size + audit.shares.skipped_count
    expected = list_rows(texts, y, sample_end=end)
    assert np.array_equal(np.argsort(audit.numbers)[: len(expected)], expected)
    assert not np.array_equal(expected, list_rows(texts, y, audit.shares.sample_size))


def test_copy_check_counts_each_newly_labelled_text_once():
    texts = [f"text {i // 3}" for i in range(300)]
    audit = audit_texts(texts, np.zeros(300, int), np.arange(300) + 1.0, 0.5)
    assert audit.copied_error_counts == (50, 0)
    numbers = np.where(np.arange(300) % 6 == 0, np.nan, np.arange(300) + 1)
    y = np.where(np.arange(300) % 12 == 0, 1, 0)
    assert audit_texts(texts, y, numbers, 0.5).copied_error_counts == (25, 0)


def test_skipped_rows_count_against_lower_and_for_upper_bounds():
    y = np.array([0, 0, 1] * 5 + [-1, -1] + [0, 0, 1] * 5 + [-1] * 9968)
    sample_size, skipped_count, values = estimate_ordered_shares(y, 2)
    assert (sample_size, skipped_count) == (30, 2)
    for count, actual in zip([20, 10], values, strict=True):
        lower = solve_wilson_interval(count, 32)[1]
        upper = solve_wilson_interval(count + 2, 32)[2]
        assert actual == pytest.approx([count / 30, lower, upper])
    assert estimate_ordered_shares(y[1:], 2).values is None


def test_shares_are_clipped_to_what_the_table_proves():
    # The sample has only the labels 0 and 1, but the table has 50 rows of label 2.
    y = np.array([0, 1] * 15 + [-1] * 20 + [2] * 50)
    expected = [[0.25, 0.25, 0.35], [0.25, 0.25, 0.35], [0.5, 0.5, 0.5]]
    assert estimate_shares(y, slice(0, 30), 3).values == pytest.approx(
        np.array(expected)
    )


def test_accuracy_counts_a_repeated_number_once_and_only_in_the_sample():
    numbers = np.array([0, 50, 51, *range(40, 0, -1), 1, 1])
    is_correct = (numbers <= 10) | (numbers > 40)
    estimate = estimate_audited_accuracy(numbers, is_correct, sample_end=40)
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
    audit = audit_predictions(audit, previous, 100, labels, np.arange(200))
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
