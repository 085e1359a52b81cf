"""Structure inside plain text: tables, SQL rows, and the syntax of settings files."""
