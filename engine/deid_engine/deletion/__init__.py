"""Deletion requests: what a person became, and which records are theirs."""
