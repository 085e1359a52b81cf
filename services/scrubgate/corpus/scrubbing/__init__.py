"""Replaces credentials and structured identifiers in JSON rows with numbered tokens."""
