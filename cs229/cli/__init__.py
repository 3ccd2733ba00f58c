"""The command line of the five programs: arguments, reports, plots and output files.

Each program has a module here. Its compute_outputs() reads the input files and returns
the results without writing or printing them; its main() is the entry point.
"""
