"""How far compressed data may grow."""

from scrubgate.parser.visitors import MAX_OUTPUT_BYTES

# Deflate tops out near 1,030 to 1, and only on one byte repeated.
_MAX_RATIO = 500
_ALWAYS_ALLOWED_BYTES = 32 << 20


def is_too_expanded(expanded_bytes: int, packed_bytes: int) -> bool:
    return expanded_bytes > min(MAX_OUTPUT_BYTES, max(_ALWAYS_ALLOWED_BYTES, _MAX_RATIO * packed_bytes))
