"""The table reader: lines -> sample -> header -> blocks of rows.

Every non-empty record is a data row, the header, or a preamble row above the header.
The entry point is reading.read_table().
"""
