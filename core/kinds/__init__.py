"""The kinds of mob, block and item, a row each. `core/rules.py` explains the marks of evidence."""
