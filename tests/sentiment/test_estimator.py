"""Test TextClassifier and DataFrame input against the real scikit-learn and pandas."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
lazy import pandas as pd
lazy from sklearn import base, compose, metrics, model_selection, pipeline

import sentiment
from tests.helpers.commands import ENVIRONMENT
from tests.helpers.synthetic import build_noisy_rows

REASON = 'needs scikit-learn and pandas: pip install -e ".[bench]"'
pytest.importorskip("sklearn", reason=REASON)
pytest.importorskip("pandas", reason=REASON)

# The model sorts these as a, B, c, and np.unique as B, a, c.
LABELS, TEXTS = zip(
    *build_noisy_rows(0, {"a": 60, "B": 40, "c": 20}, signal_rate=0.4), strict=True
)


def test_probability_columns_follow_classes():
    classifier = sentiment.TextClassifier(balance=True, seed=3).fit(TEXTS, LABELS)
    model = sentiment.train(TEXTS, LABELS, balance=True, seed=3)
    probabilities = model.probabilities(TEXTS)
    assert classifier.classes_.tolist() == ["B", "a", "c"] != model.labels
    assert classifier.predict(TEXTS).tolist() == model.predict(TEXTS)
    assert classifier.model_.explain(TEXTS[0]) == model.explain(TEXTS[0])
    own_probabilities = probabilities[range(120), list(map(model.labels.index, LABELS))]
    assert metrics.log_loss(LABELS, classifier.predict_proba(TEXTS)) == pytest.approx(
        -np.log(own_probabilities).mean()
    )


def test_cross_val_score_matches_stratified_loop():
    texts, labels = np.array(TEXTS), np.array(LABELS)
    expected = []
    for train, test in model_selection.StratifiedKFold(3).split(texts, labels):
        model = sentiment.train(texts[train], labels[train])
        expected.append(
            metrics.accuracy_score(labels[test], model.predict(texts[test]))
        )
    scores = model_selection.cross_val_score(
        sentiment.TextClassifier(), TEXTS, LABELS, cv=3
    )
    assert scores.tolist() == pytest.approx(expected)


def test_grid_search_over_pipeline_with_data_frame():
    frame = pd.DataFrame({"id": range(120), "text": TEXTS})
    selector = compose.make_column_transformer(("passthrough", ["text"]))
    search = model_selection.GridSearchCV(
        pipeline.make_pipeline(selector, sentiment.TextClassifier()),
        {"textclassifier__balance": [False, True]},
        scoring="neg_log_loss",
        cv=2,
        error_score="raise",
    ).fit(frame, pd.Series(LABELS))
    assert len(set(search.cv_results_["mean_test_score"])) == 2
    expected = sentiment.train(TEXTS, LABELS, *search.best_params_.values())
    assert search.predict(frame).tolist() == expected.predict(TEXTS)


def test_clone_is_unfitted_and_pickle_is_fitted():
    classifier = sentiment.TextClassifier(seed=2).fit(TEXTS, LABELS)
    copy = pickle.loads(pickle.dumps(classifier))
    assert np.array_equal(copy.predict_proba(TEXTS), classifier.predict_proba(TEXTS))
    clone = base.clone(classifier)
    assert repr(clone) == "TextClassifier(balance=False, seed=2)"
    with pytest.raises(ValueError, match="not fitted"):
        clone.predict(TEXTS)
    with pytest.raises(ValueError, match="unknown parameter 'C'"):
        clone.set_params(C=1)


@pytest.mark.parametrize(
    "labels", [[10, 9], [True, False], [1.0, 0.5], ["10", "9"], [" b ", "A\nz"]]
)
def test_predictions_are_users_own_labels(labels):
    classifier = sentiment.TextClassifier().fit(["fine", "dull"], labels)
    assert repr(classifier.predict(["fine", "dull"]).tolist()) == repr(labels)


def test_missing_labels_and_class_without_text():
    texts = ["fine", "dull", "", "so so"]
    classifier = sentiment.TextClassifier().fit(texts, ["y", "n", "empty", None])
    assert classifier.classes_.tolist() == ["empty", "n", "y"]
    assert classifier.predict_proba(texts)[:, 0].tolist() == [0] * 4
    score = classifier.score(["fine"] * 3, ["y", "n", None], sample_weight=[3, 1, 9])
    assert score == 0.75
    with pytest.raises(ValueError, match="differ only in white space"):
        classifier.fit(["a", "b", "c"], ["y", "y ", "n"])
    with pytest.raises(ValueError, match="several types"):
        classifier.fit(["a", "b"], [1, "x"])
    assert classifier.fit(["a", "b", "c"], [0, 1, " "]).classes_.tolist() == [0, 1]


def test_one_column_data_frame_is_accepted_as_texts():
    frame = pd.DataFrame({"text": [*TEXTS, None], "label": [*LABELS, "a"]})
    expected = sentiment.train(TEXTS, LABELS).probabilities([*TEXTS, ""])
    model = sentiment.train(frame[["text"]], frame[["label"]])
    assert np.array_equal(model.probabilities(frame[["text"]]), expected)
    assert sentiment.review(frame[["text"]], frame["label"]).doubt.shape == (121,)
    with pytest.raises(TypeError, match=r"not a DataFrame of shape \(121, 2\)"):
        model.predict(frame)


def test_fit_and_predict_do_not_import_scikit_learn():
    code = (
        "import sys, sentiment; "
        "sentiment.TextClassifier().fit(['a', 'b'], [0, 1]).score(['a'], [0]); "
        "print('sklearn' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", code], env=ENVIRONMENT)
    assert output == b"False\n"
