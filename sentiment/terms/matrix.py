"""A sparse document-term matrix, and three kernels for its products."""

from dataclasses import dataclass

import numpy as np

# A dense product is fastest for an operand with more columns than this,
MAX_SPARSE_COLUMNS = 4
MAX_CELLS_PER_ENTRY = 100  # unless the matrix is sparser than this.
MAX_COLUMN_PASSES = 16  # with more columns, a sparse matrix is multiplied by rows


@dataclass
class DocumentTermMatrix:
    """A binary matrix X in CSR form, with a row per text and a column per term.

    The texts {a, b} and {b}  ->  column_ids [a, b], column_indices [0, 1, 1] and
    row_lengths [2, 1].
    """

    # (columns,): sorted term ids, or vocabulary indices after select_vocabulary()
    column_ids: np.ndarray
    column_indices: np.ndarray  # (entries,)
    position_buckets: np.ndarray  # (entries,): of the term's last occurrence
    row_lengths: np.ndarray  # (texts,)

    def select_vocabulary(self, vocabulary: np.ndarray) -> DocumentTermMatrix:
        """Keep the columns whose term ids are in the sorted array `vocabulary`.

        The terms [4, 7, 9] with the vocabulary [2, 4, 9]  ->  the terms [1, 2].
        """
        vocabulary_indices = np.searchsorted(vocabulary, self.column_ids)
        is_known = vocabulary.take(vocabulary_indices, mode="clip") == self.column_ids
        kept_entries = np.flatnonzero(is_known.take(self.column_indices))
        new_columns = np.cumsum(is_known, dtype=np.int32) - 1
        row_ends = np.searchsorted(kept_entries, np.cumsum(self.row_lengths))
        return DocumentTermMatrix(
            column_ids=vocabulary_indices.compress(is_known),
            column_indices=new_columns.take(self.column_indices.take(kept_entries)),
            position_buckets=self.position_buckets.take(kept_entries),
            row_lengths=np.diff(row_ends, prepend=0),
        )

    def select_kernel(
        self, column_count: int, bucket_values: np.ndarray | None = None
    ) -> Kernel:
        """Return the fastest kernel for an operand with `column_count` columns.

        An entry of X is 1, or the element of `bucket_values` (16,) for its position.
        """
        values = None
        if bucket_values is not None:
            values = bucket_values.take(self.position_buckets)
        cell_count = len(self.row_lengths) * len(self.column_ids)
        is_dense = cell_count < MAX_CELLS_PER_ENTRY * len(self.column_indices)
        if column_count > MAX_SPARSE_COLUMNS and is_dense:
            return DenseKernel(self, values)
        if column_count > MAX_COLUMN_PASSES:
            return WideKernel(self, values)
        return SparseKernel(self, values)

    def compute_product(
        self, weights: np.ndarray, bucket_values: np.ndarray | None = None
    ) -> np.ndarray:
        """Return X @ `weights`, with `bucket_values` as in select_kernel()."""
        kernel = self.select_kernel(weights.shape[1], bucket_values)
        return kernel.compute_product(weights)


class DenseKernel:
    """Products with a dense copy of the matrix, whose entries are `values` or 1."""

    def __init__(self, matrix: DocumentTermMatrix, values: np.ndarray | None) -> None:
        text_count = len(matrix.row_lengths)
        dtype = np.float32 if values is None else values.dtype
        self.x = np.zeros((text_count, len(matrix.column_ids)), dtype)
        row_indices = np.arange(text_count).repeat(matrix.row_lengths)
        self.x[row_indices, matrix.column_indices] = 1 if values is None else values

    def compute_product(self, weights: np.ndarray) -> np.ndarray:
        """Return X @ `weights`: (terms, c) -> (texts, c).

        The texts {a, b} and {b} with the weights a = 1 and b = 2  ->  3 and 2.
        """
        return self.x @ weights

    def compute_transposed_product(self, residuals: np.ndarray) -> np.ndarray:
        """Return X.T @ `residuals`: (texts, c) -> (terms, c).

        The texts {a, b} and {b} with the residuals 1 and 2  ->  a = 1 and b = 3.
        """
        return self.x.T @ residuals


class SparseKernel:
    """The same products, one operand column at a time, linear in the entries."""

    def __init__(self, matrix: DocumentTermMatrix, values: np.ndarray | None) -> None:
        self.matrix = matrix
        self.values = values
        # Converted once here, instead of by numpy in every product.
        self.column_indices = matrix.column_indices.astype(np.intp)

    def compute_product(self, weights: np.ndarray) -> np.ndarray:
        """Return X @ `weights`: (terms, c) -> (texts, c)."""
        row_lengths = self.matrix.row_lengths
        nonempty_rows = row_lengths.nonzero()[0]  # reduceat cannot sum an empty slice
        starts = (row_lengths.cumsum() - row_lengths)[nonempty_rows]
        sums = np.zeros((len(row_lengths), weights.shape[1]), weights.dtype)
        for j, column in enumerate(weights.T):
            addends = self.scale_by_values(column.take(self.column_indices))
            sums[nonempty_rows, j] = np.add.reduceat(addends, starts)
        return sums

    def compute_transposed_product(self, residuals: np.ndarray) -> np.ndarray:
        """Return X.T @ `residuals`: (texts, c) -> (terms, c)."""
        sums = np.empty(
            (len(self.matrix.column_ids), residuals.shape[1]), residuals.dtype
        )
        for j, column in enumerate(residuals.T.astype(float)):
            addends = self.scale_by_values(column.repeat(self.matrix.row_lengths))
            sums[:, j] = np.bincount(self.column_indices, addends)
        return sums

    def scale_by_values(self, addends: np.ndarray) -> np.ndarray:
        """Multiply each addend by its entry of X."""
        return addends if self.values is None else addends * self.values


class WideKernel(SparseKernel):
    """For many operand columns. Rows of equal length form one batched product."""

    def compute_product(self, weights: np.ndarray) -> np.ndarray:
        """Return X @ `weights`: (terms, c) -> (texts, c)."""
        row_lengths = self.matrix.row_lengths
        starts = row_lengths.cumsum() - row_lengths
        values = self.scale_by_values(np.ones(len(self.column_indices), weights.dtype))
        sums = np.empty((len(row_lengths), weights.shape[1]), weights.dtype)
        for length in set(row_lengths.tolist()):
            rows = np.flatnonzero(row_lengths == length)
            entries = starts[rows, None] + np.arange(length)
            row_weights = weights.take(self.column_indices[entries], axis=0)
            sums[rows] = np.vecmat(values[entries], row_weights)
        return sums


Kernel = DenseKernel | SparseKernel
