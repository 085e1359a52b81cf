"""The owner's own company, brands, domains and people, in every spelling."""
