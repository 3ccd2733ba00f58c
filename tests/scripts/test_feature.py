"""feature.py: both models, accepted input variants, and invalid input."""

import random

import pytest

from tests.helpers import dense
from tests.helpers.commands import (
    SAMPLE_DIRECTORY,
    read_file,
    run_expecting_error,
    run_expecting_success,
    write_file,
)

DICTIONARY = 'apple 0\nboy 1\ncat 2\ndog 3\negg 4\nfish 5\n" 6\n'
REVIEWS = "1\tboy apple\n0\tcat boy\n"
FEATURES = "1\t1:1\t0:1\n0\t2:1\t1:1\n"


def prepare_command(reviews=REVIEWS, dictionary=DICTIONARY, flag=1):
    """Write the input files, and return the command line for `flag`."""
    inputs = [write_file("reviews.tsv", reviews)] * 3
    return [
        "feature",
        *inputs,
        write_file("dict.txt", dictionary),
        "train",
        "valid",
        "test",
        flag,
    ]


def run_feature(*args, **kwargs):
    """Run feature.py and return its formatted training file."""
    assert run_expecting_success(*prepare_command(*args, **kwargs)) == ""
    return read_file("train")


@pytest.mark.parametrize(
    ("flag", "expected"),
    [
        (1, ["1 0 1 2 3", "1 1 3 4", "0 0 1 2 3", "0 4 5"]),
        (2, ["1 0 1 2 3", "1 1 4", "0 1 2 3", "0 4 5"]),
    ],
)
def test_features_match_the_assignments_example_tables(flag, expected):
    reviews = (
        "1\tapple boy , cat dog\n"
        "1\tboy boy : dog dog ; dog dog . dog egg egg\n"
        "0\tapple apple apple apple boy cat cat dog\n"
        "0\tegg fish\n"
    )
    rows = run_feature(reviews, flag=flag).splitlines()
    assert [row.replace(":1", "").replace("\t", " ") for row in rows] == expected


@pytest.mark.parametrize("flag", [1, 2])
def test_sample_features_match_reference_implementation(flag):
    inputs = [
        SAMPLE_DIRECTORY / f"{split}_data.tsv" for split in ("train", "valid", "test")
    ]
    run_expecting_success(
        "feature", *inputs, SAMPLE_DIRECTORY / "dict.txt", "a", "b", "c", flag
    )
    for input_path, output in zip(inputs, "abc", strict=True):
        assert read_file(output) == dense.format_features(
            input_path, SAMPLE_DIRECTORY / "dict.txt", flag
        )


@pytest.mark.parametrize("flag", [1, 2])
def test_random_reviews_match_reference_implementation(flag):
    rng = random.Random(flag)
    words = ["apple", "boy", "cat", "dog", '"', '"', "unknown", "label", "1"]
    texts = (" ".join(rng.choices(words, k=rng.randrange(20))) for _ in range(500))
    reviews = "".join(f"{rng.randrange(2)}\t{text}\n" for text in texts)
    assert run_feature(reviews, flag=flag) == dense.format_features(
        "reviews.tsv", "dict.txt", flag
    )


REVIEW_FILE_VARIANTS = {
    "BOM": "\ufeff" + REVIEWS,
    "CRLF": REVIEWS.replace("\n", "\r\n"),
    "CR": REVIEWS.replace("\n", "\r"),
    "no final newline": REVIEWS.rstrip(),
    "blank rows": "\n" + REVIEWS.replace("\n", "\n \t\n"),
    "trailing tab": REVIEWS.replace("\n", "\t\n"),
    "tab in the review": REVIEWS.replace(" ", "\t"),
    "header": "Label\tReview\n" + REVIEWS,
    "labels saved as floats": REVIEWS.replace("1", "1.0").replace("\n0", "\n0.00e+00"),
    "uppercase": REVIEWS.upper(),
    "quoted review": '1\t"boy apple"\n0\t"cat boy "\n',
    "every field quoted": '"label"\t"text"\n"1"\t"boy apple"\n"0"\t"cat boy"\n',
}


@pytest.mark.parametrize("name", REVIEW_FILE_VARIANTS)
def test_review_file_variants_give_identical_features(name):
    assert run_feature(REVIEW_FILE_VARIANTS[name]) == FEATURES


def test_dictionary_accepts_bom_crlf_and_extra_whitespace():
    assert run_feature(dictionary="\ufeffapple\t0\t\r\n\r\nboy  1\r\ncat 2") == FEATURES


