"""Read a TSV of labels and texts, without validation."""


def read_labelled_texts(path: str) -> tuple[list[str], list[str]]:
    """Return the labels and the texts of a file of `label<TAB>text` lines."""
    with open(path, encoding="utf-8") as file:
        rows = [line.rstrip("\n").split("\t", 1) for line in file]
    return [label for label, _ in rows], [text for _, text in rows]
