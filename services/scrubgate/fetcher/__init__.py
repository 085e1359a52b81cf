"""Copies a remote source to its caller. It holds that source's credential, and can reach nothing else."""
