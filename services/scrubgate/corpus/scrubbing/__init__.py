"""Replaces credentials and structured identifiers in JSON rows with numbered tokens.

These three names are public. docs/corpus-scrub.md describes them.
"""

from scrubgate.corpus.scrubbing.files import scrub_file
from scrubgate.corpus.scrubbing.scrubber import Result, Scrubber

__all__ = ["Result", "Scrubber", "scrub_file"]
