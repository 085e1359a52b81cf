"""Builds, checks and describes a labelled data set."""
