"""Finds values in text, by rules, models and the job's known values."""
