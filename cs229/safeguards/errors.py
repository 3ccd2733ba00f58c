"""The errors that the estimators raise. Each is a ValueError."""


class NotFittedError(ValueError):
    """predict() was called before fit()."""


class FitError(ValueError):
    """The model has no solution for the training data."""


class SeparationError(FitError):
    """The classes are separable or nearly so, and the likelihood has no maximum."""


class OutlierError(FitError):
    """The fit fails with the outlier rows, and succeeds without them."""

    reason = "is an outlier that prevents a fit; check it for a placeholder value"

    @property
    def row_index(self) -> int:
        """The 0-based index of the first outlier."""
        return self.args[0]

    def __str__(self) -> str:
        return f"row {self.row_index} {self.reason}"
