"""Convert reviews to sparse features: the first program of CMU 10-601 Homework 4.

With the dictionary entries "fun 2" and "good 7":

    1<TAB>good fun , good   ->   1<TAB>7:1<TAB>2:1

Uses only the standard library, and runs on Python 3.6.
"""

import argparse
import os
import re
import sys
from collections import Counter
from functools import partial
from typing import Callable, Dict, Iterable, Iterator, List, NoReturn, Tuple

TRIM_THRESHOLD = 4


def select_unique_words(words: Iterable[str]) -> Iterable[str]:
    """Model 1: return each of `words` once, in order of first occurrence."""
    return dict.fromkeys(words)


def select_infrequent_words(words: Iterable[str]) -> Iterable[str]:
    """Model 2: return the unique `words` that occur fewer than TRIM_THRESHOLD times."""
    return [word for word, count in Counter(words).items() if count < TRIM_THRESHOLD]


MODELS = {1: select_unique_words, 2: select_infrequent_words}


def format_row(label: str, words: Iterable[str], features: Dict[str, str]) -> str:
    """Join `label` and the features of `words` with tabs.

    `features` maps each dictionary word to "index:1". Other words are ignored.
    """
    known_features = filter(None, map(features.get, words))
    return "\t".join([label, *known_features])


def build_dictionary(tokens: Iterable[str]) -> Dict[str, int]:
    """Index `tokens` by first occurrence, except single non-letter characters."""
    unique_tokens = select_unique_words(tokens)
    words = [token for token in unique_tokens if len(token) > 1 or token.isalpha()]
    return {word: index for index, word in enumerate(words)}


def main() -> None:
    args = parse_arguments()
    dictionary = read_or_build_dictionary(args)
    select_words = MODELS[int(args.feature_flag)]
    features = {word: f"{index}:1" for word, index in dictionary.items()}
    lowercase = "".join(dictionary).islower()  # a lowercase dictionary ignores case

    files = []
    for input_path, output_path in zip(args.inputs, args.outputs):
        reviews = read_reviews(input_path, lowercase)
        rows = [format_row(y, select_words(words), features) for y, words in reviews]
        files.append((output_path, rows))
    if args.build_dict:
        entries = [f"{word} {index}" for word, index in dictionary.items()]
        files.append((args.dict_input, entries))
    write_files(files)


# The rest of this file is input, output and argument parsing, which lr.py shares.

SPLITS = ("train", "validation", "test")
MAX_FILE_BYTES = 1_000_000_000
MAX_LINE_LENGTH = 10_000_000
MAX_INDEX = 10_000_000  # lr.py allocates a weight for every index

LABEL_PATTERN = re.compile(r"[01](\.0*)?([eE][-+]?0+)?")  # 0 or 1, also as a float: 1.0
# A CSV-quoted field. In the course data, " space-separated quotes " are tokens instead.
QUOTED_FIELD_PATTERN = re.compile(r'"(?!\s(?:.*\s)?"$)([^"]*(?:""[^"]*)*)"')
FEATURES_PATTERN = re.compile(r'(?:"?\d+:[-+.\deE]+"?(?:\s+|$))+')
REVIEW_ROW_PATTERN = r"\t.*[^\W\d]"  # a letter after a tab, which features never have


class InputError(Exception):
    """An invalid file or argument, reported in one line without a traceback."""


def read_lines(path: str) -> Iterator[Tuple[int, str]]:
    """Yield (line number, line) for each non-blank line of `path`; "-" is stdin."""
    source = os.dup(0) if path == "-" else path
    with open(source, encoding="utf-8-sig", errors="surrogateescape") as file:
        read_line = partial(file.readline, MAX_LINE_LENGTH)
        file_size = os.fstat(file.fileno()).st_size
        bytes_read = 0  # a pipe reports no size, so count its bytes
        for line_number, line in enumerate(iter(read_line, ""), 1):
            try:
                bytes_read += len(line.encode())
            except UnicodeError:
                message = "not UTF-8; save the file as UTF-8 text"
                raise InputError(f"{path}:{line_number}: {message}") from None
            is_too_large = file_size > MAX_FILE_BYTES or bytes_read > MAX_FILE_BYTES
            if is_too_large or len(line) == MAX_LINE_LENGTH:
                raise InputError(
                    f"{path}:{line_number}: the limit is {MAX_FILE_BYTES:,} bytes "
                    f"per file and {MAX_LINE_LENGTH:,} characters per line"
                )
            if not line.isspace():
                yield line_number, line


def read_dictionary(path: str) -> Dict[str, int]:
    """Return the index of each word in the dictionary file at `path`."""
    dictionary: Dict[str, int] = {}
    indices = set()
    for line_number, line in read_lines(path):
        fields = line.split()
        is_entry = len(fields) == 2 and fields[1].isdecimal() and len(fields[1]) < 100
        if not is_entry or int(fields[1]) > MAX_INDEX:
            raise InputError(
                f"{path}:{line_number}: expected a word and an index from 0 to "
                f"{MAX_INDEX:,}, found {line.strip()[:30]!r}"
            )
        word = fields[0]
        index = int(fields[1])
        if word in dictionary or index in indices:
            duplicate = f"word {word!r}" if word in dictionary else f"index {index}"
            raise InputError(f"{path}:{line_number}: duplicate {duplicate}")
        dictionary[word] = index
        indices.add(index)
    if not dictionary:
        raise InputError(f"{path}: the dictionary has no words")
    return dictionary


