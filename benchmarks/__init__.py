"""Benchmark speed and accuracy against the baselines: make bench."""
