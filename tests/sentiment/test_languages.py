"""Test the tokenization of each script, in the current and earlier model formats."""

import json
import pickle

import pytest

import sentiment
from tests.helpers.commands import TEST_DATA, read_file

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
