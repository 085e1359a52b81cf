"""Distils the two large models into the small one that ships in the package."""
