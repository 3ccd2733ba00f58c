"""Shared I/O: error handling, atomic writes, the table reader and the plot style."""
