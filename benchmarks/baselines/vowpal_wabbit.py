"""Reimplement lr.py with Vowpal Wabbit, on features that are already in its format."""

from pathlib import Path

from vowpalwabbit import Workspace


def run_vowpal_wabbit(
    train_path: str,
    test_path: str,
    train_output_path: str,
    test_output_path: str,
    epoch_count: str,
) -> None:
    """Train with lr.py's constant step size, and write the train and test labels."""
    learning_rate = 0.1 / Path(train_path).read_bytes().count(b"\n")
    Workspace(
        f"-d {train_path} --sgd -l {learning_rate} --power_t 0 --loss_function logistic"
        f" --holdout_off --passes {epoch_count} -c -k -f model.vw --quiet"
    ).finish()
    for input_path, output_path in (
        (train_path, train_output_path),
        (test_path, test_output_path),
    ):
        Workspace(f"-d {input_path} -t -i model.vw -p logits.vw --quiet").finish()
        logits = map(float, Path("logits.vw").read_text().split())
        Path(output_path).write_text("".join(f"{logit > 0:d}\n" for logit in logits))
