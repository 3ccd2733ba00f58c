"""Define the speed benchmark's cases.

A command is a string: a Python module or `fasttext`, followed by its arguments.
"""

from dataclasses import dataclass, replace

from benchmarks.processes import BASELINES_MODULE, BUILT_DICTIONARY_FILE, VW_COMMAND


@dataclass
class Case:
    """One row of the speed table: the project's commands and their baseline."""

    name: str
    baseline_name: str
    project_commands: list[str]
    baseline_commands: list[str]
    prediction_files: tuple[str, ...] = ()  # compared between project and baseline
    tolerance: float = 0  # for numeric predictions; 0 compares labels instead
    min_agreement: float = 1  # the fraction of rows that must match
    prerequisite: Case | None = None  # run once before this case


def format_split_paths(dataset: str) -> str:
    return f"../{dataset}/train ../{dataset}/valid ../{dataset}/test"


def build_homework_case(
    name: str, dataset: str, feature_flag: int = 1, options: str = ""
) -> Case:
    """Return a case that runs feature.py and then lr.py.

    `options` is either `--build-dict`, for feature.py, or options for lr.py.
    """
    builds_dictionary = "--build-dict" in options
    feature_options, lr_options = (options, "") if builds_dictionary else ("", options)
    dictionary = BUILT_DICTIONARY_FILE if builds_dictionary else "../dict.txt"
    input_paths = format_split_paths(dataset)
    commands = [
        f"feature {input_paths} {dictionary} a b c {feature_flag} {feature_options}",
        f"lr a b c {dictionary} train test metrics 60 {lr_options}",
    ]
    baseline_commands = [f"{BASELINES_MODULE} {command}" for command in commands]
    return Case(name, "scikit-learn", commands, baseline_commands, ("train", "test"))


def build_lr_case(
    name: str, dataset: str, baseline_name: str, baseline_command: str = ""
) -> Case:
    """Return a case that runs only lr.py. The default baseline is scikit-learn's."""
    command = f"lr {format_split_paths(dataset)} ../dict.txt train test metrics 60"
    baseline_command = baseline_command or f"{BASELINES_MODULE} {command}"
    return Case(name, baseline_name, [command], [baseline_command], ("train", "test"))


def build_cs229_case(program: str, description: str, path_prefix: str) -> Case:
    """Return a case on the files `path_prefix` + train.csv and valid.csv."""
    arguments = f"../{path_prefix}train.csv ../{path_prefix}valid.csv"
    prediction_files = ["pred"]
    if program == "posonly":
        arguments += f" ../{path_prefix}valid.csv ."
        prediction_files = [
            f"posonly_{method}_pred.txt" for method in ("true", "naive", "adjusted")
        ]
    else:
        arguments += " pred --degree 3 5 10 20" if program == "featuremap" else " pred"
    return Case(
        f"`{program}`, {description}",
        "scikit-learn" if program == "gda" else "statsmodels",
        [f"cs229.{program} {arguments}"],
        [f"{BASELINES_MODULE} {program} {arguments}"],
        tuple(prediction_files),
        tolerance=1e-4,
    )


def build_classifier_commands(
    implementation: str, dataset: str, fasttext_epoch_count: int
) -> tuple[str, str]:
    """Return the train and predict commands of `implementation` on `dataset`.

    `fasttext_epoch_count` is ignored unless `implementation` is "fastText".
    """
    stem = f"../texts/{dataset}"
    if implementation == "fastText":
        options = (
            "-wordNgrams 2 -dim 10 -lr 1 -thread 2 "
            f"-epoch {fasttext_epoch_count} -verbose 0"
        )
        return (
            f"fasttext supervised -input {stem}.ft -output {dataset} {options}",
            f"fasttext predict-prob {dataset}.bin {stem}.words",
        )
    model_path = f"{dataset}.{implementation}"
    if implementation == "sentiment":
        return (
            f"sentiment train {stem}.tsv {model_path} --label 1 --text 2",
            f"sentiment predict {model_path} {stem}.txt",
        )
    return (
        f"{BASELINES_MODULE} train {stem}.tsv {model_path}",
        f"{BASELINES_MODULE} predict {model_path} {stem}.txt",
    )


