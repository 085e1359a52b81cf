"""Tools for text data sets: `scrubbing`, `preparing` and `auditing`. Only `scrubbing` is public."""
