"""Reimplement `sentiment train` and `sentiment predict` with scikit-learn."""

import pickle
import sys
from pathlib import Path

from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.baselines.tfidf import build_vectorizer
from benchmarks.baselines.tsv import read_labelled_texts


def train_classifier(data_path: str, model_path: str) -> None:
    """Fit a linear SVM on TF-IDF features, and pickle the pipeline."""
    labels, texts = read_labelled_texts(data_path)
    pipeline = make_pipeline(build_vectorizer(texts[0]), LinearSVC(C=0.3))
    Path(model_path).write_bytes(pickle.dumps(pipeline.fit(texts, labels)))


def predict_labels(model_path: str, texts_path: str) -> None:
    """Print one label per input line, without a probability."""
    with open(texts_path, encoding="utf-8") as file:
        labels = pickle.loads(Path(model_path).read_bytes()).predict(file.readlines())
    sys.stdout.writelines(f"{label}\n" for label in labels)
