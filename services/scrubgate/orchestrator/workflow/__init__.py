"""The workflow score and the event log, in a job that asks for them."""
