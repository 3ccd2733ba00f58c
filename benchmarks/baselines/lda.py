"""Reimplement cs229.gda with pandas and scikit-learn."""

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from benchmarks.baselines.tables import read_table


def run_gda(train_path: str, valid_path: str, output_path: str) -> None:
    """Write p(y = 1) for each validation row. LDA is GDA with a shared covariance."""
    x, table = read_table(train_path)
    model = LinearDiscriminantAnalysis(solver="lsqr").fit(x, table.y)
    np.savetxt(output_path, model.predict_proba(read_table(valid_path)[0])[:, 1])
