"""Test which texts and labels the Python interface accepts."""

import numpy as np
import pytest

import sentiment

TEXTS = ["good", "bad"] * 6


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([1, 0] * 3 + [1.0, 0.0] * 3, [1.0, 0.0]),
        ([1.0, 0.0] * 3 + [1, 0] * 3, [1.0, 0.0]),
        ([True, False] * 3 + [1, 0] * 3, [1, 0]),
        ([True, False] * 3 + [1.0, 0.0] * 2 + [" ", None], [1.0, 0.0]),
    ],
)
def test_equal_numbers_of_several_types_are_one_label(labels, expected):
    classifier = sentiment.TextClassifier().fit(TEXTS, labels)
    assert classifier.predict_proba(TEXTS).sum(axis=1) == pytest.approx(np.ones(12))
    assert repr(classifier.predict(TEXTS[:2]).tolist()) == repr(expected)
    assert repr(classifier.model_.predict(TEXTS[:2])) == repr(expected)


@pytest.mark.parametrize(
    "function", [sentiment.train, sentiment.review, sentiment.TextClassifier().fit]
)
@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        (TEXTS, [1, 0] * 5 + ["1", "0"], "several types, as in 0 and '0'"),
        (range(12), [1, 0] * 6, "none is a string; the first is 0"),
        (np.array(TEXTS, bytes), [1, 0] * 6, "found b'good'; decode the bytes"),
    ],
)
def test_invalid_columns_are_rejected(function, texts, labels, message):
    with pytest.raises(ValueError, match=message):
        function(texts, labels)


def test_numbers_among_strings_and_missing_values_are_texts():
    model = sentiment.train([*TEXTS, 10, "10 !"], [1, 0] * 6 + [1, 1])
    assert model.predict([10, "bad"]) == [1, 0]
    assert np.array_equal(model.probabilities([None]), model.probabilities([""]))
    with pytest.raises(ValueError, match="none is a string"):
        model.predict([None, 10])


@pytest.mark.parametrize(
    ("labels", "other"), [([1, 0], ["1", "0"]), (["1", "0"], [1, 0])]
)
def test_score_rejects_labels_of_another_type(labels, other):
    classifier = sentiment.TextClassifier().fit(TEXTS[:2], labels)
    assert classifier.score(TEXTS[:2], labels) == 1
    with pytest.raises(ValueError, match="several types"):
        classifier.score(TEXTS[:2], other)


@pytest.mark.parametrize("row_type", [list, tuple, np.array])
def test_list_of_rows_as_texts_raises_type_error(row_type):
    labels = [1, 0] * 6
    rows = [row_type([text, "film"]) for text in TEXTS]
    with pytest.raises(TypeError, match="expected a text or one label, found the"):
        sentiment.train(rows, labels)
    with pytest.raises(TypeError, match="expected a text or one label, found the"):
        sentiment.train(TEXTS, labels).predict(rows)
