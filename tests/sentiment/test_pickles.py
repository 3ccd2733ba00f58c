"""Load released pickles. Releases 3.0.0 and 4.0.0 wrote the same bytes for a model."""

import pickle

import numpy as np
import pytest

import sentiment
from tests.helpers.commands import TEST_DATA


@pytest.mark.parametrize(
    "name", ["binary", "integer_labels", "no_held_out_rows", "version1"]
)
def test_released_pickle_predicts_explains_and_saves(name):
    fixtures = pickle.loads((TEST_DATA / "sentiment-4.0.0.pickle").read_bytes())
    model, texts, expected_labels, expected_probabilities = fixtures[name]
    model.save("model")
    for copy in (model, sentiment.load("model"), pickle.loads(pickle.dumps(model))):
        assert copy.labels == expected_labels
        assert copy.probabilities(texts) == pytest.approx(
            np.array(expected_probabilities)
        )
        assert copy.explain(texts[0]).probability == pytest.approx(
            max(expected_probabilities[0])
        )


@pytest.mark.parametrize("release", ["3.0.0", "4.0.0", "5.0.0", "6.0.0"])
def test_released_review_loads(release):
    fixture = pickle.loads((TEST_DATA / f"review-{release}.pickle").read_bytes())
    review, texts = fixture["review"], fixture["texts"]
    assert [review.probabilities.tolist(), review.doubt.tolist()] == fixture["fields"]
    assert review.predicted == [
        review.model.labels[k] for k in np.argmax(fixture["fields"][0], axis=1)
    ]
    assert repr(review).startswith(f"Review of {len(texts)} rows")
    if release == "6.0.0":
        assert fixture["audit_fields"] == [
            review.expected_accuracy,
            review.accuracy_interval,
            review.shares.tolist(),
            review.share_skipped_count,
        ]
    assert review.model.probabilities(texts) == pytest.approx(
        np.array(fixture["model_probabilities"])
    )
    if release < "5.0.0":
        with pytest.raises(ValueError, match="previous has no audit numbers"):
            sentiment.review(texts, fixture["true_labels"], previous=review)
