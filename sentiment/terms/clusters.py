"""Split Korean, Thai, Lao, Burmese and Khmer into overlapping pairs of clusters.

Spaces do not isolate the stems of these languages, and one letter says too little. A
cluster is a Hangul syllable, or a consonant with the vowels and marks around it.
"""

import re
from itertools import pairwise

# The letters and marks of these scripts, without their digits and punctuation.
CLUSTER_RUN = re.compile(
    "([\u0e01-\u0e3a\u0e40-\u0e4e"  # Thai
    "\u0e81-\u0ece\u0edc-\u0edf"  # Lao
    "\u1000-\u103f\u1050-\u108f\u109a-\u109d"  # Burmese
    "\u1780-\u17d3\u17d7\u17dd"  # Khmer
    "\u3131-\u318e\uac00-\ud7a3]+)"  # Hangul
)
# The Thai and Lao vowels that are letters, written before or after their consonant.
LEADING_VOWELS = "\u0e40-\u0e44\u0ec0-\u0ec4"
TRAILING_VOWELS = "\u0e30\u0e32\u0e33\u0e45\u0eb0\u0eb2\u0eb3\u0ebd"
VIRAMAS = "\u1039\u17d2"  # Burmese and Khmer: the next consonant is a subscript
# Within a run, \w is a letter and \W is a mark. A mark without a letter is skipped.
CLUSTER = re.compile(rf"[{LEADING_VOWELS}]?\w(?:[{VIRAMAS}]\w|[\W{TRAILING_VOWELS}])*+")


def tokenize_run(run: str) -> list[str]:
    """Return each pair of adjacent clusters as a word, followed by its two clusters.

    '쓰레기'  ->  ['쓰레', '쓰', '레', '레기', '레', '기'];   '왜'  ->  ['왜', '', '']
    """
    clusters = CLUSTER.findall(run)
    if len(clusters) == 1:
        return [clusters[0], "", ""]
    return [*(first + second, first, second) for first, second in pairwise(clusters)]


def merge_overlapping_pairs(term: str) -> str:
    """Write a bigram of overlapping pairs as in the text: '쓰레 레기'  ->  '쓰레기'."""
    words = term.split(" ")
    if all(map(CLUSTER_RUN.fullmatch, words)):
        match list(map(CLUSTER.findall, words)):
            case [[first, second], [overlap, third]] if second == overlap:
                return first + second + third
    return term
