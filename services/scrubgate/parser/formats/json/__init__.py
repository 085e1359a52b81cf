"""JSON and JSON Lines."""

from scrubgate.parser.formats.json.files import looks_like_json, looks_like_jsonl, walk_json, walk_jsonl

__all__ = ["looks_like_json", "looks_like_jsonl", "walk_json", "walk_jsonl"]
