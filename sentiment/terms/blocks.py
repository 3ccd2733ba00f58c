"""Split a stream of texts into blocks that are tokenized and predicted together."""

from collections.abc import Iterable, Iterator

from sentiment.terms.ngrams import MAX_TEXTS

MAX_BLOCK_CHARACTERS = 500_000  # so that a block's arrays stay in the CPU cache


def split_into_blocks(texts: Iterable[str]) -> Iterator[list[str]]:
    """End a block at MAX_TEXTS texts, or once it exceeds MAX_BLOCK_CHARACTERS."""
    block = []
    character_count = 0
    for text in texts:
        block.append(text)
        character_count += len(text)
        if len(block) == MAX_TEXTS or character_count > MAX_BLOCK_CHARACTERS:
            yield block
            block = []
            character_count = 0
    if block:
        yield block