@pytest.mark.parametrize(
    ("review", "expected"),
    [
        ("", ""),
        ("unknown words", ""),
        ('" cat', "\t6:1\t2:1"),
        ('" cat "', "\t6:1\t2:1"),
        ('" cat " dog "', "\t6:1\t2:1\t3:1"),
        ('""" cat """', "\t6:1\t2:1"),
        ("cat\x1cdog\u2028egg", "\t2:1\t3:1\t4:1"),
    ],
)
def test_only_newlines_split_rows_and_separated_quotes_are_tokens(review, expected):
    assert run_feature(f"1\t{review}\n0\tboy\n") == f"1{expected}\n0\t1:1\n"


def test_words_may_contain_control_characters():
    assert (
        run_feature("1\ta\x12b \x05\x05\n", "\x05\x05 0\na\x12b 1\n") == "1\t1:1\t0:1\n"
    )


def test_lookup_is_case_sensitive_if_dictionary_has_uppercase():
    assert run_feature("1\tUS CAT\n", "us 0\nUS 1\ncat 2\n") == "1\t1:1\n"


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"reviews": "1\tcat\n\n2\tdog\n"}, "reviews.tsv:3: expected the label 0 or 1"),
        ({"reviews": "My reviews\n1\tcat\n"}, "reviews.tsv:1: expected the label"),
        ({"reviews": "1\tcat\nlabel\tdog\n"}, "reviews.tsv:2: expected the label"),
        ({"reviews": "0.5\tcat\n"}, "found '0.5'"),
        ({"reviews": "1,cat\n"}, "and a tab, found '1,cat'"),
        ({"reviews": "-1\tcat\n"}, "found '-1'\n"),
        ({"reviews": "2\tcat\n"}, "found '2'\n"),
        ({"reviews": "0,cat\n"}, "found '0,cat'\n"),
        ({"reviews": b"PK\x03\x04\x14\x00\xff"}, "reviews.tsv:1: not UTF-8"),
        ({"reviews": "1\n" + FEATURES}, "expected reviews, found features"),
        ({"reviews": '"1"\t"3:0.5"\t"1:2"\n'}, "expected reviews, found features"),
        ({"reviews": ""}, "reviews.tsv: the file has no rows"),
        ({"reviews": "label\ttext\n"}, "the file has no rows"),
        ({"reviews": b"1\tcat\n0\tcaf\xe9\n"}, "reviews.tsv:2: not UTF-8"),
        ({"reviews": REVIEWS.encode("utf-16")}, "reviews.tsv:1: not UTF-8"),
        ({"dictionary": "cat 0\ncat 1\n"}, "dict.txt:2: duplicate word 'cat'"),
        ({"dictionary": "cat 0\ndog 0\n"}, "dict.txt:2: duplicate index 0"),
        (
            {"dictionary": "cat 0\ndog -1\n"},
            "dict.txt:2: expected a word and an index",
        ),
        (
            {"dictionary": "cat 10000000\ndog 10000001\n"},
            "dict.txt:2: expected a word and an index from 0 to 10,000,000",
        ),
        ({"dictionary": "\n"}, "the dictionary has no words"),
        ({"flag": 3}, "feature_flag: invalid choice"),
    ],
)
def test_invalid_input_is_rejected(overrides, message):
    write_file("train", "an earlier result")
    assert message in run_expecting_error(*prepare_command(**overrides))


def test_swapped_inputs_and_outputs_do_not_overwrite_reviews():
    run_feature()
    command = ["train", "valid", "test", "dict.txt", "reviews.tsv", "b", "c", 1]
    assert "reviews.tsv: contains input data" in run_expecting_error(
        "feature", *command
    )


def test_swapped_label_only_inputs_do_not_overwrite_reviews():
    run_feature(dictionary="unheard 0")
    command = ["train", "valid", "test", "dict.txt", "reviews.tsv", "b", "c", 1]
    assert "reviews.tsv: contains input data" in run_expecting_error(
        "feature", *command
    )


def test_out_of_vocabulary_reviews_give_label_only_rows():
    assert run_feature("1\t3:10\n0\tto yuma\n") == "1\n0\n"


def test_build_dict_indexes_lowercased_training_words():
    write_file("first", "1\tA Cat , a 7 42 ...\n0\tdog cat\n")
    write_file("other", "1\tfish dog\n")
    command = [
        "feature",
        "first",
        "other",
        "other",
        "new",
        "a",
        "b",
        "c",
        1,
        "--build-dict",
    ]
    run_expecting_success(*command)
    assert read_file("new") == "a 0\ncat 1\n42 2\n... 3\ndog 4\n"
    assert read_file("b") == "1\t4:1\n"
    assert "new: already exists" in run_expecting_error(*command)


def test_build_dict_reproduces_course_dictionary(handout_directory):
    inputs = [
        handout_directory / "largedata" / f"{split}_data.tsv"
        for split in ("train", "valid", "test")
    ]
    run_expecting_success("feature", *inputs, "new", "a", "b", "c", 1, "--build-dict")
    assert read_file("new") == read_file(handout_directory / "dict.txt")
