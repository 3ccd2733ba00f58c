"""The five programs of Stanford CS229 Problem Set 1."""
