"""Reimplement feature.py with scikit-learn."""

from pathlib import Path

from sklearn.datasets import dump_svmlight_file
from sklearn.feature_extraction.text import CountVectorizer

from benchmarks.baselines.tsv import read_labelled_texts


def run_feature(*arguments: str) -> None:
    """Convert reviews to sparse feature files; `arguments` are feature.py's."""
    input_paths = arguments[:3]
    dictionary_path = Path(arguments[3])
    output_paths = arguments[4:7]
    feature_flag = arguments[7]
    if "--build-dict" in arguments:
        _, train_texts = read_labelled_texts(input_paths[0])
        tokens = CountVectorizer(analyzer=str.split).fit(train_texts).vocabulary_
        words = [token for token in tokens if len(token) > 1 or token.isalpha()]
        dictionary_path.write_text(
            "".join(f"{word} {i}\n" for i, word in enumerate(words)), "utf-8"
        )
    fields = dictionary_path.read_text("utf-8").split()
    vocabulary = dict(zip(fields[::2], map(int, fields[1::2]), strict=True))
    vectorizer = CountVectorizer(
        vocabulary=vocabulary, analyzer=str.split, binary=feature_flag == "1"
    )
    for input_path, output_path in zip(input_paths, output_paths, strict=True):
        y, texts = read_labelled_texts(input_path)
        x = vectorizer.transform(texts)
        if feature_flag == "2":
            x.data = (x.data < 4).astype(int)
            x.eliminate_zeros()
        dump_svmlight_file(x, list(map(int, y)), output_path)
