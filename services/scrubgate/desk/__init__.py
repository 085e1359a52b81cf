"""A person's review of a sample of a copy, and the release that it can lead to."""
