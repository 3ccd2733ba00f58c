"""Check feature.py's output files, for format and for content separately."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

import feature
from handout.check.findings import (
    Category,
    Code,
    Finding,
    FormatRule,
    build_format_finding,
    check_format,
)

FORMAT_RULES = [
    FormatRule(r"^\d\.\d*", "has the label {!r}", "0 or 1"),
    FormatRule(r"^[\d.]+ +\d", "has a space after the label", "a tab"),
    FormatRule(r":[\d.]+ +\d", "has spaces between features", "tabs"),
    FormatRule(r",", "has commas", "only tabs between features"),
    FormatRule(r"\t[\t ]+\d| \t\d", "has extra whitespace between features", "one tab"),
    FormatRule(r"(?<=\s)\d+\.\d*:", "has the index {!r}", "an integer"),
    FormatRule(r":1\.\d*", "has the value {!r}", "':1'"),
]
NUMBER_PATTERN = r"\d{1,9}(?:\.\d*)?"
FEATURE_PATTERN = re.compile(rf"({NUMBER_PATTERN}):({NUMBER_PATTERN})")
COUNT_PHRASES = {1: "once", 2: "twice", 3: "three times", 4: "four times"}
MAX_UNEXPLAINED_FRACTION = 0.1  # of the expected words
TRIM_RULE = "model 2 keeps the words that occur fewer than four times in the review"


class Row(NamedTuple):
    """One parsed line of a feature file."""

    label: float
    features: list[tuple[int, float]]  # (index, value)


class Review(NamedTuple):
    """One review, with the expected and the actual contents of its row."""

    number: int
    word_counts: Counter[str]
    expected_words: list[str]
    actual_words: list[str]
    actual_values: list[float]


class Occurrence(NamedTuple):
    """A word, and its frequency in one review."""

    review_number: int
    word: str
    frequency: int

    def format_observation(self, verb: str) -> str:
        """The verb "omits" -> "review 3 omits the word `plot`, which occurs twice"."""
        clause = f"review {self.review_number} {verb} the word `{self.word}`"
        if not self.frequency:
            return f"{clause}, which is not in that review"
        phrase = COUNT_PHRASES.get(self.frequency, f"{self.frequency} times")
        return f"{clause}, which occurs {phrase}"


def check_features(
    text: str, input_text: str, dictionary: dict[str, int], model: int
) -> Iterator[Finding]:
    """Yield every error in the feature file `text`, made from `input_text`."""
    yield from check_format(text, "features", FORMAT_RULES)
    rows = []
    for line_number, line in enumerate(text.removeprefix("\ufeff").split("\n"), 1):
        if row := parse_row(line):
            rows.append(row)
        elif line.strip():
            yield build_format_finding(
                "invalid row",
                f"line {line_number} is {line[:60]!r}; "
                "expected a label and index:value pairs",
            )
            if rows or line_number > 1:  # after a header, the rows can still be checked
                observation = "its features are not checked, as that line is invalid"
                yield Finding(Code.UNCHECKED, observation, category=Category.NOTE)
                return

    input_lines = list(enumerate(input_text.splitlines(), 1))
    if len(rows) != len(input_lines):
        observation = f"it has {len(rows):,} rows for {len(input_lines):,} reviews"
        first_indices = {dictionary.get(word) for word in input_lines[0][1].split()}
        second_indices = {dictionary.get(word) for word in input_lines[1][1].split()}
        indices = {index for row in rows[:1] for index, _ in row.features}
        starts_at_second = len(indices & second_indices) > len(indices & first_indices)
        if starts_at_second and len(rows) == len(input_lines) - 1:
            diagnosis = "it skips the first review; the files have no header"
            yield Finding(Code.ROW_COUNT, observation, diagnosis)
            del input_lines[0]
        else:
            yield Finding(Code.ROW_COUNT, observation)

    reviews = align_rows(input_lines, rows, dictionary, model, index_offset=0)
    one_based = align_rows(input_lines, rows, dictionary, model, index_offset=1)
    is_one_based = count_correct_words(one_based) > count_correct_words(reviews)
    if is_one_based:
        reviews = one_based
    expected_count = sum(len(review.expected_words) for review in reviews)
    if 2 * count_correct_words(reviews) < expected_count:
        yield Finding(Code.UNRELATED_ROWS, "its rows omit most of their reviews' words")
        return  # any diagnosis from these rows would be a coincidence
    if is_one_based:
        diagnosis = "it numbers the words from 1; use the indices in the dictionary"
        yield Finding(Code.INDEX_OFFSET, "its indices are too high by 1", diagnosis)

    for (number, line), row in zip(input_lines, rows, strict=False):
        if row.label != int(line[0]):
            observation = f"review {number} has the label {row.label:g}, not {line[0]}"
            yield Finding(Code.ROW_LABEL, observation)
            break
    yield from check_extra_words(reviews)
    yield from check_missing_words(reviews, model, first_word=next(iter(dictionary)))
    yield from check_duplicates(reviews)
    yield from check_values(reviews)
    yield from check_order(reviews, dictionary)


def parse_row(line: str) -> Row | None:
    """Parse `line`, accepting any whitespace or commas; return None if invalid."""
    label, *fields = line.replace(",", " ").split() or [""]
    matches = map(FEATURE_PATTERN.fullmatch, fields)
    pairs = [match.groups() for match in matches if match]
    if not re.fullmatch(NUMBER_PATTERN, label) or len(pairs) < len(fields):
        return None
    features = [(int(float(index)), float(value)) for index, value in pairs]
    return Row(float(label), features)


def align_rows(
    input_lines: list[tuple[int, str]],
    rows: list[Row],
    dictionary: dict[str, int],
    model: int,
    index_offset: int,
) -> list[Review]:
    """Pair each numbered review with its row, and decode the row's indices to words.

    An `index_offset` of 1 tests the hypothesis that the script numbers words from 1.
    """
    word_by_index = {index + index_offset: word for word, index in dictionary.items()}
    reviews = []
    for (number, line), row in zip(input_lines, rows, strict=False):
        words = [word for word in line.split()[1:] if word in dictionary]
        expected = list(feature.MODELS[model](words))
        actual = [word_by_index.get(j, f"index {j}") for j, _ in row.features]
        values = [value for _, value in row.features]
        reviews.append(Review(number, Counter(words), expected, actual, values))
    return reviews


def count_correct_words(reviews: list[Review]) -> int:
    """Count the expected words that the rows contain."""
    return sum(
        len(set(review.actual_words) & set(review.expected_words)) for review in reviews
    )


def list_occurrences(
    review: Review, words: list[str], excluded: list[str]
) -> list[Occurrence]:
    """Return the review's frequency of each of `words` that is not `excluded`."""
    excluded_set = set(excluded)
    return [
        Occurrence(review.number, word, review.word_counts[word])
        for word in words
        if word not in excluded_set
    ]


