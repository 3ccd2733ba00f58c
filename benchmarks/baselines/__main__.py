"""Run one baseline: python -m benchmarks.baselines NAME [ARGUMENT ...].

The time at which its imports finish is written to IMPORT_TIMESTAMP_FILE.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.baselines import IMPORT_TIMESTAMP_FILE


def import_baseline(name: str) -> Callable[..., None]:
    """Return one baseline's entry point, without importing the others' libraries.

    These are not `lazy` imports, because Vowpal Wabbit runs this file on Python 3.14.
    """
    match name:
        case "feature":
            from benchmarks.baselines.vectorizer import run_feature

            return run_feature
        case "lr":
            from benchmarks.baselines.sgd import run_lr

            return run_lr
        case "vowpal-wabbit":
            from benchmarks.baselines.vowpal_wabbit import run_vowpal_wabbit

            return run_vowpal_wabbit
        case "gda":
            from benchmarks.baselines.lda import run_gda

            return run_gda
        case "logreg":
            from benchmarks.baselines.regression import run_logreg

            return run_logreg
        case "posonly":
            from benchmarks.baselines.regression import run_posonly

            return run_posonly
        case "poisson":
            from benchmarks.baselines.regression import run_poisson

            return run_poisson
        case "featuremap":
            from benchmarks.baselines.regression import run_featuremap

            return run_featuremap
        case "train":
            from benchmarks.baselines.classifier import train_classifier

            return train_classifier
        case "predict":
            from benchmarks.baselines.classifier import predict_labels

            return predict_labels
        case "review-labelled":
            from benchmarks.baselines.review import review_labelled_tsv

            return review_labelled_tsv
        case "review-partly-labelled":
            from benchmarks.baselines.review import review_partly_labelled_csv

            return review_partly_labelled_csv
    raise ValueError(f"unknown baseline {name!r}; see import_baseline() for the names")


if __name__ == "__main__":
    run_baseline = import_baseline(sys.argv[1])
    Path(IMPORT_TIMESTAMP_FILE).write_text(str(time.time()))
    run_baseline(*sys.argv[2:])
