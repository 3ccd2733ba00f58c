"""Reimplement `sentiment review` with scikit-learn."""

import csv

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from benchmarks.baselines.tfidf import build_vectorizer
from benchmarks.baselines.tsv import read_labelled_texts


def review_labelled_tsv(data_path: str, output_path: str) -> None:
    """Write each row's doubt: 1 minus the out-of-fold probability of its label."""
    labels, texts = read_labelled_texts(data_path)
    _, y = np.unique(labels, return_inverse=True)
    x = build_vectorizer(texts[0]).fit_transform(texts)
    probabilities = cross_val_predict(
        LogisticRegression(C=3), x, y, cv=5, method="predict_proba"
    )
    doubt = 1 - probabilities[np.arange(len(y)), y]
    np.savetxt(output_path, doubt, "%.4f", header="doubt", comments="")


def review_partly_labelled_csv(data_path: str, output_path: str) -> None:
    """Copy an `id,text,label` table, adding a prediction and a doubt to each row.

    Labelled rows get out-of-fold predictions. Unlabelled rows are predicted by a model
    that is fitted on all the labelled rows.
    """
    with open(data_path, encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    _, texts, labels = np.array(rows, object).T
    is_labelled = labels != ""
    label_names, y = np.unique(labels[is_labelled], return_inverse=True)
    vectorizer = build_vectorizer(texts[0])
    x = vectorizer.fit_transform(texts[is_labelled])
    model = LogisticRegression(C=3)
    probabilities = model.fit(x, y).predict_proba(vectorizer.transform(texts))
    probabilities[is_labelled] = cross_val_predict(
        model, x, y, cv=5, method="predict_proba"
    )
    label_indices = probabilities.argmax(axis=1)
    label_indices[is_labelled] = y
    doubt = 1 - probabilities[np.arange(len(rows)), label_indices]
    predictions = zip(
        label_names[probabilities.argmax(axis=1)],
        probabilities.max(axis=1).round(4),
        doubt.round(4),
        strict=True,
    )
    with open(output_path, "w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*header, "predicted", "probability", "doubt"])
        writer.writerows(
            [*row, *prediction]
            for row, prediction in zip(rows, predictions, strict=True)
        )
