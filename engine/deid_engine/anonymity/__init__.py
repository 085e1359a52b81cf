"""k-anonymity: how many rows agree in all that is left to tell people apart."""
