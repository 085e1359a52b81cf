"""Scrubgate's services and command line.

Only `scrubgate.client` and `scrubgate.corpus.scrubbing` are public, and in them only the names in `__all__`.
Every other module is internal, and may change in any release. See docs/compatibility.md.
"""

__version__ = "0.1.0"
