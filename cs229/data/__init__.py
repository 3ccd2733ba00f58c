"""Read tables into Dataset objects. No other part of cs229 uses the table reader."""
