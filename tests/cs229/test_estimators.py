"""The estimators' Python interface: input validation, pickling and imports."""

import pickle
import subprocess
import sys
from datetime import date, timedelta

import numpy as np
import pytest

from cs229.featuremap import LinearModel
from cs229.gda import GDA
from cs229.logreg import LogisticRegression
from cs229.poisson import PoissonRegression
from tests.helpers.commands import ENVIRONMENT, TEST_DATA

X = np.random.default_rng(0).normal(size=(300, 3))
Y = np.tile([0, 1], 150)
LINEAR_MODEL_CLASSES = [LogisticRegression, GDA, PoissonRegression]
MODEL_CLASSES = [*LINEAR_MODEL_CLASSES, LinearModel]


class FakeDataFrame:
    """The parts of a pandas DataFrame that the estimators use."""

    def __init__(self, values, columns):
        self.values = values
        self.columns = columns

    def __array__(self, dtype=None, copy=None):
        return self.values


@pytest.mark.parametrize("model_class", LINEAR_MODEL_CLASSES)
def test_predict_rejects_invalid_or_mismatched_input(model_class):
    frame = FakeDataFrame(X, ["a", "b", "c"])
    model = model_class().fit(frame, Y)
    assert list(model.predict(frame)) == list(model.predict(X))
    for x, message in [
        (FakeDataFrame(X[:, ::-1], ["c", "b", "a"]), r"expected \['a', 'b', 'c'\]"),
        (np.ma.masked_greater(X, 2), "found masked values"),
        ([[1, 2, object()]], "finite numbers"),  # a TypeError in float(), like pd.NA
        ([[1, 2, 3], [1, 2]], "finite numbers"),
        ([], r"found shape \(0,\)"),
        ([1, 2, 3], r"x has shape \(3, 1\); expected \(n, 3\)"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.predict(x)


def test_featuremap_rejects_renamed_or_extra_columns():
    model = LinearModel().fit(FakeDataFrame(X[:, :1], ["a"]), Y)
    with pytest.raises(ValueError, match=r"columns \['b'\]; expected \['a'\]"):
        model.predict(FakeDataFrame(X[:, :1], ["b"]))
    with pytest.raises(ValueError, match="x has 3 columns; a feature map expects 1"):
        model.predict(X)


DAYS = np.arange(4).astype("datetime64[D]")
TEMPORAL_VALUES = {
    "dates": DAYS,
    "durations": DAYS - DAYS[0],
    "NaT": np.full(4, "NaT", "datetime64[s]"),
    "list of datetime64": list(DAYS.astype("datetime64[ns]")),
    "NaT among floats": [0.0, 1.0, 0.0, np.datetime64("NaT", "ns")],
    "duration among floats": [0.0, 1.0, 0.0, np.timedelta64(1, "ns")],
    "Python dates": [date(2020, 1, day) for day in range(1, 5)],
    "Python durations": [timedelta(days) for days in range(4)],
    "DataFrame": FakeDataFrame(DAYS[:, None], ["day"]),
}


@pytest.mark.parametrize("name", TEMPORAL_VALUES)
@pytest.mark.parametrize("model_class", MODEL_CLASSES)
def test_dates_and_durations_are_rejected(model_class, name):
    values = TEMPORAL_VALUES[name]
    model = model_class().fit([1, 2, 3, 4], Y[:4])
    with pytest.raises(ValueError, match="^x must .* found dates, durations or NaT"):
        model.predict(values)
    with pytest.raises(ValueError, match="^x must .* found dates, durations or NaT"):
        model.fit(values, Y[:4])
    with pytest.raises(ValueError, match="^y must .* found dates, durations or NaT"):
        model.fit([1, 2, 3, 4], values)


@pytest.mark.parametrize("model_class", MODEL_CLASSES)
def test_predict_before_fit_raises_not_fitted_error(model_class):
    message = f"this {model_class.__name__} is not fitted; call fit"
    with pytest.raises(ValueError, match=message):
        model_class().predict([1, 2])


@pytest.mark.parametrize(
    "model",
    [
        LogisticRegression(),
        GDA(),
        PoissonRegression(),
        LinearModel(2, sine=True),
        LinearModel(20),
    ],
)
def test_pickle_round_trip_preserves_predictions(model):
    x = X[:12, 0]
    model.fit(x, Y[:12])
    assert list(pickle.loads(pickle.dumps(model)).predict(x)) == list(model.predict(x))


def test_models_pickled_by_release_4_predict_and_refit():
    cases = pickle.loads((TEST_DATA / "cs229-4.0.0.pickle").read_bytes())
    assert len(cases) == 9
    for name, (model, x, expected) in cases.items():
        assert model.predict(x) == pytest.approx(expected, rel=1e-12), name
        # A constant feature is fitted by the mean label.
        model.fit(np.zeros(4), [0, 1, 1, 1])
        assert model.predict([0]) == pytest.approx([0.75]), name


def test_importing_the_models_loads_no_command_line_or_table_code():
    script = (
        "from cs229 import logreg, gda, poisson, posonly, featuremap\n"
        "import sys; print(*sys.modules)"
    )
    modules = subprocess.check_output(
        [sys.executable, "-c", script], env=ENVIRONMENT, text=True
    ).split()
    assert "cs229.posonly" in modules
    prefixes = ("cs229.cli", "cs229.data", "polarity_io")
    assert [name for name in modules if name.startswith(prefixes)] == []
