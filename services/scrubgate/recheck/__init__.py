"""Reads the output again with readers and rules that share no code with the scrub."""
