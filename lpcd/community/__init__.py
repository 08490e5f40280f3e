"""Detectors that take the graph as it is."""
