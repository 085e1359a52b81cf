"""Opens and rewrites files, one confined child a file."""
