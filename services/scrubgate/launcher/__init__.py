"""Starts one set of services for a job, and takes it down afterwards."""
