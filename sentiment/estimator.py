"""A wrapper around train() with scikit-learn's estimator interface."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from sentiment.model.classifier import Model
from sentiment.model.training import train
from sentiment.model.validation import (
    DataError,
    convert_to_list,
    format_label,
    infer_label_type,
    is_label,
)


class TextClassifier:
    """Classifies raw texts. `balance` and `seed` are as in sentiment.train()."""

    model_: Model
    classes_: np.ndarray  # in np.unique's order, which may differ from model_.labels

    def __init__(self, balance: bool = False, seed: int = 0) -> None:
        self.balance = balance
        self.seed = seed

    def __repr__(self) -> str:
        return f"TextClassifier(balance={self.balance!r}, seed={self.seed!r})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags(),
            input_tags=InputTags(one_d_array=True, two_d_array=False, string=True),
        )

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's arguments. `deep` has no effect."""
        return {"balance": self.balance, "seed": self.seed}

    def set_params(self, **parameters: Any) -> Self:
        for name, value in parameters.items():
            if name not in self.get_params():
                raise ValueError(
                    f"unknown parameter {name!r}; expected balance or seed"
                )
            setattr(self, name, value)
        return self

    def fit(self, X: Iterable[Any], y: Iterable[Any]) -> Self:
        """Train on raw texts. Rows with no label are skipped."""
        labels = convert_to_list(y)
        model = train(X, labels, self.balance, self.seed)
        classes = np.unique(list(filter(is_label, labels)))
        names = [format_label(label, model.label_type) for label in classes.tolist()]
        if len(set(names)) < len(names):
            raise DataError("y has labels that differ only in white space")
        self.model_ = model
        self.classes_ = classes
        # (model labels, classes). A class whose texts are all empty has a zero column.
        self.class_matrix_ = np.equal.outer(np.array(model.label_names), names)
        return self

    def predict_proba(self, X: Iterable[Any]) -> np.ndarray:
        """Return an array of shape (texts, classes), in the order of `classes_`."""
        if not hasattr(self, "model_"):
            raise ValueError("this TextClassifier is not fitted; call fit() first")
        return self.model_.probabilities(X) @ self.class_matrix_

    def predict(self, X: Iterable[Any]) -> np.ndarray:
        class_indices = self.predict_proba(X).argmax(axis=1)
        return self.classes_[class_indices]

    def score(
        self, X: Iterable[Any], y: Iterable[Any], sample_weight: Any = None
    ) -> float:
        """Return the accuracy. As in fit(), rows with no label are skipped."""
        labels = convert_to_list(y)
        pairs = zip(self.predict(X).tolist(), labels, strict=True)
        infer_label_type([self.classes_.item(0), *labels])  # rejects another type
        is_correct = [prediction == label for prediction, label in pairs]
        weights = np.array(list(map(is_label, labels)), float)
        if sample_weight is not None:
            weights *= np.asarray(sample_weight)
        return float(np.average(is_correct, weights=weights))
