"""The 95% confidence interval of a proportion, for every figure that has one."""

import numpy as np

Z_95 = 1.96  # standard errors in a two-sided 95% interval


def estimate_proportion(count: np.ndarray | float, sample_size: float) -> np.ndarray:
    """Return `count` / `sample_size` and its Wilson bounds, along a last axis."""
    centre = count + Z_95**2 / 2
    radius = Z_95 * np.sqrt(count * (sample_size - count) / sample_size + Z_95**2 / 4)
    bounds = np.array([centre - radius, centre + radius]) / (sample_size + Z_95**2)
    return np.stack([count / sample_size, *bounds.clip(0, 1)], axis=-1)


def compute_effective_sample_size(values: np.ndarray, group_ids: np.ndarray) -> float:
    """Return how many independent rows would estimate the mean of `values` as well.

    That is the variance of one row, p(1 - p), over the cluster-robust variance of the
    mean. Ten copies each of 100 rows  ->  100. If all values are equal, there is no
    variance to measure, and each group counts as one row.
    """
    if len(np.unique(values)) < 2:
        return len(np.unique(group_ids))
    mean = values.mean()
    group_residuals = np.bincount(group_ids, values - mean)
    independent_variance = mean * (1 - mean) * len(values)
    design_effect = group_residuals @ group_residuals / independent_variance
    return len(values) / max(design_effect, 1)
