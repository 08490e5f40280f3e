"""Detectors that repair the graph."""
