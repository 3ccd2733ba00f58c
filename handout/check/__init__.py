"""Check a student's feature.py and lr.py, and diagnose incorrect output."""
