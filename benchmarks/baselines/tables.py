"""Read a CS229 table with pandas."""

from typing import Any

import pandas as pd


def read_table(path: str) -> tuple[Any, Any]:
    """Return the columns named x..., (rows, features), and the whole DataFrame."""
    dialect = {"sep": ";", "decimal": ","} if "semicolons" in path else {}
    table = pd.read_csv(path, true_values=["yes"], false_values=["no"], **dialect)
    return table.filter(regex="^x").to_numpy(), table
