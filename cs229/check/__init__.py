"""The solution checker for Problem Set 1: python -m cs229.check DIR."""
