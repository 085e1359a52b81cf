"""The owner's own company, brands, domains and people, in every spelling."""

from deid_engine.owner.matcher import Owner
from deid_engine.owner.spellings import is_only_common_words, sought

__all__ = ["Owner", "is_only_common_words", "sought"]
