"""Map the spellings of a word to one, which a reader of the language recognizes."""

import re
import unicodedata

GREEK_CODE_POINTS = [*range(0x386, 0x3CF), *range(0x1F00, 0x1FFD)]
JAMO_CODE_POINTS = range(0x3131, 0x318F)  # Hangul letters outside a syllable: ㅋ, ㅠ
LETTER_REPLACEMENTS = str.maketrans(
    {
        # Greek capitals are written without accents.
        **{
            letter: unicodedata.normalize("NFD", letter)[0]
            for letter in filter(str.islower, map(chr, GREEK_CODE_POINTS))
        },
        # NFKC turns these into the conjoining jamo, which are parts of a syllable.
        **{
            unicodedata.normalize("NFKC", letter): letter
            for letter in map(chr, JAMO_CODE_POINTS)
        },
        "\N{ARABIC TATWEEL}": "",
        "\N{ARABIC LETTER FARSI YEH}": "\N{ARABIC LETTER YEH}",
        "\N{ARABIC LETTER KEHEH}": "\N{ARABIC LETTER KAF}",
    }
)
GREEK_COMBINING_ACCENTS = re.compile("(?<=[α-ω])[\u0300-\u036f]+")
FINAL_SIGMA = re.compile(r"(?<=[α-ω])σ\b")  # case folding writes ς as σ


def normalize_spelling(folded_text: str) -> str:
    """Unify Greek and Arabic variants, and undo what casefold_text() makes unreadable.

    'ωραιοσ' and 'ωραίοσ'  ->  'ωραιος'
    """
    text = folded_text.translate(LETTER_REPLACEMENTS)
    text = FINAL_SIGMA.sub("ς", GREEK_COMBINING_ACCENTS.sub("", text))
    # NFKC splits the Thai and Lao vowel AM into a mark and a letter.
    return text.replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")
