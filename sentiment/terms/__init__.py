"""Turn texts into document-term matrices. No module here uses labels or files.

A word is a run of letters or digits, or one other visible character. A token is a word
or one of its two prefixes. A term is a token or a bigram of adjacent words. In the
scripts of clusters.py, a word is a pair of clusters, which replace its prefixes.
"""
