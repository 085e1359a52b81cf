"""Structure inside plain text: tables, and the syntax of settings files."""
