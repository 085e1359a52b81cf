"""Finds identifiers in JSON rows quickly, with the rules alone, for numbered tokens."""
