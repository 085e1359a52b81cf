"""The caller's side of a pull. The command line and the gateway both run the fetcher through it."""
