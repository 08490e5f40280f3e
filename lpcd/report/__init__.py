"""Figures and the HTML report, from plain graphs and tables."""
