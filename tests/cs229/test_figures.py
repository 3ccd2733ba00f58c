"""The figures of the five programs and of cs229.experiments, on synthetic data."""

import os
import shutil
import warnings
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.colors import rgb_to_hsv, to_rgb
from matplotlib.image import imread

from cs229.gda import GDA
from cs229.logreg import LogisticRegression
from tests.helpers.commands import (
    ROOT,
    read_file,
    run_expecting_error,
    run_expecting_success,
    write_file,
)
from tests.helpers.cs229 import (
    NON_SEPARABLE_TABLE,
    get_posonly_paths,
    get_split_paths,
    load_csv,
)


def get_lines_by_label(axes):
    return {line.get_label(): line for line in axes.get_lines()}


def assert_boundary_plot(axes, label_name, x, labels, model):
    """Assert that `axes` shows `x` by class, and the decision boundary of `model`."""
    lines = get_lines_by_label(axes)
    for label in (0, 1):
        points = lines[f"{label_name} = {label}"].get_xydata()
        assert points == pytest.approx(x[labels == label])
    vertices = axes.collections[0].get_paths()[0].vertices
    assert model.predict(vertices) == pytest.approx([0.5] * len(vertices))


def test_classifier_plots_rows_and_boundary(cs229_synthetic_directory, captured_axes):
    paths = get_split_paths(cs229_synthetic_directory, "linearclass/ds1_")
    options = ["--plot", "figure.png", "--log", "x_2"]
    run_expecting_success("cs229.gda", *paths, "pred", *options)
    train, valid = map(load_csv, paths)
    for table in (train, valid):
        table[:, 1] = np.log(table[:, 1])
    (axes,) = captured_axes
    model = GDA().fit(train[:, :2], train[:, 2])
    assert_boundary_plot(axes, "y", valid[:, :2], valid[:, 2], model)
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("x_1", "log x_2")
    assert axes.get_title() == "GDA on the log of x_2: ds1_valid.csv"


def test_posonly_plots_true_classes(cs229_synthetic_directory, captured_axes):
    paths = get_posonly_paths(cs229_synthetic_directory)
    run_expecting_success("cs229.posonly", *paths, "out", "--plot")
    train, _, test = map(load_csv, paths)
    model = LogisticRegression().fit(train[:, 1:3], train[:, 0])
    assert_boundary_plot(captured_axes[0], "t", test[:, 1:3], test[:, 0], model)
    positive_counts = [
        len(get_lines_by_label(axes)["t = 1"].get_xdata()) for axes in captured_axes
    ]
    assert positive_counts == [test[:, 0].sum()] * 3


def test_poisson_plots_predictions_against_true_counts(
    cs229_synthetic_directory, captured_axes
):
    paths = get_split_paths(cs229_synthetic_directory, "poisson/")
    run_expecting_success("cs229.poisson", *paths, "pred", "--plot", "figure.png")
    points = get_lines_by_label(captured_axes[0])["the 250 rows"]
    assert list(points.get_xdata()) == list(load_csv(paths[1])[:, -1])
    assert points.get_ydata() == pytest.approx(np.loadtxt("pred"))
    assert captured_axes[0].get_xlabel() == "True count"


def test_featuremap_plots_each_degree_in_a_fixed_colour(
    cs229_synthetic_directory, captured_axes
):
    paths = get_split_paths(cs229_synthetic_directory, "featuremaps/")
    command = ["cs229.featuremap", *paths, "pred", "--plot", "figure.png"]
    run_expecting_success(*command, "--degree", 3)
    run_expecting_success(*command, "--degree", 5, 4, 1, 3)
    first_lines, second_lines = map(get_lines_by_label, captured_axes)
    legend = [text.get_text() for text in captured_axes[1].get_legend().get_texts()]
    assert legend == ["data", "k = 1", "k = 3", "k = 4", "k = 5"]
    assert first_lines["k = 3"].get_color() == second_lines["k = 3"].get_color()
    assert len({line.get_color() for line in second_lines.values()}) == 5
    train = load_csv(paths[0])
    assert second_lines["data"].get_xydata() == pytest.approx(train)
    for degree in (1, 3, 4, 5):
        x, y = second_lines[f"k = {degree}"].get_data()
        assert y == pytest.approx(np.polyval(np.polyfit(*train.T, degree), x))


