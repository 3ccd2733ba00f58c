"""Probe lr.py with synthetic examples whose labels depend on one property each."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice

from handout.check.expected import StepRule
from handout.check.findings import Code, Finding
from handout.check.hyperparameters import (
    WRONG_LATER_EPOCHS,
    probe_hyperparameters,
)
from handout.check.probes import (
    EXTENDED_DICTIONARY_SIZE,
    ProbeError,
    build_dictionary_size_finding,
    build_unchecked_finding,
    extend_dictionary,
)
from handout.check.runner import Script
from handout.check.trainer import PROBE_EPOCHS, Trainer

# More than the later probes have, so that unread examples are found first.
EXAMPLE_COUNT = 40
CONTROL_WORD = 100  # an index that no solution treats specially
WRONG_BIAS_SCALE = Finding(
    Code.LEARNING,
    "its bias is out of proportion to the other weights; check that it trains only on "
    "the training examples, and updates the bias once per example with the same step "
    "size",
)


def probe_lr_script(
    script: Script, dictionary: dict[str, int], step_rule: StepRule
) -> Iterator[Finding]:
    """Run the probes in order.

    Each probe assumes what the earlier ones check, so a ProbeError skips the rest.
    """
    trainer = Trainer(script, dictionary, step_rule)
    findings: list[Finding] = []
    probes = {
        "learning": probe_learning,
        "skipped examples": probe_skipped_examples,
        "bias": probe_bias,
        "step size and epoch count": probe_hyperparameters,
        "example order": lambda trainer: probe_example_order(trainer, findings),
        "dictionary size": probe_dictionary_size,
    }
    pending = list(probes)
    try:
        while pending:
            for finding in probes[pending.pop(0)](trainer):
                findings.append(finding)
                yield finding
    except ProbeError as error:
        yield error.args[0]
    yield from trainer.format_findings
    if pending:
        yield build_unchecked_finding(pending)


def find_unlearned_positions(trainer: Trainer) -> list[str]:
    """Return which of a row's "first" and "last" features the script ignores.

    Raise ProbeError if it does not learn the middle one, or unseen words have weights.
    """
    positive = [11, 12, 13]
    negative = [21, 22, 23]
    train = [(1, positive), (0, negative)] * 3
    # Unseen words on both sides protect a test word from being dropped too.
    word_pairs = zip(positive, negative, strict=True)
    test = [*[(1, [1, a, 2]), (0, [1, b, 2])] for a, b in word_pairs]
    for start in (2_000, 4_000, 6_000):  # many unseen words must not change a label
        unseen_words = list(range(start, start + 2_000))
        test += [(1, [1, 12, *unseen_words]), (0, [1, 22, *unseen_words])]
    labels = trainer.predict(train, test)
    first, middle, last = labels[0:2], labels[2:4], labels[4:6]
    if middle != [1, 0]:
        observation = (
            "a word seen only with the label 1, and one seen only with 0, get the "
            f"labels {middle[0]} and {middle[1]}"
        )
        if middle + labels[6:] == 4 * [0, 1]:  # so the unseen words are not the cause
            diagnosis = "it learns or predicts the opposite label; is a sign wrong?"
            raise ProbeError(Finding(Code.LEARNING, observation, diagnosis))
        if len(set(labels)) == 1:
            check_training_has_effect(trainer, labels[0])
        hint = (
            "check that theta starts at 0, that the bias has the same step size as "
            "the other weights, and that a probability above 0.5 gives 1"
        )
        raise ProbeError(Finding(Code.LEARNING, f"{observation}; {hint}"))
    if labels[6:] != 3 * middle:
        observation = (
            "words that are in no training example change its predictions; check that "
            "theta starts at 0, and that it trains only on the training examples"
        )
        raise ProbeError(Finding(Code.LEARNING, observation))
    results = {"first": first, "last": last}
    return [position for position, actual in results.items() if actual != [1, 0]]


def check_training_has_effect(trainer: Trainer, constant_label: int) -> None:
    """Raise ProbeError if even long training leaves every label at `constant_label`.

    This run outweighs the other causes of a constant label: initial weights of up to 1,
    a large bias, and a threshold of 0.5 on the logit.
    """
    train = [(1, list(range(1, 500))), (0, list(range(501, 1_000)))] * 2
    if set(trainer.predict(train, train, epoch_count=30)) == {constant_label}:
        observation = (
            f"every label is {constant_label}, even for its training examples; check "
            "that the trained weights are the ones used to predict. If they are, check "
            "that it compares the probability with 0.5"
        )
        raise ProbeError(Finding(Code.LEARNING, observation))


def probe_learning(trainer: Trainer) -> Iterator[Finding]:
    """Check that the script learns every feature of a row.

    If it drops a first or last feature, `trainer` pads its rows from then on. That is
    the control for the diagnosis, and it lets the other probes run.
    """
    if positions := find_unlearned_positions(trainer):
        trainer.prefix = [30_000] if "first" in positions else []
        trainer.suffix = [30_001] if "last" in positions else []
        is_confirmed = not find_unlearned_positions(trainer)
        for position in positions:
            observation = f"it does not learn a word that is always {position} in a row"
            if not is_confirmed:
                raise ProbeError(Finding(Code.LEARNING, observation))
            diagnosis = f"it drops the {position} feature of each row"
            yield Finding(Code.DROPPED_FEATURE, observation, diagnosis)


def find_unlearned_examples(
    trainer: Trainer, example_count: int, first_label: int
) -> list[int]:
    """Return the indices of the training examples that the script ignores.

    The labels alternate from `first_label`. Test example i has all the words of
    training example i, and two words of each example with the opposite label.
    """
    indices = count(1)
    train = [
        ((first_label + i) % 2, list(islice(indices, 150)))
        for i in range(example_count)
    ]
    opposing_words = {
        label: [*words[:2] for y, words in train if y != label] for label in (0, 1)
    }
    test = [(label, words + opposing_words[label]) for label, words in train]
    predictions = trainer.predict(train, test)
    return [i for i, (label, _) in enumerate(train) if predictions[i] != label]


def probe_skipped_examples(trainer: Trainer) -> Iterator[Finding]:
    """Check that the script learns from every training example.

    A skipped first or last example is diagnosed only if all others are learned, in
    two files that differ in length and in labels.
    """
    unlearned = find_unlearned_examples(trainer, EXAMPLE_COUNT, first_label=0)
    if not unlearned:
        return
    positions = {0: "first", EXAMPLE_COUNT - 1: "last"}
    if set(unlearned) <= set(positions):
        control_count = 2 * EXAMPLE_COUNT
        expected = [0 if index == 0 else control_count - 1 for index in unlearned]
        if find_unlearned_examples(trainer, control_count, first_label=1) == expected:
            for position in map(positions.get, unlearned):
                yield Finding(
                    Code.SKIPPED_EXAMPLE,
                    f"the words of the {position} training example have no weight",
                    f"it skips the {position} training example",
                )
            return
    observation = (
        f"of {EXAMPLE_COUNT} training examples with disjoint words, it does not "
        f"learn {len(unlearned)}, starting at example {unlearned[0] + 1}"
    )
    raise ProbeError(Finding(Code.LEARNING, observation))


def probe_bias(trainer: Trainer) -> list[Finding]:
    """Check the bias, in the first epoch alone if its scale is wrong."""
    try:
        return list(check_bias(trainer))
    except ProbeError as error:
        if error.args[0] != WRONG_BIAS_SCALE:
            raise
    # The bias also grows out of proportion if the other weights stop learning.
    trainer.is_unrolled = True
    return [WRONG_LATER_EPOCHS, *check_bias(trainer)]


def check_bias(trainer: Trainer) -> Iterator[Finding]:
    """Check that unseen words get the majority label, whichever label that is."""
    unseen_words = [1]
    minority_words = list(range(10, 20))
    predicts_majority = []  # for each majority label, one bool per test example
    for majority in (1, 0):
        examples = [(majority, [index]) for index in range(2, 7)]
        train = [*examples[:2], (1 - majority, minority_words), *examples[2:]]
        test = [(majority, unseen_words), (majority, [*minority_words, 3])]
        predictions = trainer.predict(train, test)
        predicts_majority.append([label == majority for label in predictions])
    follows_bias, bias_outweighs_ten_words = zip(*predicts_majority, strict=True)

    if any(bias_outweighs_ten_words) or not any(follows_bias):
        raise ProbeError(WRONG_BIAS_SCALE)
    if all(follows_bias):
        yield from probe_shared_weight(trainer)
    else:
        yield Finding(
            Code.BIAS,
            "an example of unseen words does not get the majority label",
            "it has no bias feature, never updates it, or predicts without it",
        )


def can_outweigh_bias(trainer: Trainer, word: int, first_other_word: int = 2) -> bool:
    """Return whether `word` can learn a negative weight larger than the bias.

    The positive examples use six indices from `first_other_word`.
    """
    positives = [(1, [first_other_word + i]) for i in range(6)]
    train = positives[:3] + [(0, [word])] * 4 + positives[3:]
    test = [(0, [word]), (1, [first_other_word + 1])]
    return trainer.predict(train, test) == [0, 1]


def probe_shared_weight(trainer: Trainer) -> Iterator[Finding]:
    """Check that neither the first nor the last word's weight is also the bias."""
    for position, word in {"first": 0, "last": len(trainer.dictionary) - 1}.items():
        if not can_outweigh_bias(trainer, word):
            if not can_outweigh_bias(trainer, CONTROL_WORD):
                raise ProbeError(WRONG_BIAS_SCALE)
            yield Finding(
                Code.BIAS,
                f"the dictionary's {position} word failed to outweigh the bias",
                f"the {position} word shares its weight with the bias; theta needs "
                "one weight per word and one more",
            )


