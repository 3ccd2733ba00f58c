"""Rebuild Homework 4's 31 files in handout/, verifying each against its SHA-256.

The seven inputs come from the public corpus or a course handout. The 24 outputs come
from running feature.py and lr.py: an output with the course's digest is identical to
the course's reference file.
"""

import subprocess
import sys
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from handout import corpus
from polarity_io.errors import CommandParser, InputError, run_program
from polarity_io.writing import write_files

HANDOUT = Path(__file__).parent
SPLITS = ("train", "valid", "test")
EPOCHS_BY_DATASET = {"small": 30, "large": 60}
INPUTS = [
    "dict.txt",
    *(f"{name}data/{split}_data.tsv" for name in EPOCHS_BY_DATASET for split in SPLITS),
]


def read_digests() -> dict[str, str]:
    """Return the SHA-256 of each course file, by its path relative to handout/."""
    rows = map(str.split, (HANDOUT / "SHA256SUMS").read_text().splitlines())
    return {name: digest for digest, name in rows}


def get_file_names(dataset: str, model: int) -> dict[str, tuple[list[str], list[str]]]:
    """Return each script's four inputs and three outputs, relative to handout/."""
    prefix = f"{dataset}output/model{model}"
    reviews = [f"{dataset}data/{split}_data.tsv" for split in SPLITS]
    features = [f"{prefix}_formatted_{split}.tsv" for split in SPLITS]
    suffixes = ("train_out.labels", "test_out.labels", "metrics_out.txt")
    results = [f"{prefix}_{suffix}" for suffix in suffixes]
    return {
        "feature.py": ([*reviews, "dict.txt"], features),
        "lr.py": ([*features, "dict.txt"], results),
    }


def get_final_argument(script: str, dataset: str, model: int) -> int:
    """Return feature_flag for feature.py, and num_epoch for lr.py."""
    return model if script == "feature.py" else EPOCHS_BY_DATASET[dataset]


def build_commands(
    input_directory: Path, output_directory: Path, dataset: str, model: int
) -> list[list[str]]:
    """Return the autograder's two command lines, without the interpreter."""

    def resolve_path(name: str) -> str:
        if name in INPUTS:
            return str(input_directory / name)
        return str(output_directory / Path(name).name)

    return [
        [
            script,
            *map(resolve_path, inputs + outputs),
            str(get_final_argument(script, dataset, model)),
        ]
        for script, (inputs, outputs) in get_file_names(dataset, model).items()
    ]


def load_inputs(source: str) -> dict[str, bytes]:
    """Return the seven inputs from `source`: a URL, an archive or a directory."""
    path = Path(source).expanduser()
    for large_data in path.rglob("largedata") if path.is_dir() else []:
        # A zip file from macOS repeats each directory, without its data, in __MACOSX.
        if "__MACOSX" not in large_data.relative_to(path).parts:
            return {name: (large_data.parent / name).read_bytes() for name in INPUTS}
    if path.is_dir():
        reviews = corpus.read_directory(path)
    else:
        reviews = corpus.read_archive(source if "://" in source else str(path))
    for review_id in corpus.list_review_ids(0, 1000):
        if review_id not in reviews:
            raise InputError(
                f"{source}: expected a course handout or the complete corpus, "
                f"found no {review_id}_*.txt"
            )
    return corpus.build_course_inputs(reviews)


def generate_outputs(input_directory: Path, dataset: str) -> dict[str, bytes]:
    """Run both scripts with both models, and return the twelve outputs by path."""
    with TemporaryDirectory() as temporary_path:
        output_directory = Path(temporary_path)
        for model in (1, 2):
            commands = build_commands(input_directory, output_directory, dataset, model)
            for script, *arguments in commands:
                command = [sys.executable, str(HANDOUT.parent / script), *arguments]
                if subprocess.call(command):
                    raise InputError(f"{script} failed on the {dataset} data")
        return {
            f"{dataset}output/{path.name}": path.read_bytes()
            for path in output_directory.iterdir()
        }


def install_files(files: dict[str, bytes], origin: str, directory: Path) -> None:
    """Write the files only if every digest is correct. An error names `origin`."""
    expected_digests = read_digests()
    for name, content in files.items():
        if sha256(content).hexdigest() != expected_digests[name]:
            raise InputError(
                f"{name} from {origin} does not have the SHA-256 of the course's file"
            )
    for name in files:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
    write_files({str(directory / name): content for name, content in files.items()})


def main() -> None:
    parser = CommandParser(
        prog="python -m handout.rebuild", description="Rebuild Homework 4's files."
    )
    parser.add_argument(
        "source",
        nargs="?",
        default=corpus.URL,
        help="URL, archive or directory of the corpus, or a course handout directory",
    )
    parser.add_argument(
        "output_directory",
        nargs="?",
        default=HANDOUT,
        type=Path,
        help="default: handout/",
    )
    args = parser.parse_args()
    install_files(load_inputs(args.source), args.source, args.output_directory)
    for dataset in EPOCHS_BY_DATASET:
        outputs = generate_outputs(args.output_directory, dataset)
        install_files(outputs, "feature.py and lr.py", args.output_directory)
    print(f"All {len(read_digests())} files match the course's SHA-256 digests.")


if __name__ == "__main__":
    run_program(main)
