"""Convert reviews to sparse features: the first program of CMU 10-601 Homework 4.

With the dictionary entries "fun 2" and "good 7":

    1<TAB>good fun , good   ->   1<TAB>7:1<TAB>2:1

Uses only the standard library, and runs on Python 3.6.
"""

import argparse
import os
import re
import signal
import stat
import sys
from collections import Counter
from functools import partial
from typing import Callable, Dict, Iterable, Iterator, List, NoReturn, Optional, Tuple

TRIM_THRESHOLD = 4


def select_unique_words(words: Iterable[str]) -> Iterable[str]:
    """Model 1: keep each word once, in order of first occurrence."""
    return dict.fromkeys(words)


def select_infrequent_words(words: Iterable[str]) -> Iterable[str]:
    """Model 2: as Model 1, but drop words that occur TRIM_THRESHOLD times or more."""
    return [word for word, count in Counter(words).items() if count < TRIM_THRESHOLD]


MODELS = {1: select_unique_words, 2: select_infrequent_words}


def format_row(label: str, words: Iterable[str], features: Dict[str, str]) -> str:
    """Join the label and each word's "index:1" with tabs, skipping unknown words."""
    known_features = filter(None, map(features.get, words))
    return "\t".join([label, *known_features])


def main() -> None:
    args = parse_arguments()
    dictionary = load_dictionary(args)
    features = {word: f"{index}:1" for word, index in dictionary.items()}
    lowercase = "".join(dictionary).islower()  # a lowercase dictionary ignores case
    select_words = MODELS[int(args.feature_flag)]

    def format_reviews(path: str) -> List[str]:
        return [
            format_row(label, select_words(words), features)
            for label, words in read_reviews(path, lowercase)
        ]

    outputs = [
        (args.formatted_train_out, format_reviews(args.train_input)),
        (args.formatted_validation_out, format_reviews(args.validation_input)),
        (args.formatted_test_out, format_reviews(args.test_input)),
    ]
    write_files([*outputs, *format_optional_outputs(args, dictionary)])


# --------------------------------------------------------------------------------------
# Above is the algorithm. Below are the assignment's arguments and the file parsing and
# output that lr.py shares, and the additions: input validation and --build-dict.
# --------------------------------------------------------------------------------------

Output = Tuple[str, Iterable[object]]  # a path, and the lines to write to it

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


class CommandParser(argparse.ArgumentParser):
    """An argument parser that raises InputError instead of printing the usage."""

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see --help)")


def parse_arguments() -> argparse.Namespace:
    parser = CommandParser(description="Convert reviews to sparse features for lr.py.")
    add = parser.add_argument
    add("train_input", help="training reviews: a label, a tab and words on each line")
    add("validation_input", help="validation reviews")
    add("test_input", help="test reviews")
    add("dict_input", help="dictionary: a word and its index on each line")
    add("formatted_train_out", help="output file for the training features")
    add("formatted_validation_out", help="output file for the validation features")
    add("formatted_test_out", help="output file for the test features")
    flag_help = "1: all words; 2: words that occur fewer than four times in the review"
    add("feature_flag", choices=("1", "2"), metavar="feature_flag", help=flag_help)
    add("--build-dict", action="store_true", help="create dict_input from train_input")
    args = parser.parse_args()

    inputs = [args.train_input, args.validation_input, args.test_input, args.dict_input]
    outputs = [
        args.formatted_train_out,
        args.formatted_validation_out,
        args.formatted_test_out,
    ]
    check_outputs(inputs, outputs, REVIEW_ROW_PATTERN)
    return args


def build_dictionary(tokens: Iterable[str]) -> Dict[str, int]:
    """Index `tokens` by first occurrence, except single non-letter characters."""
    unique_tokens = select_unique_words(tokens)
    words = [token for token in unique_tokens if len(token) > 1 or token.isalpha()]
    return {word: index for index, word in enumerate(words)}


def load_dictionary(args: argparse.Namespace) -> Dict[str, int]:
    """Read dict_input, or with --build-dict index the words of train_input."""
    if not args.build_dict:
        return read_dictionary(args.dict_input)
    if os.path.isfile(args.dict_input):
        message = "already exists; --build-dict does not overwrite a dictionary"
        raise InputError(f"{args.dict_input}: {message}")
    reviews = read_reviews(args.train_input, lowercase=True)
    dictionary = build_dictionary(word for _, words in reviews for word in words)
    if not dictionary:
        raise InputError(f"{args.train_input}: no words to build a dictionary from")
    return dictionary


