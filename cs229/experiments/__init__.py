"""Run the whole problem set, on course or synthetic data. Needs a checkout."""