def build_classifier_cases(
    description: str, dataset: str, baseline_name: str, fasttext_epoch_count: int = 5
) -> list[Case]:
    """Return the train case, and the predict case that uses its model."""
    (project_train, project_predict), (baseline_train, baseline_predict) = (
        build_classifier_commands(implementation, dataset, fasttext_epoch_count)
        for implementation in ("sentiment", baseline_name)
    )
    train_case = Case(
        f"`train`, {description}", baseline_name, [project_train], [baseline_train]
    )
    predict_case = Case(
        f"`predict`, {description}",
        baseline_name,
        [project_predict],
        [baseline_predict],
        ("stdout",),
        min_agreement=0.85,  # the baseline fits a different model
        prerequisite=train_case,
    )
    return [train_case, predict_case]


def build_bulk_prediction_cases(
    description: str, dataset: str, fasttext_epoch_count: int
) -> list[Case]:
    """Return the cases that predict the same texts as lines and as a table.

    fastText cannot read tables, so it reads lines in both.
    """
    _, lines_case = build_classifier_cases(
        f"300,000 lines, {description}", dataset, "fastText", fasttext_epoch_count
    )
    table_case = replace(
        lines_case,
        name=f"`predict`, 300,000 `id,text` rows, {description}",
        project_commands=[lines_case.project_commands[0].replace(".txt", ".csv")],
        prediction_files=(),
    )
    return [lines_case, table_case]


def build_review_case() -> Case:
    input_path = "../texts/partly_labelled.csv"
    return Case(
        "`review`, 50,000 rows with 2,000 labelled",
        "scikit-learn",
        [f"sentiment review {input_path} --output reviewed.csv --force"],
        [f"{BASELINES_MODULE} review-partly-labelled {input_path} reviewed.csv"],
    )


def build_cases() -> list[Case]:
    """Return every case, in the order of the printed table."""
    vw_command = f"{VW_COMMAND} ../vw/train ../vw/test train test 60"
    return [
        build_homework_case("Both scripts, small data", "small"),
        build_homework_case("Both scripts, large data", "large"),
        build_homework_case("Both scripts, Model 2", "large", feature_flag=2),
        build_homework_case(
            "Both scripts, `--history`", "large", options="--history history"
        ),
        build_homework_case(
            "Both scripts, `--build-dict`", "large", options="--build-dict"
        ),
        build_homework_case("Both scripts, large data × 10", "tenfold"),
        build_homework_case("Both scripts, sentences", "sentences"),
        build_lr_case("`lr.py`, large data", "binary", "Vowpal Wabbit", vw_command),
        build_lr_case("`lr.py`, real-valued features", "real_valued", "scikit-learn"),
        build_cs229_case("logreg", "course data", "course/linearclass/ds1_"),
        build_cs229_case("logreg", "200,000 × 20", "classes_"),
        build_cs229_case("logreg", "200,000 × 20, 17 digits", "digits_"),
        build_cs229_case("logreg", "200,000 × 20, decimal commas", "semicolons_"),
        build_cs229_case("logreg", "200,000 × 20, yes/no labels", "yes_no_"),
        build_cs229_case("gda", "course data", "course/linearclass/ds1_"),
        build_cs229_case("gda", "200,000 × 20", "classes_"),
        build_cs229_case("posonly", "course data", "course/posonly/"),
        build_cs229_case("posonly", "200,000 × 20", "posonly_"),
        build_cs229_case("poisson", "course data", "course/poisson/"),
        build_cs229_case("poisson", "200,000 × 20", "counts_"),
        build_cs229_case("featuremap", "course data", "course/featuremaps/"),
        build_cs229_case("featuremap", "200,000 rows", "sine_"),
        *build_classifier_cases(
            "2,000 reviews", "corpus", "fastText", fasttext_epoch_count=25
        ),
        *build_classifier_cases("20,000 reviews", "tenfold", "fastText"),
        *build_classifier_cases("64,635 sentences", "sentences", "fastText"),
        *build_classifier_cases(
            "77 labels", "banking77", "fastText", fasttext_epoch_count=25
        ),
        *build_classifier_cases(
            "231 labels", "banking231", "fastText", fasttext_epoch_count=25
        ),
        *build_bulk_prediction_cases("2 labels", "bulk", fasttext_epoch_count=5),
        *build_bulk_prediction_cases("77 labels", "bulk77", fasttext_epoch_count=25),
        build_review_case(),
        *build_classifier_cases("40 reviews", "forty", "scikit-learn"),
        *build_classifier_cases("2,000 reviews", "corpus", "scikit-learn"),
    ]
