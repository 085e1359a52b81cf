"""The engine has no key of its own: each one comes from its caller."""

MIN_KEY_BYTES = 16


def checked_key(key: bytes) -> bytes:
    if len(key) < MIN_KEY_BYTES:
        raise ValueError(f"a key needs {MIN_KEY_BYTES} bytes or more")
    return key
