"""Scrubgate's services and command line. Every module is internal; see docs/compatibility.md."""

__version__ = "0.1.0"
