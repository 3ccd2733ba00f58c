"""Run a script on small synthetic inputs (probes), and define feature.py's probes."""

from collections.abc import Iterator
from itertools import product
from string import ascii_lowercase

from handout.check.features import check_features
from handout.check.findings import Category, Code, Finding
from handout.check.runner import Script
from handout.rebuild import SPLITS

# These differ from the course's file names, which a script might hard-code.
INPUT_PATHS = [
    "probe/first.tsv",
    "probe/second.tsv",
    "probe/third.tsv",
    "probe/words.txt",
]
OUTPUT_PATHS = ["probe/first.out", "probe/second.out", "probe/third.out"]
EXTENDED_DICTIONARY_SIZE = 60_000
HARD_CODED_DICTIONARY_DIAGNOSIS = (
    "it hard-codes the dictionary or its size; read both from dict_input, since the "
    "autograder also uses hidden datasets"
)
MISSING_OUTPUT = Finding(
    Code.MISSING_OUTPUT,
    "it did not write all three output files",
    category=Category.EXECUTION,
)


class ProbeError(Exception):
    """A probe's result prevents further probes. args[0] is the Finding."""


def extend_dictionary(dictionary: dict[str, int]) -> dict[str, int]:
    """Return `dictionary` with synthetic words, up to EXTENDED_DICTIONARY_SIZE."""
    words = ("zq" + "".join(letters) for letters in product(ascii_lowercase, repeat=4))
    indices = range(len(dictionary), EXTENDED_DICTIONARY_SIZE)
    return dictionary | dict(zip(words, indices, strict=False))


def run_probe(
    script: Script, inputs: list[str], dictionary: dict[str, int], final_argument: int
) -> list[str]:
    """Return the script's three outputs, or raise ProbeError if it fails.

    `inputs` holds the train, validation and test files' contents.
    """
    entries = "".join(f"{word} {index}\n" for word, index in dictionary.items())
    contents = [text.encode() for text in [*inputs, entries]]
    files = dict(zip(INPUT_PATHS, contents, strict=True))
    result = script.run_with_files(files, OUTPUT_PATHS, final_argument)
    if result.failure:
        raise ProbeError(result.failure)
    if None in result.files:
        raise ProbeError(MISSING_OUTPUT)
    return [(content or b"").decode(errors="replace") for content in result.files]


def build_dictionary_size_finding(finding: Finding) -> Finding:
    """Diagnose a `finding` that occurs only with the extended dictionary."""
    if finding.code is Code.INCONCLUSIVE_TIMEOUT:
        return finding
    condition = f"with a dictionary of {EXTENDED_DICTIONARY_SIZE:,} words"
    diagnosis = "" if finding.code is Code.TIMEOUT else HARD_CODED_DICTIONARY_DIAGNOSIS
    observation = f"{condition}, {finding.observation}"
    return Finding(Code.DICTIONARY_SIZE, observation, diagnosis, Category.EXECUTION)


def build_unchecked_finding(probe_names: list[str]) -> Finding:
    observation = (
        f"probes skipped: {', '.join(probe_names)}. "
        "Resolve the findings above and run the check again."
    )
    return Finding(Code.UNCHECKED, observation, category=Category.NOTE)


def probe_feature_script(
    script: Script, dictionary: dict[str, int]
) -> Iterator[Finding]:
    """Probe both models, and then a dictionary larger than the course's."""
    first, *_, last = dictionary
    reviews = (
        "1\twell worth seeing twice twice , and and and and more . \n"
        f"1\tplot the {first} , the the the a a a good -- unheardofword {last} . \n"
        "0\tbad is is is is is not an old old old film ... it's dull . \n"
    )
    inputs = [reviews, reviews * 2, reviews * 3]
    try:
        for model in (1, 2):
            outputs = run_probe(script, inputs, dictionary, model)
            for split, text, input_text in zip(SPLITS, outputs, inputs, strict=True):
                for finding in check_features(text, input_text, dictionary, model):
                    yield finding.add_context(f"model {model}, {split} file")
    except ProbeError as error:
        yield error.args[0]
        yield build_unchecked_finding(["dictionary size"])
        return

    if size_finding := probe_high_index_word(script, extend_dictionary(dictionary)):
        fails_with_course_dictionary = probe_high_index_word(script, dictionary)
        if fails_with_course_dictionary:
            yield build_unchecked_finding(["dictionary size"])
        else:
            yield build_dictionary_size_finding(size_finding)


def probe_high_index_word(script: Script, dictionary: dict[str, int]) -> Finding | None:
    """Check that feature.py keeps a word near the end of the dictionary."""
    word = list(dictionary)[-2]
    reviews = f"1\tgood {word} . \n" * 3
    try:
        text, _, _ = run_probe(script, [reviews] * 3, dictionary, 1)
    except ProbeError as error:
        return error.args[0]
    findings = check_features(text, reviews, dictionary, 1)
    return next((item for item in findings if item.missing_name == word), None)