def test_degrees_1_and_5_differ_in_hue_and_line_style(captured_axes):
    write_file("table", NON_SEPARABLE_TABLE)
    options = ["--degree", 1, 5, "--plot", "figure.svg"]
    run_expecting_success("cs229.featuremap", "table", "table", "pred", *options)
    _, *curves = captured_axes[0].get_lines()
    hues = [rgb_to_hsv(to_rgb(curve.get_color()))[0] for curve in curves]
    assert 0.25 < abs(hues[0] - hues[1]) < 0.75
    assert [curve.is_dashed() for curve in curves] == [True, False]


@pytest.mark.parametrize("header", ["a,b,one", "a,one,b", "a,one"])
def test_plot_supports_constant_feature_and_unlabelled_rows(header, captured_axes):
    rng = np.random.default_rng(0)
    names = header.split(",")
    x = np.where(np.array(names) == "one", 1, rng.normal(size=(50, len(names))))
    table = np.column_stack([x, rng.integers(2, size=50)])
    np.savetxt("train", table, delimiter=",", header=header + ",y")
    np.savetxt("new", x, delimiter=",", header=header)
    run_expecting_success("cs229.logreg", "train", "new", "pred", "--plot", "plot.png")
    plotted_columns = [names.index("a"), names.index("b" if "b" in names else "one")]
    points = get_lines_by_label(captured_axes[0])["rows to predict"].get_xydata()
    assert points == pytest.approx(x[:, plotted_columns])


def test_control_characters_are_stripped_from_report_and_figure():
    path = write_file(
        "ta\x01ble",
        "x\x1b[2J,x\x07b,y\n1,1,n\x08o\n2,4,yes\n3,2,no\n4,1,yes\n1,2,yes\n2,5,no\n",
    )
    report = run_expecting_success(
        "cs229.logreg", path, path, "pred", "--plot", "figure.svg"
    )
    assert report.replace("\n", "").isprintable()
    figure_texts = set(ElementTree.parse("figure.svg").getroot().itertext())
    assert {"x[2J", "xb", "y = no"} <= figure_texts


def test_figure_is_independent_of_matplotlibrc_and_backend():
    write_file("table", NON_SEPARABLE_TABLE)
    command = ["cs229.featuremap", "table", "table", "pred", "--degree", 1, "--plot"]
    run_expecting_success(*command, "default.png")
    write_file(
        "matplotlibrc",
        "savefig.dpi: 20\ntext.usetex: True\nfont.size: 30\nlines.marker: s\n",
    )
    run_expecting_success(
        *command, "custom.png", MPLBACKEND="module://matplotlib_inline.backend_inline"
    )
    assert np.array_equal(imread("default.png"), imread("custom.png"))


def test_vertical_boundary_is_drawn_at_correct_position():
    rows = [f"{x_1},{x_2},{y}" for x_1, y in enumerate([0, 1, 0, 1]) for x_2 in (0, 1)]
    write_file("table", "\n".join(["x_1,x_2,y", *rows]))
    run_expecting_success(
        "cs229.logreg", "table", "table", "pred", "--plot", "figure.png"
    )
    is_red = (imread("figure.png")[..., :3] == [1, 0, 0]).all(axis=2)
    boundary_position = is_red.sum(axis=0).argmax() / is_red.shape[1]
    axes_centre = 0.125 + 0.845 / 2
    assert boundary_position == pytest.approx(axes_centre, abs=0.005)


def test_column_name_is_not_parsed_as_mathtext():
    name = r"X (kN) $\oops{$"
    write_file("table", NON_SEPARABLE_TABLE.replace("x_1", name))
    options = ["--degree", 1, "--plot", "figure.svg"]
    run_expecting_success("cs229.featuremap", "table", "table", "pred", *options)
    assert name in read_file("figure.svg")


