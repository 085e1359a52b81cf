"""How far compressed data may grow."""

MAX_EXPANDED_BYTES = 2 << 30
# Deflate tops out near 1,030 to 1, and only on one byte repeated.
_MAX_RATIO = 500
_ALWAYS_ALLOWED_BYTES = 32 << 20


def is_too_expanded(expanded_bytes: int, packed_bytes: int) -> bool:
    return expanded_bytes > min(MAX_EXPANDED_BYTES, max(_ALWAYS_ALLOWED_BYTES, _MAX_RATIO * packed_bytes))
