"""`scrubgate audit`: starts the real services, probes each from inside, and judges the answers."""
