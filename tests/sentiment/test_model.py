"""Test the commands and the Python API on a small model file of each version."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import sentiment
from sentiment.__main__ import main
from tests.helpers.commands import (
    TEST_DATA,
    read_file,
    run_expecting_error,
    run_expecting_success,
    write_file,
)

VERSION_1_MODEL = TEST_DATA / "version1.model"
VERSION_2_MODEL = VERSION_1_MODEL.with_name("version2.model")
VERSION_1_CONTENT = VERSION_1_MODEL.read_text(encoding="utf-8")
LOGIT_BY_TEXT = {
    "": 0.25,
    "Good, good, GOOD!": 1.875,
    "not\tgood": -1.75,
    "good? not": 1.25,
    "CAFE\u0301": 1.0,
    "It isn’t the end": -2.75,
    "很好": 2.25,
    "go\xadod": 0.25,
    "good\u2028and\x0cunknown\x00": 1.75,
}


def test_predict_prints_one_prediction_per_input_line():
    expected = "".join(
        f"{'bon' if logit > 0 else 'mauvais'}\t{1 / (1 + math.exp(-abs(logit))):.4f}\n"
        for logit in LOGIT_BY_TEXT.values()
    )
    assert (
        run_expecting_success(
            "sentiment", "predict", VERSION_1_MODEL, stdin="\n".join(LOGIT_BY_TEXT)
        )
        == expected
    )
    input_path = write_file("texts", "\ufeff" + "\r\n".join(LOGIT_BY_TEXT) + "\r\n")
    assert (
        run_expecting_success("sentiment", "predict", VERSION_1_MODEL, input_path)
        == expected
    )


def test_evaluate_reports_metrics_on_training_columns():
    table = "title,avis,note,label\na b,good,bon,0\na b,not good,BON,1\n"
    table += "a b,so,bon,0\na b,not,mauvais,1\n"
    loss = (
        sum(math.log(1 + math.exp(-margin)) for margin in (1.75, -1.75, 0.25, 0.25)) / 4
    )
    assert run_expecting_success(
        "sentiment", "evaluate", VERSION_1_MODEL, write_file("data", table)
    ).splitlines() == [
        "accuracy\t0.7500",
        "95% margin\t±0.5521\t0.1979\t0.9733",  # Wilson: 75% of two groups
        "copies of a text, counted once in that margin\t2",  # "not good" nests two
        f"log-loss\t{loss:.4f}",
        "label\tprecision\trecall\tpredicted mauvais\tpredicted bon\tF1\tsupport",
        "mauvais\t0.5000\t1.0000\t1\t0\t0.6667\t1",
        "bon\t1.0000\t0.6667\t1\t2\t0.8000\t3",
        f"macro-F1\t{(2 / 3 + 4 / 5) / 2:.4f}",
        "always the commonest label\t0.7500",
        "probability\tshare of rows kept\taccuracy on those",
        "at least 0.7\t0.5000\t0.5000",
        "at least 0.8\t0.5000\t0.5000",
        "at least 0.9\t0.0000\tn/a",
        "at least 0.95\t0.0000\tn/a",
        "text column\tavis",
        "label column\tnote",
    ]


def test_evaluate_handles_single_label_and_unknown_label():
    table = "avis,note\ngood,bon\n"
    assert "mauvais\tn/a\tn/a\t0\t0" in run_expecting_success(
        "sentiment", "evaluate", VERSION_1_MODEL, write_file("data", table)
    )
    known_label_lines = run_expecting_success(
        "sentiment", "evaluate", VERSION_1_MODEL, "data"
    ).splitlines()
    write_file("data", table + "so so,moyen\n")
    report = run_expecting_success(
        "sentiment", "evaluate", VERSION_1_MODEL, "data", "--plot", "figure.svg"
    )
    accuracy, _, log_loss, unknown_label_note, _, *_, unknown_label_row = (
        report.splitlines()[:8]
    )
    assert (accuracy, log_loss) == ("accuracy\t0.5000", known_label_lines[2])
    assert unknown_label_note.startswith(
        "a label that the model lacks\tmoyen\t1 rows, counted as"
    )
    assert unknown_label_row == "moyen\tn/a\t0.0000\t0\t1\t0.0000\t1"
    assert "moyen (1)" in read_file("figure.svg")


def test_evaluate_handles_only_unknown_labels():
    command = ["sentiment", "evaluate", VERSION_1_MODEL, "data"]
    write_file("data", "avis,note\ngood,1\nbad,0\n")
    assert run_expecting_success(*command).splitlines()[:3:2] == [
        "accuracy\t0.0000",
        "log-loss\tn/a",
    ]
    write_file("data", "avis,note\n" + "".join(f"good,{i}\n" for i in range(301)))
    assert (
        "301 labels are unknown to the model, such as '0', '1', '2'; check"
        in run_expecting_error(*command)
    )


def test_evaluate_scores_every_labelled_row_but_repeated_header():
    table = "avis,note\n" + "good,bon\n" * 30 + "good,mauvais\ngood,bno\navis,note\n"
    report = run_expecting_success(
        "sentiment", "evaluate", VERSION_1_MODEL, write_file("data", table)
    )
    assert report.startswith(f"accuracy\t{30 / 32:.4f}\n")
    assert "a label that the model lacks\tbno\t1 rows" in report
    assert report.endswith("a stray label, left out\tnote\tline 34\n")


@pytest.mark.parametrize("label_count", [12, 13])
def test_evaluate_lists_confusions_instead_of_wide_matrix(label_count):
    labels = list("abcdefghijklm"[:label_count])
    sentiment.train(labels, labels).save("model")
    table = "text,label\n" + "a,a\nb,a\nb,a\na,c\n" + "c,c\n" * 3
    report = run_expecting_success(
        "sentiment", "evaluate", "model", write_file("data", table)
    )
    lines = report.splitlines()
    confusions = [line for line in lines if line.startswith("confusion\t")]
    if label_count == 12:
        assert "a\t0.5000\t0.3333\t1\t2" + "\t0" * 10 + "\t0.4000\t3" in lines
        assert confusions == []
    else:
        assert "a\t0.5000\t0.3333\t0.4000\t3" in lines
        assert confusions == ["confusion\ta\tb\t2", "confusion\tc\ta\t1"]


def test_explain_and_words_describe_prefix_terms():
    sentiment.train(["losing * it *", "losing *", "won"], ["a", "a", "b"]).save("model")
    for arguments in (["explain", "model", "losing *"], ["words", "model"]):
        lines = run_expecting_success("sentiment", *arguments).splitlines()
        notes = dict(line.split("\t")[-2:] for line in lines if line.endswith('")'))
        assert notes == {
            "losi*": '(any word that starts with "losi")',
            "losing*": '(any word that starts with "losing")',
        }


def test_evaluate_does_not_match_training_column_name_in_data_cell():
    table = "text,label\ngood,mauvais\nnote,bon\ngood,bon\n"
    command = ["sentiment", "evaluate", VERSION_1_MODEL, write_file("data", table)]
    assert "data:1: the model's text column, 'avis', is missing" in run_expecting_error(
        *command
    )
    assert "accuracy\t0.6667" in run_expecting_success(*command, "--label", "label")


def test_words_prints_utf_8_in_ascii_locale():
    ascii_environment = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0"}
    assert run_expecting_success(
        "sentiment", "words", VERSION_1_MODEL, "-n", 2, **ascii_environment
    ).splitlines() == [
        "mauvais\t3.0000\tnot good",
        "mauvais\t2.0000\tisn't",
        "bon\t2.0000\t好",
        "bon\t1.5000\tgood",
    ]


@pytest.mark.parametrize("path", [VERSION_1_MODEL, VERSION_2_MODEL])
def test_load_and_save_preserve_model_lines(path):
    sentiment.load(path).save(Path("resaved"))
    assert sorted(read_file("resaved").splitlines()) == sorted(
        read_file(path).splitlines()
    )


def compute_softmax(*logits):
    """Return the probability that corresponds to each of `logits`."""
    return [math.exp(logit) / sum(map(math.exp, logits)) for logit in logits]


def test_version_2_probabilities_match_worked_example():
    model = sentiment.load(VERSION_2_MODEL)
    texts = ["", "Wonderment", "not dull", "KİRLİ wonder\xadful"]
    expected = [
        compute_softmax(0, 0.5, 0),
        compute_softmax(-1 * 2, 0.5, (1 + 1) * 2),
        compute_softmax(0.5 * 1.25 + (2 - 4) * 2, 0.5 + 1 * 2, (-1 + 1) * 2),
        compute_softmax(3 * 1.25 - 1 * 2, 0.5, (1 + 1) * 2),
    ]
    assert model.probabilities(texts) == pytest.approx(np.array(expected))
    assert model.predict(texts) == [2, 3, 2, 3]


def test_explain_contributions_sum_to_log_odds():
    assert run_expecting_success(
        "sentiment", "explain", VERSION_2_MODEL, "not dull"
    ).splitlines() == [
        f"2\t{compute_softmax(-3.375, 2.5, 0)[1]:.4f}",
        "weight\ttoward 2, against 3",
        "+2.0000\tdull",
        "+0.0000\tnot",
        "+0.0000\tnot dull",
        "+0.5000\t(the bias)",
    ]
    contributions = {"dull": 2, "not": 0, "not dull": 0}
    expected = (
        2,
        pytest.approx(compute_softmax(-3.375, 2.5, 0)[1]),
        3,
        contributions,
        0.5,
    )
    assert sentiment.load(VERSION_2_MODEL).explain("not dull") == expected
    assert "No term of this text is known" in run_expecting_success(
        "sentiment", "explain", VERSION_1_MODEL, "unheard of"
    )


def test_words_lists_top_term_for_each_of_three_labels():
    output = run_expecting_success("sentiment", "words", VERSION_2_MODEL, "-n", 1)
    assert output == "1\t3.0000\tkirli\n2\t2.5000\tnot dull\n3\t2.5000\tnot dull\n"


def test_evaluate_requires_text_option_if_training_column_is_ambiguous():
    command = ["sentiment", "evaluate", VERSION_2_MODEL, "data"]
    write_file(
        "data",
        "Review Text,comment,stars\ndull,a wonder,1\nwonderful,so dull,3\nso so,,\n",
    )
    assert 'give --text "Review Text" (3 filled, 3 distinct) or' in run_expecting_error(
        *command
    )
    report = run_expecting_success(*command, "--text", "review text")
    assert report.startswith("accuracy\t1.0000\n")
    assert report.endswith(
        "Review Text\nlabel column\tstars\nrows with no label, left out\t1\n"
    )


@pytest.mark.parametrize("labels", [["no", "yes"], [9, 10], [False, True], [0.5, 1.0]])
@pytest.mark.parametrize("container", [list, np.array, iter])
def test_api_preserves_label_types_through_save_and_pickle(labels, container):
    model = sentiment.train(container(["awful", "lovely"]), container(labels))
    model.save("model")
    for model_variant in (
        model,
        sentiment.load("model"),
        pickle.loads(pickle.dumps(model)),
    ):
        assert repr(model_variant.predict(container(["lovely", "awful"]))) == repr(
            labels[::-1]
        )
        assert (
            model_variant.probabilities(["lovely"]).tolist()
            == model.probabilities(["lovely"]).tolist()
        )
    assert model.probabilities([]).shape == (0, 2)


def test_api_accepts_missing_values_and_rejects_invalid_arguments():
    model = sentiment.train(
        ["awful", "lovely", "so so", math.nan], ["no", "yes", math.nan, None]
    )
    assert model.labels == ["no", "yes"]
    assert model.predict([None, math.nan]) == model.predict(["", ""])
    with pytest.raises(TypeError, match="expected a list or one column"):
        model.predict("lovely")
    with pytest.raises(TypeError, match="not a dict"):
        sentiment.train(["a", "b"], {0: "no", 1: "yes"})
    with pytest.raises(ValueError, match="one label, found the list"):
        sentiment.train(["a", "b"], [["no"], ["no", "yes"]])
    with pytest.raises(ValueError, match="2 texts but 1 labels"):
        sentiment.train(["a", "b"], ["no"])
    with pytest.raises(sentiment.InputError, match="is not a model file"):
        model.save(write_file("data", "text,label\n"))


def test_api_does_not_normalize_or_exclude_labels():
    labels = ["mad"] * 30 + ["sad", "NA", "Mad", "mad."]
    model = sentiment.train([f"text {i}" for i in range(34)], labels)
    assert sorted(model.labels) == sorted(set(labels))


def test_predict_does_not_mutate_model():
    model = sentiment.load(VERSION_1_MODEL)
    original_pickle = pickle.dumps(model)
    assert set(model.predict(f"not good {i}" for i in range(5000))) == {"mauvais"}
    assert pickle.dumps(model) == original_pickle


def test_probabilities_is_thread_safe():
    text_batches = [
        [f"not dull {i} wonder{i}x{j}" for j in range(50)] for i in range(400)
    ]
    expected = list(map(sentiment.load(VERSION_2_MODEL).probabilities, text_batches))
    model = sentiment.load(VERSION_2_MODEL)
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(
            list(pool.map(model.probabilities, text_batches)), expected
        )
    assert np.array_equal(model.probabilities(text_batches[0]), expected[0])


def test_internal_error_is_not_reported_as_input_error(monkeypatch):
    def raise_key_error(*_):
        raise KeyError("internal error")

    monkeypatch.setattr(sentiment.Model, "build_matrix", raise_key_error)
    monkeypatch.setattr(
        "sys.argv",
        ["sentiment", "predict", str(VERSION_1_MODEL), write_file("a", "good")],
    )
    with pytest.raises(KeyError, match="internal error"):
        main()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        *(
            (VERSION_1_CONTENT[:length], "truncated")
            for length in (18, 30, 65, VERSION_1_CONTENT.index("isn"), -3, -6)
        ),
        (VERSION_1_CONTENT.replace("good\t1.5\n", ""), "truncated or damaged"),
        (VERSION_1_CONTENT.replace("1.5", "nan"), "truncated or damaged"),
        (VERSION_1_CONTENT.replace("model 1", "model 4"), "format 4 is newer"),
        (
            read_file(VERSION_2_MODEL).replace("\t0\t-1\n", "\t0\n"),
            "truncated or damaged",
        ),
        (read_file(VERSION_2_MODEL).replace("int", "eval"), "truncated or damaged"),
        (
            read_file(VERSION_2_MODEL).replace("labels\t1", "labels\tone"),
            "truncated or damaged",
        ),
        (VERSION_1_CONTENT.replace("good\t1.5", "good\t1.5\t2"), "damaged"),
        (VERSION_1_CONTENT.replace("isn't\t", "good\t"), "damaged"),
        (VERSION_1_CONTENT.replace("\tbon", "\tmauvais"), "damaged"),
        ("text,label\n", "not a sentiment model"),
        (b"\x80\x04\x95", "not a sentiment model"),
        ("", "not a sentiment model"),
    ],
)
def test_invalid_model_file_is_rejected_with_its_path(content, message):
    error_line = run_expecting_error(
        "sentiment", "words", write_file("invalid", content)
    )
    assert error_line.startswith("error: invalid:")
    assert message in error_line
