"""Use a second core. numpy releases the GIL while it computes, so threads suffice."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
lazy from concurrent.futures import ThreadPoolExecutor

THREAD_COUNT = 2
MIN_ITEM_COUNT = 3  # fewer do not repay the time to import and start the pool
PREFETCH_COUNT = 3  # items submitted ahead of the consumer, which bounds the memory


def map_in_parallel[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """Like map(), but in a thread pool that reads a few items ahead."""
    items = iter(items)
    first_items = list(islice(items, MIN_ITEM_COUNT))
    if len(first_items) < MIN_ITEM_COUNT:
        yield from map(function, first_items)
        return
    with ThreadPoolExecutor(THREAD_COUNT) as pool:
        all_items = chain(first_items, items)
        yield from pool.map(function, all_items, buffersize=PREFETCH_COUNT)
