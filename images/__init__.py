"""Builds the container images, their bills of materials, and the bundle for a site with no network."""
