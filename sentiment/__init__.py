"""A text classifier for your own labelled data.

model = sentiment.train(["a fine film", "a dull film"], ["liked", "disliked"])
model.predict(["fine"])  ->  ["liked"]

data/ reads and writes tables, terms/ turns texts into sparse matrices, model/ fits and
predicts, and cli/ connects them as commands.
"""

lazy from importlib import metadata

from polarity_io.errors import InputError

# Lazy, so that the command can set numpy's thread count before numpy is imported.
lazy from sentiment.estimator import TextClassifier
lazy from sentiment.model.classifier import Model, load
lazy from sentiment.model.reviewing import review
lazy from sentiment.model.training import train

__all__ = ["InputError", "Model", "TextClassifier", "load", "review", "train"]


def __getattr__(name: str) -> str:
    """Read `__version__` on first use, since reading metadata slows start-up."""
    if name != "__version__":
        raise AttributeError(f"module 'sentiment' has no attribute {name!r}")
    try:
        return metadata.version("polarity-lr")
    except metadata.PackageNotFoundError:  # a checkout that is not installed
        return "0+unknown"
