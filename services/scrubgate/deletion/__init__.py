"""After a delivery: looking a person up, excluding them, and shredding the keys."""
