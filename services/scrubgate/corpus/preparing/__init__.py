"""`corpus prepare` and `corpus verify`: mail as deterministic private records."""
