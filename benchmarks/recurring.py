"""Generate labelled texts that recur: payments, survey answers, letters and logs.

Each generator returns training rows, and further rows of the same table as test rows.
"""

import random
from collections.abc import Callable
from string import ascii_lowercase

from benchmarks.texts import Rows

type Split = tuple[Rows, Rows]

TEST_ROW_COUNT = 2_000
TEMPLATE_COUNT = 100  # in the system log
ALERT_RANKS = {"disk": (12, 40, 70), "network": (20, 55), "memory": (30, 85)}


def draw_words(rng: random.Random, count: int) -> list[str]:
    return ["".join(rng.choices(ascii_lowercase, k=7)) for _ in range(count)]


def draw_split(draw_row: Callable[[], tuple[str, str]], row_count: int) -> Split:
    rows = [draw_row() for _ in range(row_count + TEST_ROW_COUNT)]
    return rows[:row_count], rows[row_count:]


def generate_payments(rng: random.Random, shop_count: int, exponent: float) -> Split:
    """Each shop has one of four labels, and a frequency of 1 / rank**`exponent`."""
    shops = [(rng.choice("abcd"), name.upper()) for name in draw_words(rng, shop_count)]
    frequencies = [rank**-exponent for rank in range(1, shop_count + 1)]

    def draw_row() -> tuple[str, str]:
        ((label, shop),) = rng.choices(shops, frequencies)
        return label, f"CARD PAYMENT {shop} REF {rng.randrange(10**8)}"

    return draw_split(draw_row, 600)


def generate_repeated_payments(
    rng: random.Random, shop_count: int, exponent: float
) -> Split:
    """Like generate_payments(), but all the rows of a shop have the same text."""
    towns = draw_words(rng, 10)
    shops = [
        (rng.choice("aaabcd"), f"CARD PAYMENT {name} {rng.choice(towns)}".upper())
        for name in draw_words(rng, shop_count)
    ]
    frequencies = [rank**-exponent for rank in range(1, shop_count + 1)]
    return draw_split(lambda: rng.choices(shops, frequencies)[0], 2_000)


def generate_survey(rng: random.Random, row_count: int, word_count: int) -> Split:
    """There are `word_count` nouns, and as many adjectives for each of two labels."""
    nouns = draw_words(rng, word_count)
    adjectives = {label: draw_words(rng, word_count) for label in "ab"}

    def draw_row() -> tuple[str, str]:
        label = rng.choice("ab")
        first, second = (
            f"{rng.choice(nouns)} was {rng.choice(adjectives[label])}" for _ in range(2)
        )
        return label, f"The {first} and the {second}"

    return draw_split(draw_row, row_count)


def generate_form_letters(rng: random.Random) -> Split:
    """Each of three labels has one letter, with 20 ticket numbers for training."""
    letters = [(label, " ".join(draw_words(rng, 15))) for label in "abc"]
    rows = [(y, f"Ticket {rng.randrange(10**6)}: {text}") for y, text in letters * 120]
    return rows[:60], rows[60:]


def generate_system_log(rng: random.Random) -> Split:
    """The templates have Zipf frequencies, and a few of the rarer ones are alerts."""
    words = draw_words(rng, 250)
    templates = [
        " ".join(rng.sample(words, rng.randint(4, 9))) for _ in range(TEMPLATE_COUNT)
    ]
    ranks = range(1, TEMPLATE_COUNT + 1)
    frequencies = [rank**-1.3 for rank in ranks]
    label_by_rank = {rank: y for y, alerts in ALERT_RANKS.items() for rank in alerts}

    def draw_row() -> tuple[str, str]:
        (rank,) = rng.choices(ranks, frequencies)
        source = f"node{rng.randrange(64)} kernel[{rng.randrange(30_000)}]:"
        text = f"{source} {templates[rank - 1]} at {rng.randrange(2**32):#x}"
        return label_by_rank.get(rank, "normal"), text

    return draw_split(draw_row, 10_000)


def add_closed_tickets(rng: random.Random, sst2: Split) -> Split:
    """Train on 1,000 rows of `sst2` and 200 positive rows of one template."""
    train_rows, test_rows = sst2
    positive_label = max(label for label, _ in train_rows)
    numbers = rng.sample(range(10**5), 200)
    tickets = [(positive_label, f"ticket {n} has been closed") for n in numbers]
    return rng.sample(train_rows, 1_000) + tickets, test_rows


RECURRING_DATASETS: dict[str, Callable[[random.Random], Split]] = {
    "Payments, 25 shops": lambda rng: generate_payments(rng, 25, exponent=0),
    "Payments, 300 shops": lambda rng: generate_payments(rng, 300, exponent=1),
    "Survey, 3,000 rows": lambda rng: generate_survey(rng, 3_000, word_count=8),
    "Survey, 600 rows": lambda rng: generate_survey(rng, 600, word_count=4),
    "Form letters": generate_form_letters,
    "System log": generate_system_log,
}
REPEATED_DATASETS: dict[str, Callable[[random.Random], Split]] = {
    "Exact repeats, 100 shops": lambda rng: generate_repeated_payments(rng, 100, 0),
    "Exact repeats, 500 shops": lambda rng: generate_repeated_payments(rng, 500, 1),
}
