"""Test each training step against a dense reference or on data that requires it."""

import random

import numpy as np
import pytest

import sentiment
from benchmarks.accuracy import build_cross_validation_splits
from benchmarks.texts import load_polarity_folds, load_public_datasets
from sentiment.model import sgd, softmax
from sentiment.model.calibration import (
    BaseLogits,
    fit_calibration,
    fit_stacking_weights,
)
from sentiment.model.corpus import build_corpus
from sentiment.model.metrics import compute_confusion_matrix, compute_correctness
from sentiment.model.training import fit_base_models
from sentiment.terms.keys import decode_terms
from tests.helpers.commands import (
    SAMPLE_DIRECTORY,
    read_file,
    run_expecting_success,
    write_file,
)
from tests.helpers.synthetic import build_noisy_rows, parse_report

TRAIN_COMMAND = ["sentiment", "train", SAMPLE_DIRECTORY / "train_data.tsv"]


def read_sample_rows(split):
    """Return the [label, text] rows of `split` in the sample data."""
    return [
        line.split("\t")
        for line in read_file(SAMPLE_DIRECTORY / f"{split}_data.tsv").splitlines()
    ]


def train_model(rows, **options):
    """Call sentiment.train() with `options` on `rows` of [label, text]."""
    return sentiment.train(
        [text for _, text in rows], [label for label, _ in rows], **options
    )


def prepare_corpus(rows):
    """Return the tokenized and batched corpus for `rows` of [label, text]."""
    labels, texts = map(list, zip(*rows, strict=True))
    return build_corpus(texts, labels, seed=0)


def serialize_model(model):
    """Save `model` and return the content of its file."""
    model.save("saved")
    return read_file("saved")


def compute_accuracy(model, rows):
    """Return the fraction of `rows` whose label `model` predicts."""
    return np.mean(
        np.array(model.predict([text for _, text in rows]))
        == [label for label, _ in rows]
    )


