"""Confinement of services and of the children that open files."""
