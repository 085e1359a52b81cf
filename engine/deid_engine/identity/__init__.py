"""What a deal remembers between runs, and who is who in it."""