def check_extra_words(reviews: list[Review]) -> Iterator[Finding]:
    """Report words that a row should not contain.

    A wrong threshold is diagnosed only if most of the words that it affects are kept.
    """
    extra = [*list_occurrences(r, r.actual_words, r.expected_words) for r in reviews]
    frequent = [
        *list_occurrences(r, [*r.word_counts], r.expected_words) for r in reviews
    ]
    is_extra = set(extra).__contains__
    threshold = feature.TRIM_THRESHOLD
    hypotheses: dict[str, Callable[[int], bool]] = {
        "more than four times": lambda frequency: frequency > threshold,
        "at most four times": lambda frequency: frequency == threshold,
    }
    for phrase, is_affected in hypotheses.items():
        affected = [item for item in frequent if is_affected(item.frequency)]
        kept = list(filter(is_extra, affected))
        if 2 * len(kept) > len(affected):
            diagnosis = f"it keeps words that occur {phrase}; {TRIM_RULE}"
            yield Finding(Code.EXTRA_WORD, kept[0].format_observation("has"), diagnosis)
            extra = [item for item in extra if item.frequency < threshold]
            break
    if extra:
        yield Finding(Code.EXTRA_WORD, extra[0].format_observation("has"))


def check_missing_words(
    reviews: list[Review], model: int, first_word: str
) -> Iterator[Finding]:
    """Report expected words that a row omits.

    A hypothesis is diagnosed only if every word that it would drop is missing, and
    few other words are. `first_word` is the dictionary word with index 0.
    """
    expected = [*list_occurrences(r, r.expected_words, []) for r in reviews]
    missing = [*list_occurrences(r, r.expected_words, r.actual_words) for r in reviews]
    hypotheses: dict[str, Callable[[Occurrence], bool]] = {
        "it drops punctuation tokens; keep every token that is in the dictionary": (
            lambda item: not any(map(str.isalnum, item.word))
        ),
        "it drops the word whose index is 0": lambda item: item.word == first_word,
    }
    threshold = feature.TRIM_THRESHOLD
    if model == 1:
        diagnosis = "it drops frequent words; model 1 keeps every word"
        hypotheses[diagnosis] = lambda item: item.frequency >= threshold
    else:
        diagnosis = f"it drops words that occur three times; {TRIM_RULE}"
        hypotheses[diagnosis] = lambda item: item.frequency == threshold - 1

    is_missing = set(missing).__contains__
    findings = []
    unexplained = missing
    for diagnosis, is_affected in hypotheses.items():
        affected = list(filter(is_affected, expected))
        if affected and all(map(is_missing, affected)):
            observation = affected[0].format_observation("omits")
            findings.append(Finding(Code.MISSING_WORD, observation, diagnosis))
            unexplained = [item for item in unexplained if not is_affected(item)]
    is_mostly_explained = len(unexplained) <= MAX_UNEXPLAINED_FRACTION * len(expected)
    # An unexplained repeated word suggests wrong counts, which mimic a wrong threshold.
    if is_mostly_explained and all(item.frequency == 1 for item in unexplained):
        yield from findings
    if unexplained:
        observation = unexplained[0].format_observation("omits")
        yield Finding(Code.MISSING_WORD, observation, missing_name=unexplained[0].word)


