"""PostgreSQL and MySQL, as SQLite files: the one format in which a scrub keeps both types and joins."""
