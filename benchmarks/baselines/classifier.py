"""Reimplement `sentiment train` and `sentiment predict` with scikit-learn."""

import pickle
import sys
from pathlib import Path

from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.baselines.tfidf import make_vectorizer
from benchmarks.baselines.tsv import read_labelled_texts


def train_classifier(data_path: str, model_path: str) -> None:
    """Fit a linear SVM on the TSV at `data_path`, and pickle it to `model_path`."""
    labels, texts = read_labelled_texts(data_path)
    pipeline = make_pipeline(make_vectorizer(texts[0]), LinearSVC(C=0.3))
    Path(model_path).write_bytes(pickle.dumps(pipeline.fit(texts, labels)))


def predict_labels(model_path: str, texts_path: str) -> None:
    """Print the label that `model_path` predicts for each line of `texts_path`."""
    with open(texts_path, encoding="utf-8") as file:
        labels = pickle.loads(Path(model_path).read_bytes()).predict(file.readlines())
    sys.stdout.writelines(f"{label}\n" for label in labels)
