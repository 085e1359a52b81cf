"""Checks a report against its closed schema and signs it."""
