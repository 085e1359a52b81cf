"""The signed report: its facts, closed schema, envelope and manifest."""