def check_duplicates(reviews: list[Review]) -> Iterator[Finding]:
    """Report the first feature that a row repeats."""
    duplicates = [
        (Occurrence(review.number, word, review.word_counts[word]), count)
        for review in reviews
        for word, count in Counter(review.actual_words).items()
        if count > 1
    ]
    if duplicates:
        occurrence, count = duplicates[0]
        observation = occurrence.format_observation(f"has {count} features for")
        diagnosis = ""
        if all(item.frequency == count for item, count in duplicates):
            diagnosis = (
                "it writes a feature for every occurrence of a word; "
                "write each word once"
            )
        yield Finding(Code.DUPLICATE_FEATURE, observation, diagnosis)


def check_values(reviews: list[Review]) -> Iterator[Finding]:
    """Report the first feature value other than 1."""
    wrong_values = [
        (Occurrence(review.number, word, review.word_counts[word]), value)
        for review in reviews
        for word, value in zip(review.actual_words, review.actual_values, strict=True)
        if value != 1
    ]
    if wrong_values:
        occurrence, value = wrong_values[0]
        observation = occurrence.format_observation(f"has the value {value:g} for")
        diagnosis = ""
        if all(item.frequency == value for item, value in wrong_values):
            diagnosis = "it writes a word's count as its value; the value is always 1"
        yield Finding(Code.FEATURE_VALUE, observation, diagnosis)


def check_order(reviews: list[Review], dictionary: dict[str, int]) -> Iterator[Finding]:
    """Report the first row out of order, and a sort key that explains every row."""
    actual_orders = {
        review.number: [
            word for word in dict.fromkeys(review.actual_words) if word in dictionary
        ]
        for review in reviews
    }
    sort_keys: dict[str, Callable] = {
        "by index": dictionary.get,
        "by index as a string": lambda word: str(dictionary[word]),
        "by word": str,
    }
    for review in reviews:
        actual = [w for w in actual_orders[review.number] if w in review.word_counts]
        actual_set = set(actual)
        expected = [word for word in review.word_counts if word in actual_set]
        for actual_word, expected_word in zip(actual, expected, strict=True):
            if actual_word != expected_word:
                observation = (
                    f"review {review.number} has `{actual_word}` before "
                    f"`{expected_word}`; expected the order of first occurrence"
                )
                diagnoses = (
                    f"it sorts the features {phrase}"
                    for phrase, key in sort_keys.items()
                    if all(
                        row == sorted(row, key=key) for row in actual_orders.values()
                    )
                )
                yield Finding(Code.FEATURE_ORDER, observation, next(diagnoses, ""))
                return
