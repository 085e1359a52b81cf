"""Folders and bucket prefixes behind one interface. No error from here quotes an object's name."""

from scrubgate.storage.addresses import is_url, place_at
from scrubgate.storage.claims import check_claim, claim_out
from scrubgate.storage.out import finish_out, write_files, write_out
from scrubgate.storage.place import Changed, Entry, EntryType, Missing, Place, Unreadable
from scrubgate.storage.streams import items_of

__all__ = [
    "Changed",
    "Entry",
    "EntryType",
    "Missing",
    "Place",
    "Unreadable",
    "check_claim",
    "claim_out",
    "finish_out",
    "is_url",
    "items_of",
    "place_at",
    "write_files",
    "write_out",
]
