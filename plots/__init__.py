"""Homework 4's experiments, figures and tables."""
