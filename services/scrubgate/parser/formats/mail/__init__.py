"""Mail: single messages and mbox files."""

from scrubgate.parser.formats.mail.boxes import looks_like_mbox, looks_like_message, walk_mbox, walk_message

__all__ = ["looks_like_mbox", "looks_like_message", "walk_mbox", "walk_message"]
