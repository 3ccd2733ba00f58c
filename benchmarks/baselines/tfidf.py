"""Build the TF-IDF features, the most accurate scikit-learn configuration we know."""

import re
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_union


def build_vectorizer(sample_text: str) -> Any:
    """Return a TF-IDF vectorizer of word n-grams and character n-grams.

    If `sample_text` is Chinese, which has no spaces, each character counts as a word.
    """
    is_chinese = re.search("[\u4e00-\u9fff]", sample_text)
    token_unit = "char" if is_chinese else "word"
    word_vectorizer = TfidfVectorizer(
        analyzer=token_unit, ngram_range=(1, 2), sublinear_tf=True
    )
    character_vectorizer = TfidfVectorizer(
        analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True
    )
    return make_union(word_vectorizer, character_vectorizer)
