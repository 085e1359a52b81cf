"""A buyer's own spelling of the stand-ins, and the evidence that a leaked text has it."""
