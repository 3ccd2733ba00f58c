"""Test the tokenization of each script, in the current and earlier model formats."""

import html
import json
import pickle
import unicodedata
from html.entities import html5

import numpy as np
import pytest

import sentiment
from benchmarks.texts import load_language_datasets
from sentiment.terms.keys import encode_terms, format_terms
from sentiment.terms.words import split_words, tokenize_text
from tests.helpers.commands import TEST_DATA, read_file, run_expecting_success

FIXTURES = TEST_DATA / "languages"


@pytest.mark.parametrize(
    "name",
    [
        "version1.model",
        "version2.model",
        "version1-4.0.0.pickle",
        "version2-4.0.0.pickle",
        "version2-5.0.0.pickle",
    ],
)
def test_earlier_model_predicts_as_its_release_did(name):
    """The probabilities are from the release in a pickle's name, or else from 5.0.0."""
    expected = json.loads(read_file(FIXTURES / "probabilities.json"))
    path = FIXTURES / name
    is_pickle = path.suffix == ".pickle"
    model = pickle.loads(path.read_bytes()) if is_pickle else sentiment.load(path)
    model.save("model")
    for copy in (model, sentiment.load("model")):
        actual = copy.probabilities(expected["texts"])[:, 1]
        assert actual == pytest.approx(expected[name], abs=1e-11)


@pytest.mark.parametrize(
    ("spellings", "expected"),
    [
        (["ΩΡΑΙΟ", "ωραίο", "ὡραῖο", "ωραι\u0301ο"], "ωραιο"),
        (["ΣΩΣΤΟΣ!", "σωστός!"], "σωστος !"),
        (["ΜΑΪΟΣ", "Μάιος"], "μαιος"),
        (["ΠΡΩΤΕΪΝΗ", "πρωτεΐνη"], "πρωτεινη"),
        (["Σ", "σ"], "σ"),
        (["CAFÉ ά", "cafe\u0301 α"], "café α"),
        (["Z\u0304 ά"], "z\u0304 α"),
        (["ЁЙ"], "ёй"),
        (["جميل", "جمـــيل", "جمیل"], "جميل"),
        (["كتاب", "کتاب", "\ufb90تاب"], "كتاب"),
        (["좋다", unicodedata.normalize("NFD", "좋다")], "좋다"),
        (["don&#39;t", "don&#x27;t", "don&rsquo;t", "don&#146;t"], "don't"),
        (["a &amp b", "a&amp;b", "a&AMP;b", "a&#38 b"], "a & b"),
        (["a&nbsp;b", "a&#9;b", "a&NewLine;b", "a&#13;b", "a&#x2028;b"], "a b"),
        (["a&shy;b", "a&#1;b", "a&#xfeff;b"], "ab"),
        (["&Omega;&#943;"], "ωι"),
    ],
)
def test_spellings_give_the_same_words(spellings, expected):
    for spelling in spellings:
        assert split_words(spelling, 3) == expected.split()


def test_every_named_entity_gives_the_tokens_of_its_character():
    for name in html5:
        text = f"a&{name} b"
        assert tokenize_text(text, 3) == tokenize_text(html.unescape(text), 3)


@pytest.mark.parametrize(
    "text",
    ["?id=7&copy=1", "?a&reg_id=2", "&notes;", "R&D;", "&#;", "&#" + "9" * 5000 + ";"],
    ids=lambda text: text[:12],
)
def test_ampersand_that_starts_no_entity_is_kept(text):
    assert tokenize_text(text, 3) == tokenize_text(text, 2)


@pytest.mark.parametrize(
    "clusters",
    [
        "재 미 있 다",
        "좋 다 ㅋ ㅋ",
        "ไม่ อ ร่ อ ย",
        "น้ำ แข็ ง เพ ราะ",
        "ນ້ຳ ແຊ ບ ຫຼາ ຍ",
        "ឆ្ងា ញ់ ណា ស់",
        "က မ္ဘာ ကြီး",
    ],
)
def test_words_are_overlapping_pairs_of_clusters(clusters):
    clusters = clusters.split()
    expected = []
    for i in range(len(clusters) - 1):
        expected += [clusters[i] + clusters[i + 1], clusters[i], clusters[i + 1]]
    assert tokenize_text("".join(clusters), 3) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("10점!OST가좋다", "10 점 ! ost 가좋 좋다"),
        ("ดี๕๕好吃", "ดี ๕ ๕ 好 吃"),
        ("\u0e48ดี \u0e31", "ดี"),  # marks without a letter
    ],
)
def test_clusters_end_at_other_characters(text, expected):
    assert split_words(text, 3) == expected.split()


def test_overlapping_pairs_are_displayed_as_in_the_text():
    terms = ["쓰레 레기", "ไม่อ อร่", "정말 최고", "왜 왜냐", "쓰레", "ab bc"]
    assert format_terms(*encode_terms(terms), 3) == ["쓰레기", "ไม่อร่", *terms[2:]]
    assert format_terms(*encode_terms(terms), 2) == terms


def test_explain_and_words_print_parts_of_the_text():
    text = "쓰레기ㅋㅋ น้ำแข็ง καφες"
    sentiment.train([text, f"{text} 1", "최고"], ["bad", "bad", "good"]).save("model")
    for arguments in (["explain", "model", "쓰레기"], ["words", "model", "-n", 99]):
        cells = run_expecting_success("sentiment", *arguments).split()
        assert "쓰레기" in cells
    terms = [cell.strip('*")') for cell in cells if not cell.isascii()]
    assert {term for term in terms if term not in text} == {"최고", "최", "고"}


def test_version_3_model_file_round_trips():
    texts = json.loads(read_file(FIXTURES / "probabilities.json"))["texts"]
    code_points = [*range(0xA1), 0x2028, 0x2029, 0x3000, 0xD800, 0xFEFF, 0x110000]
    texts += [f"a&#{code_point};b &#{code_point};" for code_point in code_points]
    model = sentiment.train(texts, np.arange(len(texts)) % 2)
    model.save("model")
    assert read_file("model").startswith("sentiment model 3\n")
    assert all(token.isprintable() and " " not in token for token in model.tokens)
    assert sentiment.load("model").probabilities(texts) == pytest.approx(
        model.probabilities(texts)
    )


@pytest.mark.parametrize(
    ("name", "min_accuracy"), [("nsmc", 0.83), ("wisesight", 0.685)]
)
def test_accuracy_on_korean_and_thai(name, min_accuracy):
    if name not in (datasets := load_language_datasets()):
        pytest.skip(f"needs {name} in handout/texts/languages/")
    train_rows, test_rows = datasets[name]
    labels, texts = zip(*train_rows, strict=True)
    model = sentiment.train(texts, labels)
    labels, texts = zip(*test_rows, strict=True)
    assert np.mean(np.array(model.predict(texts)) == labels) >= min_accuracy
    assert model.summary.grouped_text_count < 0.1 * model.summary.unique_text_count
