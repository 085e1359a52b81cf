"""One reader for each family of formats. Each yields the text that a recipient could read."""