def probe_example_order(
    trainer: Trainer, earlier_findings: list[Finding]
) -> Iterator[Finding]:
    """Check that the script visits the examples in file order in each epoch.

    Of two examples with the same words and opposite labels, the later one decides the
    prediction. Two earlier examples outweigh one later example, after any number of
    epochs. If they do so only with one epoch, the epoch loop is the inner loop.
    Both facts assume an SGD update, which `earlier_findings` may contradict.
    """
    indices = count(1)
    pairs = [(label, list(islice(indices, 380))) for label in [0, 1] * 6]
    # Length 380 suits the correct step size, and 10 one that is not divided by N.
    triples = [(y, list(islice(indices, n))) for n in (380, 10) for y in (0, 1)]
    train = [(1, [0])]  # at both ends, in case the first or last example is skipped
    for label, words in pairs:
        train += [(1 - label, words), (label, words)]
    for label, words in triples:
        train += [(label, words), (label, words), (1 - label, words)]
    train.append((0, [0]))
    # Ten words decide these labels only if a pair's two updates cancel, as in a batch.
    ties = [(y, pair + words) for y, words in triples[2:] for _, pair in pairs[:2]]
    test = triples + pairs + ties

    def compare_predictions(trainer: Trainer, epoch_count: int) -> list[bool]:
        predictions = trainer.predict(train, test, epoch_count)
        return [label == y for label, (y, _) in zip(predictions, test, strict=True)]

    is_correct = compare_predictions(trainer, PROBE_EPOCHS)
    later_decides = is_correct[len(triples) : -len(ties)]
    if not all(later_decides):
        codes = {finding.code for finding in earlier_findings}
        is_batch_update = all(is_correct[-len(ties) :])
        # Another loss function can mimic both a wrong step size and a reversed order.
        is_ambiguous = Code.STEP_SIZE in codes and not any(later_decides)
        observation = (
            "of two examples with the same words, the later does not decide the label"
        )
        if is_batch_update or not (is_ambiguous or Code.UPDATE in codes):
            diagnosis = "it does not update theta after each example, in file order"
            yield Finding(Code.EXAMPLE_ORDER, observation, diagnosis)
        else:
            hint = "check the update first, and then that it does not shuffle"
            yield Finding(Code.EXAMPLE_ORDER, f"{observation}; {hint}")
        return
    if trainer.is_unrolled:  # swapped loops show only with several real epochs
        trainer = replace(trainer, is_unrolled=False)
        is_correct = compare_predictions(trainer, PROBE_EPOCHS)
    for group in (slice(0, 2), slice(2, 4)):  # the triples of one length
        if not any(is_correct[group]) and all(compare_predictions(trainer, 1)[group]):
            yield Finding(
                Code.EXAMPLE_ORDER,
                "two examples outweigh a later one with the same words after one "
                f"epoch, but not after {PROBE_EPOCHS}",
                "it swaps the loops; each epoch must iterate over all the examples",
            )
            return


def probe_dictionary_size(trainer: Trainer) -> Iterator[Finding]:
    """Check that the script learns the additional words of an extended dictionary.

    The first of them has the index at which a hard-coded size puts the bias.
    """
    extended = replace(trainer, dictionary=extend_dictionary(trainer.dictionary))
    high_index = EXTENDED_DICTIONARY_SIZE - 10
    try:
        if can_outweigh_bias(extended, len(trainer.dictionary), high_index):
            return
        finding = Finding(Code.LEARNING, "it does not learn the additional words")
    except ProbeError as error:
        finding = error.args[0]
    if can_outweigh_bias(trainer, CONTROL_WORD):
        yield build_dictionary_size_finding(finding)
    else:
        yield build_unchecked_finding(["dictionary size"])
