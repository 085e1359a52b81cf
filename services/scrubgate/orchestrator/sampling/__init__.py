"""Draws the desk's sample from the text that the re-check read in files that shipped."""
