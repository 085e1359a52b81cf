"""Moves bytes, makes stand-ins and decides holds. It never opens a file's content."""
