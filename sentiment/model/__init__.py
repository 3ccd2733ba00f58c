"""Fit a model to terms and labels, and compute its probabilities."""