def fit_dense_reference(x, y, epoch_count):
    """Run the documented training method on dense batches for `epoch_count` epochs.

    Each batch of `x` has shape (texts, terms), and each of `y` (texts, labels). Return
    the averaged SGD weights, (terms + 1, labels) with the bias last, and the naive
    Bayes weights, (terms, labels).
    """
    term_counts = sum(
        x_batch.T @ y_batch for x_batch, y_batch in zip(x, y, strict=True)
    )
    class_counts = np.vstack(y).sum(axis=0)
    smoothing = 2 / term_counts.sum()
    label_count = len(class_counts)
    ratios = []
    for k in range(label_count):
        in_class_counts = term_counts[:, k]
        out_of_class_counts = np.delete(term_counts, k, axis=1).sum(axis=1)
        ratios.append(
            (in_class_counts / in_class_counts.sum() + smoothing)
            / (out_of_class_counts / out_of_class_counts.sum() + smoothing)
        )
    term_scales = np.abs(np.log(ratios)).mean(axis=0)
    term_scales /= (np.vstack(x) @ term_scales).mean()
    weights = 0 * term_counts
    bias = np.zeros(label_count)
    rng = np.random.RandomState(0)
    theta_by_epoch = []
    for _ in range(epoch_count):
        for i in rng.permutation(len(x)):
            odds = np.exp(x[i] @ weights + bias)
            sample_weights = (
                y[i]
                @ (class_counts.mean() / class_counts)
                / np.sqrt(x[i] @ term_scales + 0.1)
            )
            residuals = (y[i] - odds / odds.sum(axis=1)[:, None]) * sample_weights[
                :, None
            ]
            learning_rates = (
                12
                / epoch_count
                * term_scales
                / np.sqrt(np.maximum(x[i].sum(axis=0), 1))
            )
            weights = weights + learning_rates[:, None] * (x[i].T @ residuals)
            bias = bias + 0.05 * residuals.sum(axis=0) / np.sqrt(len(residuals))
        theta_by_epoch.append(np.vstack([weights, bias]))
    naive_bayes_weights = np.log(
        term_counts / term_counts.sum(axis=0) + 0.5 * label_count / term_counts.sum()
    )
    return np.mean(theta_by_epoch[epoch_count // 2 :], axis=0), naive_bayes_weights


@pytest.mark.parametrize(
    ("labels", "is_large"), [("ab", False), ("ab", True), ("abcdef", False)]
)
def test_fit_matches_dense_reference(monkeypatch, labels, is_large):
    if is_large:
        monkeypatch.setattr(sgd, "TARGET_EPOCH_COST", 1)
    monkeypatch.setattr("sentiment.model.folds.MIN_BATCH_COUNT", 6)
    corpus = prepare_corpus(build_noisy_rows(0, dict.fromkeys(labels, 10) | {"a": 40}))
    batches, y = zip(*corpus.batches, strict=True)
    x = [
        batch.compute_product(np.eye(len(corpus.vocabulary))[batch.column_ids])
        for batch in batches
    ]
    weights, bias, naive_bayes_weights = fit_base_models(corpus, seed=0)
    reference_weights = fit_dense_reference(x, y, epoch_count=3 if is_large else 10)
    for actual, expected in zip(
        (np.vstack([weights, bias]), naive_bayes_weights),
        reference_weights,
        strict=True,
    ):
        actual = softmax.expand_binary_logits(actual)
        assert actual - actual[:, :1] == pytest.approx(
            expected - expected[:, :1], abs=1e-4
        )


def test_stacking_recovers_true_coefficients_and_intercepts():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(2, 20_000, 3))
    sampled_labels = np.argmax(
        0.5 * logits[0] + 2 * logits[1] + [1, 0, -1] + rng.gumbel(size=(20_000, 3)), 1
    )
    coefficients, intercepts = fit_stacking_weights(
        logits, np.eye(3)[sampled_labels], balance=False
    )
    assert [*coefficients, *intercepts] == pytest.approx([0.5, 2, 1, 0, -1], abs=0.06)


def test_stacking_converges_when_full_newton_step_overshoots():
    """Use one majority class among 50, whose intercept the first step overshoots."""
    targets = np.eye(50)[[0] * 5000 + list(range(50)) * 40]
    _, intercepts = fit_stacking_weights(
        np.zeros((1, *targets.shape)), targets, balance=False
    )
    class_proportions = np.exp(intercepts) / np.exp(intercepts).sum()
    assert class_proportions == pytest.approx(targets.mean(axis=0), abs=0.005)


def test_weights_for_short_texts_are_saved_with_three_decimals():
    counts_by_label = {f"label{chr(97 + k)}x": 40 for k in range(26)}
    rows = [
        line.split("\t")[1:]
        for line in serialize_model(
            train_model(build_noisy_rows(0, counts_by_label, 0.9))
        ).splitlines()
    ]
    weights = [*row for row in rows[6:-1]]
    assert max(len(weight.partition(".")[2]) for weight in weights) == 3
    assert "-0" not in weights


def test_model_file_is_sorted_and_omits_numbers_of_one_text():
    rows = [
        ["a", "Zora Quimby pays with 4111222233334444 ref xyzw99 room 12"],
        ["b", "room 12 was fine"],
    ]
    lines = serialize_model(train_model(rows)).splitlines()
    terms = [line.partition("\t")[0] for line in lines[6:-1]]
    assert terms == sorted(terms)
    assert {"zora", "quimby", "12", "room 12"} <= set(terms)
    assert [term for term in terms if "41" in term or "xyz" in term] == []


def test_probabilities_are_calibrated_on_test_data():
    model = train_model(build_noisy_rows(0, dict.fromkeys("abc", 400)))
    test_rows = build_noisy_rows(1, dict.fromkeys("abc", 900))
    mean_confidence = (
        model.probabilities([text for _, text in test_rows]).max(axis=1).mean()
    )
    held_out = model.summary.held_out
    assert mean_confidence == pytest.approx(
        compute_accuracy(model, test_rows), abs=0.03
    )
    assert compute_correctness(held_out).mean() == pytest.approx(
        compute_accuracy(model, test_rows), abs=0.03
    )


def test_naive_bayes_keeps_model_accurate_when_sgd_learning_rate_is_zero(monkeypatch):
    monkeypatch.setattr(sgd, "LEARNING_RATE_BUDGET", 0)
    assert (
        compute_accuracy(
            train_model(build_noisy_rows(0, {"a": 300, "b": 300})),
            build_noisy_rows(1, {"a": 300, "b": 300}),
        )
        > 0.8
    )


def test_position_weight_favors_terms_at_end_of_text():
    def build_rows(seed):
        """Sample rows with `seed`; only the suffix of a text predicts its label."""
        suffix_rows, prefix_rows = (
            build_noisy_rows(seed + i, {"a": 500, "b": 500}, 0.5, 6) for i in (0, 1)
        )
        random.Random(seed).shuffle(prefix_rows)
        return [
            [y, f"{prefix} {suffix}"]
            for (y, suffix), (_, prefix) in zip(suffix_rows, prefix_rows, strict=True)
        ]

    model = train_model(build_rows(0))
    assert model.weights.position_weight > 1
    assert compute_accuracy(model, build_rows(2)) > 0.85


def test_duplicate_rows_change_only_the_calibration():
    rows = build_noisy_rows(0, {"a": 150, "b": 30})
    duplicates = [
        [label, f" {text.upper()}".replace(" ", "\n  ", 2)]
        for label, text in rows[150:]
    ] * 4
    expected = fit_base_models(prepare_corpus(rows), seed=0)
    actual = fit_base_models(prepare_corpus(rows + duplicates), seed=0)
    assert all(map(np.array_equal, actual, expected, strict=True))
    twice, five_times = (train_model(rows + duplicates[:n]) for n in (30, 120))
    assert serialize_model(twice) == serialize_model(five_times)
    assert len(five_times.summary.held_out.targets) == len(rows)


def test_texts_with_different_word_boundaries_are_not_duplicates():
    assert (
        train_model([["a", "not able"], ["b", "notable"]]).summary.unique_text_count
        == 2
    )


def test_text_with_conflicting_labels_gets_majority_label():
    rows = [["a", "so so"]] + [["b", "so so"]] * 9 + [["a", "fine"], ["b", "dull"]]
    assert train_model(rows).predict(["so so"]) == ["b"]


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(
    ("majority_count", "minority_count"), [(16, 2), (16, 4), (10, 10), (100, 5)]
)
def test_calibration_on_few_rows_preserves_training_accuracy(
    seed, majority_count, minority_count
):
    rows = build_noisy_rows(
        seed, {"a": majority_count, "b": minority_count}, signal_rate=0, word_count=30
    )
    assert compute_accuracy(train_model(rows), rows) == 1


def test_anticorrelated_held_out_logits_do_not_flip_weight_signs():
    targets = np.eye(2)[[0, 1] * 500]
    logits = np.tile(-targets, (2, 1, 1))
    coefficients, position_weight, *_ = fit_calibration(
        BaseLogits(logits, logits, targets, np.arange(1000)), balance=False
    )
    assert (coefficients[0] > 0, coefficients[1], position_weight) == (True, 0, -1)


def test_held_out_text_does_not_count_toward_bigram_document_frequency():
    corpus = prepare_corpus([["a", "so bad"], ["b", "ok"], ["c", "so bad !"]])
    models = fit_base_models(
        corpus, seed=0, held_out=[2]
    )  # each text is a batch, in label order
    terms = decode_terms(corpus.vocabulary, corpus.tokens)
    has_nonzero_weight = models.softmax_weights.any(
        axis=1
    ) | models.naive_bayes_weights.any(axis=1)
    assert dict(zip(terms, has_nonzero_weight, strict=True)) == {
        "so": True,
        "bad": True,
        "ok": True,
        "!": False,
        "so bad": False,
    }


def test_held_out_rows_are_stratified_by_label(monkeypatch):
    monkeypatch.setattr("sentiment.model.training.CALIBRATION_TEXT_COUNT", 200)
    held_out = train_model(
        build_noisy_rows(0, {"a": 600, "b": 300, "c": 100})
    ).summary.held_out
    assert compute_confusion_matrix(held_out).sum(axis=1).tolist() == [120, 60, 20]


def test_single_rare_label_has_small_effect_on_probabilities():
    rows = build_noisy_rows(0, {"a": 1000, "b": 500})
    texts = [text for _, text in build_noisy_rows(1, {"a": 99, "b": 99})]
    without_rare_label, with_rare_label = (
        train_model(rows + extra_rows).probabilities(texts)
        for extra_rows in ([], [["z", "1 2"]])
    )
    assert np.abs(with_rare_label[:, :2] - without_rare_label).mean() < 0.02


def test_stacking_is_regularized_more_when_minority_class_is_small():
    def fit_coefficient(minority_count):
        targets = np.eye(2)[[0] * 100 + [1] * minority_count]
        logits = np.tile([0.0, 2.0], (1, len(targets), 1))
        return fit_stacking_weights(logits, targets, balance=False)[0][0]

    assert fit_coefficient(100) < 0.5 < fit_coefficient(3)


def test_balance_improves_minority_recall_and_train_suggests_it():
    rows = build_noisy_rows(0, {"a": 900, "b": 100}, 0.05)
    minority_rows = build_noisy_rows(1, {"b": 300}, 0.05)
    assert compute_accuracy(train_model(rows), minority_rows) + 0.15 < compute_accuracy(
        train_model(rows, balance=True), minority_rows
    )
    write_file(
        "data",
        "".join(f"{label}\t{text}\n" for label, text in [["label", "text"], *rows]),
    )
    assert "labelled 'b' were missed" in run_expecting_success(
        "sentiment", "train", "data", "model"
    )
    assert "missed" not in run_expecting_success(
        "sentiment", "train", "data", "balanced", "--balance"
    )
    assert read_file("model") != read_file("balanced")


def test_train_reports_held_out_metrics():
    # The texts have no signal, so only memorization can exceed the majority baseline.
    rows = build_noisy_rows(0, {"a": 300, "b": 200}, signal_rate=0)
    write_file(
        "data",
        "label,text\n,no label\n"
        + "".join(f"{y},{text}\n" for y, text in rows + rows[:7]),
    )
    report = run_expecting_success("sentiment", "train", "data", "model")
    report_values = parse_report(report)
    assert (report_values["a"][0], report_values["b"][0]) == ("307", "200")
    assert report_values["rows with no label, left out"] == ["1"]
    assert report_values["copies of a text, counted once"] == ["7"]
    assert report_values["always the commonest label"] == ["0.6000"]
    recalls = [float(report_values[label][1]) for label in "ab"]
    assert float(report_values["accuracy"][0]) == pytest.approx(
        np.dot(recalls, [0.6, 0.4]), abs=1e-4
    )
    assert float(report_values["accuracy"][0]) < 0.65


def test_model_depends_only_on_input_and_seed():
    run_expecting_success(*TRAIN_COMMAND, "first", PYTHONHASHSEED="1")
    run_expecting_success(*TRAIN_COMMAND, "other", "--seed", 1)
    retrained_model = train_model(read_sample_rows("train"))
    assert read_file("first") == serialize_model(retrained_model) != read_file("other")


@pytest.mark.parametrize(
    ("positive_count", "negative_count"), [(100, 100), (25, 25), (90, 10), (10, 90)]
)
def test_accuracy_on_small_or_imbalanced_training_set(positive_count, negative_count):
    rows = [row for row in read_sample_rows("train") if row[0] == "1"][:positive_count]
    rows += [row for row in read_sample_rows("train") if row[0] == "0"][:negative_count]
    model = train_model(rows, balance=positive_count != negative_count)
    assert compute_accuracy(model, read_sample_rows("test")) >= (
        0.7 if positive_count == negative_count else 0.6
    )


def test_train_accepts_one_row_per_label():
    report = run_expecting_success(
        "sentiment",
        "train",
        write_file("data", "text,label\nlovely,yes\nawful,no\n"),
        "m",
    )
    assert "too few to hold any out" in report
    assert run_expecting_success(
        "sentiment", "predict", "m", stdin="awful\nlovely"
    ).split()[::2] == [
        "no",
        "yes",
    ]


def test_ten_fold_accuracy_on_polarity_corpus(handout_directory):
    folds = build_cross_validation_splits(load_polarity_folds())
    assert (
        np.mean(
            [
                compute_accuracy(train_model(train_rows), test_rows)
                for train_rows, test_rows in folds
            ]
        )
        >= 0.902
    )


def test_mean_accuracy_on_eight_public_datasets():
    if len(datasets := load_public_datasets()) != 8:
        pytest.skip("needs the eight sets of texts in handout/texts/")
    assert (
        np.mean(
            [
                compute_accuracy(train_model(train_rows), test_rows)
                for train_rows, test_rows in datasets.values()
            ]
        )
        > 0.811
    )
