"""The data card: what is in the copy, measured in bounded memory and in any order."""