def read_rows(path: str) -> Iterator[Tuple[int, str, str]]:
    """Yield (line number, label, text after the first tab) for each row of `path`."""
    is_empty = True
    for row_index, (line_number, line) in enumerate(read_lines(path)):
        label, _, text = line.partition("\t")
        label = label.strip(' "\n')
        if row_index == 0 and label.lower() == "label":  # skip the header
            continue
        if not LABEL_PATTERN.fullmatch(label):
            message = f"expected the label 0 or 1 and a tab, found {label[:30]!r}"
            raise InputError(f"{path}:{line_number}: {message}")
        text = text.strip()
        quoted = QUOTED_FIELD_PATTERN.fullmatch(text)
        yield line_number, label[0], quoted[1].replace('""', '"') if quoted else text
        is_empty = False
    if is_empty:
        raise InputError(f"{path}: the file has no rows")


def read_reviews(path: str, lowercase: bool) -> Iterator[Tuple[str, List[str]]]:
    """Yield (label, words) for each review in `path`, in lowercase if `lowercase`."""
    is_feature_row = []  # one review can be "3:10", so reject only if all rows match
    for _, label, text in read_rows(path):
        if text:
            is_feature_row.append(bool(FEATURES_PATTERN.fullmatch(text)))
        yield label, (text.lower() if lowercase else text).split()
    if is_feature_row and all(is_feature_row):
        hint = "are the input and output arguments swapped?"
        raise InputError(f"{path}: expected reviews, found features; {hint}")


def read_or_build_dictionary(args: argparse.Namespace) -> Dict[str, int]:
    """Read `args.dict_input`, or with --build-dict index the training words."""
    if not args.build_dict:
        return read_dictionary(args.dict_input)
    if os.path.isfile(args.dict_input):
        message = "already exists; --build-dict does not overwrite a dictionary"
        raise InputError(f"{args.dict_input}: {message}")
    reviews = read_reviews(args.inputs[0], lowercase=True)
    dictionary = build_dictionary(word for _, words in reviews for word in words)
    if not dictionary:
        raise InputError(f"{args.inputs[0]}: no words to build a dictionary from")
    return dictionary


def is_same_file(path: str, other_path: str) -> bool:
    """Return whether `path` and `other_path` name one regular file, existing or new."""
    if os.path.exists(path) and os.path.exists(other_path):
        return os.path.isfile(path) and os.path.samefile(path, other_path)
    return os.path.realpath(path) == os.path.realpath(other_path)


def check_outputs(inputs: List[str], outputs: List[str], data_pattern: str) -> None:
    """Reject `outputs` that repeat, are among `inputs`, or contain `data_pattern`."""
    for index, path in enumerate(outputs):
        if os.path.isfile(path):
            with open(path, encoding="utf-8", errors="replace") as file:
                if re.search(data_pattern, file.read(1000)):
                    message = "contains input data; choose another output path"
                    raise InputError(f"{path}: {message}")
        if any(is_same_file(path, other) for other in inputs + outputs[:index]):
            message = "an output cannot also be an input or another output"
            raise InputError(f"{path}: {message}")


def is_replaceable(path: str) -> bool:
    """Return whether `path` is a regular or new file, rather than a device or pipe."""
    if path.startswith(("/dev/std", "/dev/fd/")) or not os.path.basename(path):
        return False
    return os.path.isfile(path) or not os.path.exists(path)


def write_files(files: Iterable[Tuple[str, Iterable[object]]]) -> None:
    """Write each (path, lines) in `files`. If a write fails, no file is replaced."""
    temp_paths = {}
    try:
        for path, lines in files:
            if is_replaceable(path):
                directory = os.path.dirname(os.path.realpath(path))
                temp_paths[path] = os.path.join(
                    directory, f".{os.urandom(8).hex()}.tmp"
                )
            target = temp_paths.get(path, path)
            with open(target, "w", encoding="utf-8", newline="\n") as file:
                if path in temp_paths and os.path.exists(path):
                    open(path, "a").close()  # fails if the file is read-only
                    os.chmod(target, os.stat(path).st_mode)
                print(*lines, sep="\n", file=file)
        for path, temp_path in temp_paths.items():
            os.replace(temp_path, os.path.realpath(path))  # a symlink stays a symlink
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    finally:
        for temp_path in filter(os.path.exists, temp_paths.values()):
            os.remove(temp_path)


class CommandParser(argparse.ArgumentParser):
    """An argument parser that raises InputError instead of printing the usage."""

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see --help)")


def parse_arguments() -> argparse.Namespace:
    """Parse and validate the command line."""
    parser = CommandParser(description="Convert reviews to sparse features for lr.py.")
    add = parser.add_argument
    for name in (f"{split}_input" for split in SPLITS):
        add("inputs", action="append", metavar=name, help="reviews: label, tab, words")
    add("dict_input", help="dictionary: a word and its index on each line")
    for name in (f"formatted_{split}_out" for split in SPLITS):
        add("outputs", action="append", metavar=name, help="output file for features")
    flag_help = "1: all words; 2: words that occur fewer than four times in the review"
    add("feature_flag", choices=("1", "2"), metavar="feature_flag", help=flag_help)
    add("--build-dict", action="store_true", help="create dict_input from train_input")
    args = parser.parse_args()
    check_outputs([*args.inputs, args.dict_input], args.outputs, REVIEW_ROW_PATTERN)
    return args


def run_program(program: Callable[[], None]) -> None:
    """Call `program`; on an expected error, print one line and exit non-zero."""
    try:
        program()
    except (InputError, OverflowError) as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.filename}: {error.strerror}")
    except MemoryError:
        sys.exit("error: out of memory")
    except KeyboardInterrupt:
        sys.exit(130)  # the shell's exit status for Ctrl-C


if __name__ == "__main__":
    run_program(main)
