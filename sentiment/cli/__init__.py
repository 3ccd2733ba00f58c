"""The command line: arguments, commands, reports, plots and progress."""