def format_optional_outputs(
    args: argparse.Namespace, dictionary: Dict[str, int]
) -> List[Output]:
    """Return the dictionary file if --build-dict asks for it."""
    if not args.build_dict:
        return []
    entries = [f"{word} {index}" for word, index in dictionary.items()]
    return [(args.dict_input, entries)]


def read_lines(path: str) -> Iterator[Tuple[int, str]]:
    """Yield (line number, line) for each non-blank line. The path "-" is stdin."""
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
    """Read lines such as "good 7" into {"good": 7}."""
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
    """Yield (line number, "0" or "1", text after the first tab) for each row."""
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
    """Yield (label, words) for each review, and reject a file of features."""
    is_feature_row = []  # one review can be "3:10", so reject only if all rows match
    for _, label, text in read_rows(path):
        if text:
            is_feature_row.append(bool(FEATURES_PATTERN.fullmatch(text)))
        yield label, (text.lower() if lowercase else text).split()
    if is_feature_row and all(is_feature_row):
        hint = "are the input and output arguments swapped?"
        raise InputError(f"{path}: expected reviews, found features; {hint}")


def is_same_file(path: str, other_path: str) -> bool:
    """Return whether both paths name one regular file, existing or new."""
    if os.path.exists(path) and os.path.exists(other_path):
        return os.path.isfile(path) and os.path.samefile(path, other_path)
    return os.path.realpath(path) == os.path.realpath(other_path)


def check_outputs(inputs: List[str], outputs: List[str], data_pattern: str) -> None:
    """Reject an output that would overwrite an input or another output.

    A file that matches `data_pattern` counts as an input: the arguments may be swapped.
    """
    for index, path in enumerate(outputs):
        if os.path.isfile(path):
            with open(path, encoding="utf-8", errors="replace") as file:
                if re.search(data_pattern, file.read(1000)):
                    message = "contains input data; choose another output path"
                    raise InputError(f"{path}: {message}")
        if any(is_same_file(path, other) for other in inputs + outputs[:index]):
            message = "an output cannot also be an input or another output"
            raise InputError(f"{path}: {message}")


def find_descriptor(path: str) -> Optional[int]:
    """Return N if `path` is /dev/fd/N or a symbolic link to it, as /dev/stdout is."""
    if not os.path.exists(path):  # also a cycle of links
        return None
    directory, name = os.path.split(path)
    if name.isdecimal() and os.path.realpath(directory) == os.path.realpath("/dev/fd"):
        return int(name)
    if os.path.islink(path):
        return find_descriptor(os.path.join(directory, os.readlink(path)))
    return None


def is_replaceable(path: str) -> bool:
    """Return whether `path` is a regular or new file, rather than a device or pipe."""
    try:
        return stat.S_ISREG(os.stat(path).st_mode)
    except FileNotFoundError:  # other errors, such as too long a name, must propagate
        return bool(os.path.basename(path))


def write_files(outputs: List[Output]) -> None:
    """Write temporary files and then rename them, so a failed write changes no file."""
    temp_paths = {}
    try:
        for path, lines in outputs:
            descriptor = find_descriptor(path)  # reopening it would truncate its file
            target = path if descriptor is None else os.dup(descriptor)
            if descriptor is None and is_replaceable(path):
                directory = os.path.dirname(os.path.realpath(path))
                target = os.path.join(directory, f".{os.urandom(8).hex()}.tmp")
                temp_paths[path] = target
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


def run_program(program: Callable[[], None]) -> None:
    """Call `program`, and exit without a traceback on an expected error or a signal."""
    for number in signal.Signals:
        is_ignored = signal.getsignal(number) == signal.SIG_IGN  # as under nohup
        if number.name in ("SIGINT", "SIGTERM", "SIGHUP") and not is_ignored:
            # sys.exit() lets write_files() remove its temporary files.
            signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        program()
    except (InputError, OverflowError) as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.filename}: {error.strerror}")
    except MemoryError:
        sys.exit("error: out of memory")


if __name__ == "__main__":
    run_program(main)
