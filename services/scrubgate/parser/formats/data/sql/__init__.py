"""SQL as text: dumps, and the schema of a SQLite database."""
