"""The long-lived API for control planes: it keeps uploads, queues jobs and hands back results."""
