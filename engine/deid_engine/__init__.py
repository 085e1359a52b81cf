"""De-identification decisions as a pure library: no IO, and every key comes from the caller.

All of it is internal, and may change in any release.
"""
