"""Split a text into words, by the rules of a model file version."""

import re

from polarity_io.names import casefold_text, normalize_unicode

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


def split_words(text: str, version: int) -> list[str]:
    """Return the case-folded words of `text`, for a model file of this `version`.

    'Not bad!'  ->  ['not', 'bad', '!']
    """
    if text.isascii():
        return [text.lower()] if text.isalnum() else WORD.findall(text.lower())
    if version > 1:
        text = casefold_text(text)
    else:
        text = normalize_unicode("NFKC", text).casefold()
    return WORD.findall(UNSPACED_CHARACTER.sub(r" \1 ", text).replace("’", "'"))


def get_prefixes(word: str) -> tuple[str, str]:
    """Return the prefixes of 4 and 6 characters, each '' if `word` is shorter.

    'wonderful'  ->  'wond*', 'wonder*';   'fine'  ->  'fine*', ''.
    """
    short_prefix = word[:4] + "*" if len(word) >= 4 else ""
    long_prefix = word[:6] + "*" if len(word) >= 6 else ""
    return short_prefix, long_prefix
