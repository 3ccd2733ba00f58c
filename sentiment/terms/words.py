"""Split a text into words and tokens, by the rules of a model file version.

A stored model needs the rules that it was trained with, so a released version's rules
never change. Version 2 adds casefold_text() to version 1. Version 3 adds HTML entities,
normalize_spelling() and clusters.
"""

import re

from polarity_io.names import casefold_text, normalize_unicode

# Most English text needs none of these, and they build tables when they are imported.
lazy from sentiment.terms.clusters import CLUSTER_RUN, tokenize_run
lazy from sentiment.terms.entities import decode_entities
lazy from sentiment.terms.spelling import normalize_spelling

TOKENS_PER_WORD = 3  # the word, and its two prefixes or clusters
# Accents, and Hebrew, Arabic and Indic vowel signs, which \w does not match.
COMBINING_CHARACTERS = (
    "\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0900-\u0963\u0970-\u0dff"
)
# Letters and digits with their inner apostrophes, or any other visible character.
WORD = re.compile(rf"[\w{COMBINING_CHARACTERS}]+(?:'\w+)*|[^\s\x00-\x1f\x7f-\x9f]")
# Scripts with no spaces between words: Thai, Lao, Burmese, Khmer, kana and Han.
UNSPACED_CHARACTER = re.compile(
    "([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff])"
)
# For speed, Latin letters, symbols and emoji skip the rules for other scripts.
NON_LATIN_CHARACTER = re.compile("[^\0-\u036f\u2000-\u27bf\U0001f000-\U0001faff]")


def tokenize_text(text: str, version: int) -> list[str]:
    """Return TOKENS_PER_WORD tokens for each word, with '' for one that it lacks.

    'Wonderful!'  ->  ['wonderful', 'wond*', 'wonder*', '!', '', '']
    """
    if "&" in text and version >= 3:
        text = decode_entities(text)
    if text.isascii():
        text = text.lower()
        return add_prefixes([text] if text.isalnum() else WORD.findall(text))
    if version == 1:
        return tokenize_words(normalize_unicode("NFKC", text).casefold())
    text = casefold_text(text)
    if version == 2 or not NON_LATIN_CHARACTER.search(text):
        return tokenize_words(text)
    tokens = []
    for index, part in enumerate(CLUSTER_RUN.split(normalize_spelling(text))):
        if part:  # the parts at odd indices are the runs
            tokens += tokenize_run(part) if index % 2 else tokenize_words(part)
    return tokens


def tokenize_words(folded_text: str) -> list[str]:
    """Return the tokens of a case-folded text. An UNSPACED_CHARACTER is a word."""
    spaced_text = UNSPACED_CHARACTER.sub(r" \1 ", folded_text)
    return add_prefixes(WORD.findall(spaced_text.replace("’", "'")))


def add_prefixes(words: list[str]) -> list[str]:
    """Follow each word by its prefixes of 4 and 6 characters, or '' if too short."""
    tokens: list[str] = []
    for word in words:
        tokens.append(word)
        tokens.append(word[:4] + "*" if len(word) >= 4 else "")
        tokens.append(word[:6] + "*" if len(word) >= 6 else "")
    return tokens


def split_words(text: str, version: int) -> list[str]:
    """'Not bad!'  ->  ['not', 'bad', '!']"""
    return tokenize_text(text, version)[::TOKENS_PER_WORD]
