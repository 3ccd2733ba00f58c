"""Reimplement the benchmarked commands with other libraries, as baselines."""

IMPORT_TIMESTAMP_FILE = "import_timestamp"  # in the baseline's working directory
