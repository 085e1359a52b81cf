"""Workbooks. `book.py` has the walk."""
