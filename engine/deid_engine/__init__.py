"""De-identification decisions as a pure library: no IO, and every key comes from the caller."""
