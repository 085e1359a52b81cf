"""Tools for text data sets: `scrubbing`, `preparing` and `auditing`."""
