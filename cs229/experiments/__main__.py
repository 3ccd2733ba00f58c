"""Run the problem set and draw its figures: python -m cs229.experiments."""

from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from cs229.cli import featuremap, gda, logreg, poisson, posonly
from cs229.cli.outputs import Outputs
from cs229.experiments import synthetic
from polarity_io.errors import CommandParser, run_program
from polarity_io.writing import Content, write_files

ROOT = Path(__file__).parents[2]
COURSE_DIRECTORY = ROOT / "handout/cs229"
BUILD_DIRECTORY = ROOT / "build/cs229"
SYNTHETIC_DIRECTORY = BUILD_DIRECTORY / "standin"
FIGURE_DIRECTORY = ROOT / "cs229/figures"


class Experiment(NamedTuple):
    """One run of a program."""

    program: ModuleType  # a module of cs229.cli
    input_names: list[str]  # relative to the data directory
    options: str = ""
    has_figure: bool = True


DS1 = ["linearclass/ds1_train.csv", "linearclass/ds1_valid.csv"]
DS1_TRAIN = ["linearclass/ds1_train.csv", "linearclass/ds1_train.csv"]
DS1_TEST = ["linearclass/ds1_train.csv", "linearclass/ds1_test.csv"]
DS2 = ["linearclass/ds2_train.csv", "linearclass/ds2_valid.csv"]
POSONLY = ["posonly/train.csv", "posonly/valid.csv", "posonly/test.csv"]
POISSON = ["poisson/train.csv", "poisson/valid.csv"]
SINE = ["featuremaps/train.csv", "featuremaps/valid.csv"]
SINE_TRAIN = ["featuremaps/train.csv", "featuremaps/train.csv"]
SINE_SMALL = ["featuremaps/small.csv", "featuremaps/valid.csv"]
SINE_SMALL_TRAIN = ["featuremaps/small.csv", "featuremaps/small.csv"]
EXPERIMENTS = {
    "logreg_1": Experiment(logreg, DS1),
    "logreg_2": Experiment(logreg, DS2),
    "gda_1": Experiment(gda, DS1),
    "gda_2": Experiment(gda, DS2),
    "gda_log_1": Experiment(gda, DS1, "--log x_2"),
    "gda_train_1": Experiment(gda, DS1_TRAIN, has_figure=False),
    "gda_log_train_1": Experiment(gda, DS1_TRAIN, "--log x_2", has_figure=False),
    "gda_test_1": Experiment(gda, DS1_TEST, has_figure=False),
    "gda_log_test_1": Experiment(gda, DS1_TEST, "--log x_2", has_figure=False),
    "posonly": Experiment(posonly, POSONLY),
    "poisson": Experiment(poisson, POISSON, "--step-size 1e-5"),
    "featuremap_cubic": Experiment(featuremap, SINE, "--degree 3"),
    "featuremap_poly": Experiment(featuremap, SINE, "--degree 3 5 10 20"),
    "featuremap_poly_train": Experiment(
        featuremap, SINE_TRAIN, "--degree 3 5 10 20", has_figure=False
    ),
    "featuremap_sine": Experiment(featuremap, SINE, "--degree 0 1 2 3 5 10 20 --sine"),
    "featuremap_small": Experiment(featuremap, SINE_SMALL, "--degree 1 2 5 10 20"),
    "featuremap_small_train": Experiment(
        featuremap, SINE_SMALL_TRAIN, "--degree 1 2 5 10 20", has_figure=False
    ),
}


def run_experiment(name: str, data_directory: Path) -> Outputs:
    """Compute the outputs of one of EXPERIMENTS, without writing them."""
    program, input_names, options, has_figure = EXPERIMENTS[name]
    argv = [str(data_directory / input_name) for input_name in input_names]
    if program is posonly:
        argv += [str(BUILD_DIRECTORY), "--plot"]
    else:
        argv.append(str(BUILD_DIRECTORY / f"{name}_pred.txt"))
        if has_figure:
            argv += ["--plot", str(BUILD_DIRECTORY / f"{name}.png")]
    args = program.build_parser().parse_args([*argv, *options.split()])
    return program.compute_outputs(args)


def main() -> None:
    CommandParser(
        prog="python -m cs229.experiments", description="Run all of Problem Set 1."
    ).parse_args()
    synthetic.write_datasets(SYNTHETIC_DIRECTORY)
    missing_names = [
        input_name
        for experiment in EXPERIMENTS.values()
        for input_name in experiment.input_names
        if not (COURSE_DIRECTORY / input_name).exists()
    ]

    files: dict[str, Content] = {}
    report_sections = []
    for name, experiment in EXPERIMENTS.items():
        if set(experiment.input_names).isdisjoint(missing_names):
            heading = f"# {name}"
            outputs = run_experiment(name, COURSE_DIRECTORY)
        else:
            heading = f"# {name} (synthetic data)"
            outputs = run_experiment(name, SYNTHETIC_DIRECTORY)
        report_sections.append("\n".join([heading, *outputs.report_lines, ""]))
        files |= outputs.format_files()
        if not missing_names:
            for path, image in outputs.figures.items():
                files[str(FIGURE_DIRECTORY / Path(path).name)] = image
    files[str(BUILD_DIRECTORY / "report.txt")] = "\n".join(report_sections).encode()
    write_files(files)

    if missing_names:
        print(
            f"handout/cs229/{missing_names[0]} is missing, so the figures are only in"
        )
        print("build/cs229/. Its report.txt shows which runs used synthetic data.")
        if any(COURSE_DIRECTORY.glob("*.csv")):
            print(
                "The CSV files directly in handout/cs229/ are not read. Copy the "
                "course's\nsubdirectories linearclass/, posonly/, poisson/ and "
                "featuremaps/ there."
            )
    else:
        print("Drew cs229/figures/ from the course data; see build/cs229/report.txt.")


if __name__ == "__main__":
    run_program(main)