CHINESE_TABLE = "身高,体重,y\n1,1,0\n2,4,1\n3,2,0\n4,1,1\n1,2,1\n2,5,0\n"


@pytest.mark.parametrize("path", ["figure.png", "figure.pdf"])
def test_missing_glyph_is_an_error_that_suggests_svg(path):
    command = ["cs229.logreg", write_file("table", CHINESE_TABLE), "table", "pred"]
    with warnings.catch_warnings(action="default"):  # as outside pytest
        error = run_expecting_error(*command, "--plot", path)
    assert error == (
        f"error: {path}: the figure's font has no glyph for a character in the "
        "labels; name a .svg file instead\n"
    )
    run_expecting_success(*command, "--plot", "figure.svg")
    assert "身高" in read_file("figure.svg")


@pytest.mark.parametrize(
    ("program", "title"),
    [
        (["cs229.logreg"], "Logistic regression"),
        (["cs229.poisson"], "Poisson regression"),
        (["cs229.featuremap", "--features", 1, "--degree", 1], "Polynomials"),
    ],
)
@pytest.mark.parametrize("path", ["figure.png", "figure.pdf", "figure.svg"])
def test_title_omits_a_file_name_with_a_missing_glyph(
    program, title, path, captured_axes
):
    table = write_file("验证.csv", CHINESE_TABLE.replace("身高,体重", "a,b"))
    run_expecting_success(*program, "--plot", path, table, table, "pred")
    assert len(np.loadtxt("pred")) == 6
    assert os.path.getsize(path)
    expected = f"{title}: {table}" if path.endswith("svg") else title
    assert captured_axes[-1].get_title() == expected


def test_missing_glyph_in_posonly_suggests_omitting_the_plot():
    path = write_file("table", CHINESE_TABLE)
    command = ["cs229.posonly", path, path, path, "out"]
    error = run_expecting_error(*command, "--plot")
    assert error.endswith("column names or labels; rename them, or omit --plot\n")
    run_expecting_success(*command)


def run_experiments(checkout):
    return run_expecting_success("cs229.experiments", PYTHONPATH=str(checkout))


def read_figures(directory):
    return {path.name: path.read_bytes() for path in directory.glob("*.png")}


def test_experiments_with_missing_course_data_draw_only_into_build(
    checkout, cs229_synthetic_directory
):
    output = run_experiments(checkout)
    assert "synthetic data" in output
    assert "subdirectories" not in output
    first_figures = read_figures(checkout / "build/cs229")
    committed_figures = read_figures(ROOT / "cs229/figures")
    assert first_figures.keys() == committed_figures.keys()
    assert len(first_figures) == 13

    # The same data, now with one subdirectory in place and one file copied flat.
    course_directory = checkout / "handout/cs229"
    shutil.copytree(cs229_synthetic_directory / "poisson", course_directory / "poisson")
    shutil.copy(cs229_synthetic_directory / "posonly/train.csv", course_directory)
    output = run_experiments(checkout)
    assert "subdirectories linearclass/, posonly/, poisson/ and featuremaps/" in output
    report = read_file(checkout / "build/cs229/report.txt")
    assert "# poisson\n" in report
    assert "# posonly (synthetic data)\n" in report
    assert read_figures(checkout / "build/cs229") == first_figures != committed_figures
    assert read_figures(checkout / "cs229/figures") == committed_figures


def test_experiments_publish_only_their_own_figures(
    checkout, cs229_synthetic_directory
):
    (checkout / "handout/cs229").symlink_to(cs229_synthetic_directory)
    (checkout / "build/cs229").mkdir(parents=True)
    write_file(checkout / "build/cs229/boundary.png", "a user's own figure")
    for path in (checkout / "cs229/figures").iterdir():
        path.unlink()
    run_experiments(checkout)
    published_names = os.listdir(checkout / "cs229/figures")
    assert sorted(published_names) == sorted(os.listdir(ROOT / "cs229/figures"))
