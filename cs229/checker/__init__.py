"""The expected predictions and the diagnoses of `python -m cs229.check`."""
