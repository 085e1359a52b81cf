"""The command line. It builds claims and shows results; the services do the work."""
