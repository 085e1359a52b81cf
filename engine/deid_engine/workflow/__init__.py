"""How deep and connected the business processes in a copy are."""
