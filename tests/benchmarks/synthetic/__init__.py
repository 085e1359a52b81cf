"""A seeded corpus of invented people in every modality, scrubbed by the real command and scored."""
